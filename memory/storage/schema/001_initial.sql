CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    name_is_chosen INTEGER NOT NULL DEFAULT 0, -- By an admin, so a platform's rename leaves it alone.
    role TEXT NOT NULL DEFAULT '',
    marked_left INTEGER NOT NULL DEFAULT 0
);

-- Messages and records point at accounts, so linking and unlinking people moves no memory.
CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    person INTEGER NOT NULL REFERENCES people,
    name TEXT NOT NULL,
    guest INTEGER NOT NULL DEFAULT 0,
    has_left INTEGER NOT NULL DEFAULT 0,
    bot INTEGER NOT NULL DEFAULT 0,
    timezone TEXT,
    admin INTEGER NOT NULL DEFAULT 0,
    opted_in INTEGER NOT NULL DEFAULT 0,
    opted_out_by TEXT,
    erased_until REAL -- Nothing by or about this account, dated up to here, is ever stored again.
);
CREATE INDEX accounts_by_person ON accounts (person);

CREATE TABLE names (
    key TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts,
    name TEXT NOT NULL,
    partial INTEGER NOT NULL, -- A first name taken from a full one.
    PRIMARY KEY (key, account)
);
CREATE INDEX names_by_account ON names (account);

CREATE TABLE channels (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    space TEXT NOT NULL,
    access TEXT NOT NULL,
    readers TEXT NOT NULL, -- A sorted JSON list of accounts and roles.
    outsiders INTEGER NOT NULL,
    parent TEXT,
    listening INTEGER, -- NULL until an admin switches it on or off.
    erased_until REAL,
    scanned_until REAL,
    scan_state TEXT
);

CREATE TABLE segments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    channel TEXT NOT NULL REFERENCES channels ON UPDATE CASCADE,
    starts REAL NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    error TEXT
);
CREATE INDEX segments_in_order ON segments (starts);

CREATE TABLE messages (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    channel TEXT NOT NULL REFERENCES channels ON UPDATE CASCADE,
    account TEXT NOT NULL REFERENCES accounts,
    ts REAL NOT NULL,
    text TEXT NOT NULL,
    spaced TEXT, -- The text as it was indexed, where that differs: folded, and cut into words.
    reply_to TEXT,
    thread TEXT,
    url TEXT,
    revision REAL NOT NULL,
    purpose TEXT NOT NULL,
    waiting INTEGER NOT NULL, -- The Writer has yet to see this revision.
    embedded INTEGER NOT NULL DEFAULT 0,
    segment INTEGER REFERENCES segments ON DELETE SET NULL
);
CREATE INDEX messages_by_channel ON messages (channel, ts);
CREATE INDEX messages_by_account ON messages (account, ts);
CREATE INDEX messages_by_thread ON messages (thread, ts) WHERE thread IS NOT NULL;
CREATE INDEX messages_by_segment ON messages (segment) WHERE segment IS NOT NULL;
CREATE INDEX messages_waiting ON messages (channel, ts) WHERE waiting AND segment IS NULL;
CREATE INDEX messages_to_embed ON messages (seq) WHERE NOT embedded AND purpose = 'chat';

CREATE VIRTUAL TABLE message_words USING fts5(text, content='', tokenize='porter unicode61 remove_diacritics 2');

CREATE TABLE speakers (
    channel TEXT NOT NULL,
    account TEXT NOT NULL,
    messages INTEGER NOT NULL,
    PRIMARY KEY (channel, account)
) WITHOUT ROWID;
CREATE INDEX speakers_by_account ON speakers (account);

CREATE TRIGGER message_added AFTER INSERT ON messages WHEN new.purpose = 'chat' BEGIN
    INSERT INTO message_words (rowid, text) VALUES (new.seq, coalesce(new.spaced, new.text));
    INSERT INTO speakers VALUES (new.channel, new.account, 1) ON CONFLICT DO UPDATE SET messages = messages + 1;
END;

CREATE TRIGGER message_removed AFTER DELETE ON messages WHEN old.purpose = 'chat' BEGIN
    INSERT INTO message_words (message_words, rowid, text) VALUES ('delete', old.seq, coalesce(old.spaced, old.text));
    UPDATE speakers SET messages = messages - 1 WHERE channel = old.channel AND account = old.account;
    DELETE FROM speakers WHERE channel = old.channel AND account = old.account AND messages = 0;
END;

CREATE TABLE reactions (
    message TEXT NOT NULL REFERENCES messages (id) ON UPDATE CASCADE DEFERRABLE INITIALLY DEFERRED,
    account TEXT NOT NULL REFERENCES accounts,
    emoji TEXT NOT NULL,
    PRIMARY KEY (message, account, emoji)
) WITHOUT ROWID;

CREATE TABLE records (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    owner TEXT REFERENCES accounts, -- NULL is the group.
    message INTEGER NOT NULL REFERENCES messages, -- The claim, which gives the source, time and channel.
    kind TEXT NOT NULL,
    content TEXT NOT NULL,
    chain TEXT NOT NULL,
    model TEXT NOT NULL
);
CREATE INDEX records_by_owner ON records (owner);
CREATE INDEX records_by_message ON records (message);
CREATE INDEX records_by_chain ON records (chain);

CREATE TABLE record_context (
    record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
    message INTEGER NOT NULL REFERENCES messages,
    PRIMARY KEY (record, message)
) WITHOUT ROWID;
CREATE INDEX record_context_by_message ON record_context (message);

-- Vectors are float16. Their ids only rise, so an index knows what it lacks from the last id that it has.
CREATE TABLE message_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE,
    vector BLOB NOT NULL
);
CREATE TABLE record_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL UNIQUE REFERENCES records ON DELETE CASCADE,
    vector BLOB NOT NULL
);
CREATE TABLE dropped_vectors (collection TEXT NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (collection, id));
CREATE TRIGGER message_vector_dropped AFTER DELETE ON message_vectors BEGIN
    INSERT INTO dropped_vectors VALUES ('message_vectors', old.id);
END;
CREATE TRIGGER record_vector_dropped AFTER DELETE ON record_vectors BEGIN
    INSERT INTO dropped_vectors VALUES ('record_vectors', old.id);
END;

-- The ledger holds no text. A revision below `kept_from` is refused, and a deletion refuses them all.
CREATE TABLE erased (message TEXT PRIMARY KEY, kept_from REAL) WITHOUT ROWID;

-- Messages that may no longer serve as evidence about an account, or about the group (owner '').
CREATE TABLE withheld (message TEXT NOT NULL, owner TEXT NOT NULL, PRIMARY KEY (message, owner)) WITHOUT ROWID;

-- Claims that were corrected or superseded. Written again, they rejoin the chain that holds the newer record.
CREATE TABLE corrected (
    message TEXT NOT NULL,
    owner TEXT NOT NULL,
    chain TEXT NOT NULL,
    PRIMARY KEY (message, owner)
) WITHOUT ROWID;

-- Where the bot's replies stand and what they cite, so that they can be redacted. Never their text.
CREATE TABLE replies (reference TEXT PRIMARY KEY, stale INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
CREATE INDEX replies_stale ON replies (reference) WHERE stale;
CREATE TABLE reply_citations (
    message TEXT NOT NULL,
    reply TEXT NOT NULL REFERENCES replies ON DELETE CASCADE ON UPDATE CASCADE,
    PRIMARY KEY (message, reply)
) WITHOUT ROWID;
CREATE INDEX reply_citations_by_reply ON reply_citations (reply);

CREATE TABLE done_once (key TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE admin_log (id INTEGER PRIMARY KEY, ts REAL NOT NULL, account TEXT NOT NULL, action TEXT NOT NULL);

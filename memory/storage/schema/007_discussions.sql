CREATE TABLE discussions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    channel TEXT NOT NULL REFERENCES channels ON UPDATE CASCADE,
    latest REAL NOT NULL, -- When it last had a message that was more than a remark.
    stale_from REAL -- It lost a message of this time, so the later ones are to be read again.
);
CREATE INDEX discussions_by_channel ON discussions (channel, latest);
CREATE INDEX discussions_stale ON discussions (id) WHERE stale_from IS NOT NULL;

-- What one revision of a message means. It holds numbers and no text.
CREATE TABLE annotations (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    ts REAL NOT NULL,
    discussion INTEGER NOT NULL REFERENCES discussions,
    parent INTEGER REFERENCES messages ON DELETE SET NULL,
    acts BLOB NOT NULL, -- A float16 probability for each act.
    agreement REAL NOT NULL,
    sensitive REAL NOT NULL,
    pasted REAL NOT NULL,
    reversal REAL NOT NULL,
    about TEXT REFERENCES accounts,
    understood INTEGER NOT NULL,
    state BLOB NOT NULL -- Float16, and the annotator's own.
);
CREATE INDEX annotations_by_discussion ON annotations (discussion, ts);
CREATE INDEX annotations_by_parent ON annotations (parent) WHERE parent IS NOT NULL;
CREATE INDEX annotations_by_subject ON annotations (about) WHERE about IS NOT NULL;

-- Messages that the annotator has yet to read, or to read again.
CREATE TABLE unannotated (message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE, ts REAL NOT NULL);
CREATE INDEX unannotated_in_order ON unannotated (ts);
INSERT INTO unannotated SELECT seq, ts FROM messages WHERE purpose = 'chat';
CREATE TRIGGER message_to_annotate AFTER INSERT ON messages WHEN new.purpose = 'chat' BEGIN
    INSERT INTO unannotated VALUES (new.seq, new.ts);
END;

-- How often reading a waiting message has failed, through no fault of the disk or of a missing model.
CREATE TABLE annotation_failures (
    message INTEGER PRIMARY KEY REFERENCES unannotated ON DELETE CASCADE,
    failures INTEGER NOT NULL
);

-- Norms rest on labels, so consolidation looks again at a message that was written before it was read.
CREATE TRIGGER annotation_added AFTER INSERT ON annotations BEGIN
    UPDATE written_messages SET due = due + 1 WHERE message = new.message;
END;
CREATE TRIGGER annotation_removed AFTER DELETE ON annotations BEGIN
    DELETE FROM discussions WHERE id = old.discussion
    AND NOT EXISTS (SELECT 1 FROM annotations WHERE discussion = old.discussion);
    UPDATE discussions SET stale_from = min(coalesce(stale_from, old.ts), old.ts),
    latest = min(latest, (SELECT max(ts) FROM annotations WHERE discussion = old.discussion))
    WHERE id = old.discussion;
END;
CREATE TRIGGER annotation_moved AFTER UPDATE OF discussion ON annotations
WHEN new.discussion != old.discussion BEGIN
    DELETE FROM discussions WHERE id = old.discussion
    AND NOT EXISTS (SELECT 1 FROM annotations WHERE discussion = old.discussion);
    UPDATE discussions SET latest = min(latest, (SELECT max(ts) FROM annotations WHERE discussion = old.discussion))
    WHERE id = old.discussion;
END;

-- A reply can be in another discussion than what it answers.
CREATE TRIGGER parent_removed BEFORE DELETE ON messages BEGIN
    INSERT OR IGNORE INTO unannotated SELECT message, ts FROM annotations WHERE parent = old.seq;
END;
-- When a person's accounts are parted, which of them was meant has to be found again.
CREATE TRIGGER subject_parted AFTER UPDATE OF person ON accounts
WHEN new.person != old.person AND EXISTS (SELECT 1 FROM accounts WHERE person = old.person) BEGIN
    INSERT OR IGNORE INTO unannotated SELECT message, ts FROM annotations
    WHERE about IN (SELECT id FROM accounts WHERE person = old.person OR id = old.id);
    UPDATE annotations SET about = NULL
    WHERE about IN (SELECT id FROM accounts WHERE person = old.person OR id = old.id);
END;
CREATE TRIGGER subject_withheld AFTER INSERT ON withheld BEGIN
    UPDATE annotations SET about = NULL WHERE message = (SELECT seq FROM messages WHERE id = new.message);
END;

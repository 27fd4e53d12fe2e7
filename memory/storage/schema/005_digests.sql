CREATE TABLE digests (
    channel TEXT PRIMARY KEY REFERENCES channels ON UPDATE CASCADE ON DELETE CASCADE,
    every TEXT, -- 'daily' or 'weekly'. NULL once switched off, which keeps what has been told.
    since REAL NOT NULL, -- Older messages are not news, however late their records come.
    done_until REAL NOT NULL, -- No digest that was due up to here is posted any more.
    heading TEXT -- A posted message that has yet to be edited into the digest.
);

-- The messages whose records a channel's digests have already covered.
CREATE TABLE digest_told (
    channel TEXT NOT NULL REFERENCES digests ON UPDATE CASCADE ON DELETE CASCADE,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (channel, message)
) WITHOUT ROWID;
CREATE INDEX digest_told_by_message ON digest_told (message);

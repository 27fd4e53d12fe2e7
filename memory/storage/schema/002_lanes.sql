-- A stopped `write` used to leave all of history closed, and `serve` writes whatever is closed.
UPDATE messages SET segment = NULL WHERE segment IN (SELECT id FROM segments WHERE failures = 0);
DELETE FROM segments WHERE failures = 0;

ALTER TABLE segments ADD COLUMN live INTEGER NOT NULL DEFAULT 0;
ALTER TABLE segments ADD COLUMN closed REAL NOT NULL DEFAULT 0; -- By the clock, where `starts` is a message's time.
UPDATE segments SET closed = strftime('%s');
DROP INDEX segments_in_order;
CREATE INDEX segments_in_order ON segments (starts, channel);

-- The latest backlog segments that were applied, and how long each took.
CREATE TABLE backlog_pace (
    id INTEGER PRIMARY KEY,
    finished REAL NOT NULL,
    seconds REAL NOT NULL,
    messages INTEGER NOT NULL
);

-- Years of history may wait for good, and are too many to count for each `status`.
CREATE TABLE waiting_counts (channel TEXT PRIMARY KEY, messages INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO waiting_counts SELECT channel, count(*) FROM messages WHERE waiting GROUP BY channel;
CREATE TRIGGER waiting_added AFTER INSERT ON messages WHEN new.waiting BEGIN
    INSERT INTO waiting_counts VALUES (new.channel, 1) ON CONFLICT DO UPDATE SET messages = messages + 1;
END;
CREATE TRIGGER waiting_removed AFTER DELETE ON messages WHEN old.waiting BEGIN
    UPDATE waiting_counts SET messages = messages - 1 WHERE channel = old.channel;
END;
CREATE TRIGGER waiting_changed AFTER UPDATE OF waiting, channel ON messages BEGIN
    UPDATE waiting_counts SET messages = messages - old.waiting WHERE channel = old.channel;
    INSERT INTO waiting_counts VALUES (new.channel, new.waiting)
    ON CONFLICT DO UPDATE SET messages = messages + new.waiting;
END;

-- Messages that lost their records to an edit or an erasure. They are written again, however old they are.
CREATE TABLE rewrites (message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
CREATE TRIGGER rewrite_edited AFTER INSERT ON messages
WHEN new.waiting AND new.revision > strftime('%s') - 86400 BEGIN
    INSERT INTO rewrites VALUES (new.seq);
END;
CREATE TRIGGER rewrite_reopened AFTER UPDATE OF waiting ON messages WHEN new.waiting AND NOT old.waiting BEGIN
    INSERT INTO rewrites VALUES (new.seq) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER rewrite_done AFTER UPDATE OF waiting ON messages WHEN NOT new.waiting BEGIN
    DELETE FROM rewrites WHERE message = new.seq;
END;

-- What one message does to one task. It holds no text, and a task is put together as it is read.
CREATE TABLE task_steps (
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    role TEXT NOT NULL,
    opener INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    part INTEGER NOT NULL,
    owner TEXT REFERENCES accounts,
    due TEXT,
    sentence INTEGER NOT NULL,
    request INTEGER REFERENCES messages ON DELETE SET NULL,
    request_sentence INTEGER NOT NULL,
    channel TEXT NOT NULL REFERENCES channels ON UPDATE CASCADE,
    ts REAL NOT NULL,
    PRIMARY KEY (opener, part, message)
) WITHOUT ROWID;
CREATE INDEX task_steps_by_message ON task_steps (message);
CREATE INDEX task_steps_in_order ON task_steps (ts, channel);
CREATE INDEX task_steps_by_channel ON task_steps (channel, ts);
CREATE INDEX task_steps_by_owner ON task_steps (owner, ts) WHERE owner IS NOT NULL;
CREATE INDEX task_steps_by_request ON task_steps (request) WHERE request IS NOT NULL;

-- Annotated messages that the tracker has yet to read. `turn` rises if one changes while it is being read.
CREATE TABLE untracked (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    ts REAL NOT NULL,
    turn INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX untracked_in_order ON untracked (ts);
INSERT INTO untracked (message, ts) SELECT message, ts FROM annotations;
CREATE TRIGGER annotation_to_track AFTER INSERT ON annotations BEGIN
    INSERT INTO untracked (message, ts) VALUES (new.message, new.ts) ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER annotation_to_track_again AFTER UPDATE OF acts ON annotations BEGIN
    INSERT INTO untracked (message, ts) VALUES (new.message, new.ts) ON CONFLICT DO UPDATE SET turn = turn + 1;
END;
-- A task's later steps were read in the light of the earlier ones.
CREATE TRIGGER task_step_removed BEFORE DELETE ON messages BEGIN
    INSERT INTO untracked (message, ts) SELECT message, ts FROM task_steps
    WHERE request = old.seq OR (ts >= old.ts AND message != old.seq
        AND opener IN (SELECT opener FROM task_steps WHERE message = old.seq))
    ON CONFLICT DO UPDATE SET turn = turn + 1;
END;
-- When a person's accounts are parted, which of them a name meant has to be found again.
CREATE TRIGGER task_owner_parted AFTER UPDATE OF person ON accounts
WHEN new.person != old.person AND EXISTS (SELECT 1 FROM accounts WHERE person = old.person) BEGIN
    INSERT INTO untracked (message, ts) SELECT message, ts FROM task_steps
    WHERE owner IN (SELECT id FROM accounts WHERE person = old.person OR id = old.id)
    ON CONFLICT DO UPDATE SET turn = turn + 1;
    UPDATE task_steps SET owner = NULL
    WHERE owner IN (SELECT id FROM accounts WHERE person = old.person OR id = old.id)
    AND owner != (SELECT account FROM messages WHERE seq = message);
END;

-- What an owner said of a task with a button. It goes by the message's id, which outlasts edits and restores.
CREATE TABLE task_marks (
    message TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts,
    mark TEXT NOT NULL,
    ts REAL NOT NULL,
    PRIMARY KEY (message, account)
) WITHOUT ROWID;

CREATE TABLE task_reminders (
    account TEXT PRIMARY KEY REFERENCES accounts,
    wanted INTEGER NOT NULL,
    ts REAL NOT NULL
) WITHOUT ROWID;

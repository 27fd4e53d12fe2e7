-- After an import or an upgrade all of history waits for the annotator, too much to count for each `status`.
CREATE TABLE unannotated_counts (channel TEXT PRIMARY KEY, messages INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO unannotated_counts
SELECT channel, count(*) FROM unannotated CROSS JOIN messages ON seq = message GROUP BY channel;
CREATE TRIGGER unannotated_added AFTER INSERT ON unannotated BEGIN
    INSERT INTO unannotated_counts SELECT channel, 1 FROM messages WHERE seq = new.message
    ON CONFLICT DO UPDATE SET messages = messages + 1;
END;
CREATE TRIGGER unannotated_removed AFTER DELETE ON unannotated BEGIN
    UPDATE unannotated_counts SET messages = messages - 1
    WHERE channel = (SELECT channel FROM messages WHERE seq = old.message);
END;
-- The cascade would come too late to find the message's channel.
CREATE TRIGGER unannotated_message_removed BEFORE DELETE ON messages BEGIN
    DELETE FROM unannotated WHERE message = old.seq;
END;
CREATE TRIGGER unannotated_moved AFTER UPDATE OF channel ON messages
WHEN EXISTS (SELECT 1 FROM unannotated WHERE message = new.seq) BEGIN
    UPDATE unannotated_counts SET messages = messages - 1 WHERE channel = old.channel;
    INSERT INTO unannotated_counts VALUES (new.channel, 1) ON CONFLICT DO UPDATE SET messages = messages + 1;
END;

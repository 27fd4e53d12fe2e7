-- Each message that the Writer has seen, and whether consolidation has yet to.
CREATE TABLE written_messages (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    segment INTEGER, -- NULL if it was written before this table was there.
    due INTEGER NOT NULL DEFAULT 1 -- How often it has fallen due since it was last consolidated.
);
CREATE INDEX written_messages_due ON written_messages (message) WHERE due;
INSERT INTO written_messages (message) SELECT seq FROM messages WHERE NOT waiting AND purpose = 'chat';
CREATE TRIGGER message_written AFTER UPDATE OF waiting ON messages WHEN old.waiting AND NOT new.waiting BEGIN
    INSERT OR REPLACE INTO written_messages (message, segment) VALUES (new.seq, new.segment);
END;
CREATE TRIGGER message_reopened AFTER UPDATE OF waiting ON messages WHEN new.waiting BEGIN
    DELETE FROM written_messages WHERE message = new.seq;
END;

-- The messages that say how something is done, and that a norm could quote.
CREATE TABLE practices (message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE, channel TEXT NOT NULL);
CREATE INDEX practices_by_channel ON practices (channel, message);
CREATE TRIGGER practice_moved AFTER UPDATE OF channel ON messages BEGIN
    UPDATE practices SET channel = new.channel WHERE message = new.seq;
END;

-- The chains of these two records are read as one. Neither changes, so deleting the row parts them again.
CREATE TABLE joins (
    later INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    earlier INTEGER NOT NULL REFERENCES records ON DELETE CASCADE
);
CREATE INDEX joins_by_earlier ON joins (earlier);

-- The messages that were read to decide on a join, whether its records cite them or not.
CREATE TABLE join_grounds (
    later INTEGER NOT NULL REFERENCES joins ON DELETE CASCADE,
    message INTEGER NOT NULL REFERENCES messages,
    PRIMARY KEY (later, message)
) WITHOUT ROWID;
CREATE INDEX join_grounds_by_message ON join_grounds (message);
CREATE TRIGGER join_lost_ground BEFORE DELETE ON messages BEGIN
    DELETE FROM joins WHERE later IN (SELECT later FROM join_grounds WHERE message = old.seq);
END;

-- What remains of a join or a norm may still be enough for another.
CREATE TRIGGER join_dropped AFTER DELETE ON joins BEGIN
    UPDATE written_messages SET due = due + 1
    WHERE message IN (SELECT message FROM records WHERE seq IN (old.earlier, old.later));
END;
CREATE TRIGGER norm_dropped BEFORE DELETE ON records WHEN old.model = 'consolidation' BEGIN
    UPDATE written_messages SET due = due + 1
    WHERE message IN (SELECT old.message UNION SELECT message FROM record_context WHERE record = old.seq);
END;

CREATE VIEW norm_evidence AS
SELECT r.seq AS record, m.id AS message FROM messages m JOIN records r ON r.message = m.seq
WHERE r.model = 'consolidation'
UNION ALL
SELECT r.seq, m.id FROM messages m JOIN record_context c ON c.message = m.seq JOIN records r ON r.seq = c.record
WHERE r.model = 'consolidation';

-- These are triggers so that they also hold when a restore carries a removal or a correction into a backup.
CREATE TRIGGER evidence_withheld AFTER INSERT ON withheld WHEN new.owner != '' BEGIN
    DELETE FROM records WHERE seq IN (SELECT record FROM norm_evidence WHERE message = new.message);
END;
CREATE TRIGGER evidence_corrected AFTER INSERT ON corrected WHEN new.owner != '' BEGIN
    DELETE FROM records WHERE seq IN (SELECT record FROM norm_evidence WHERE message = new.message);
END;
-- A claim that was corrected as part of a joined chain stays behind its correction, whatever becomes of the join.
CREATE TRIGGER claim_corrected AFTER INSERT ON corrected BEGIN
    UPDATE records SET chain = new.chain WHERE chain != new.chain AND seq = (
        SELECT min(r.seq) FROM messages m JOIN records r ON r.message = m.seq
        WHERE m.id = new.message AND coalesce(r.owner, '') = new.owner GROUP BY m.seq HAVING count(*) = 1
    );
END;

-- A long message has a vector for each passage, beside the one for its whole text, which is passage 0.
-- Every vector keeps its id, so the index stays valid.
CREATE TABLE passage_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    passage INTEGER NOT NULL DEFAULT 0,
    vector BLOB NOT NULL,
    UNIQUE (item, passage)
);
INSERT INTO sqlite_sequence SELECT 'passage_vectors', seq FROM sqlite_sequence WHERE name = 'message_vectors';
INSERT INTO passage_vectors (id, item, vector) SELECT id, item, vector FROM message_vectors;
DROP TABLE message_vectors;
ALTER TABLE passage_vectors RENAME TO message_vectors;
CREATE TRIGGER message_vector_dropped AFTER DELETE ON message_vectors BEGIN
    INSERT INTO dropped_vectors VALUES ('message_vectors', old.id);
END;

CREATE INDEX long_messages ON messages (seq) WHERE length(text) > 420;
UPDATE messages SET embedded = 0 WHERE length(text) > 420;

-- A discussion's title, kept with its opener, or an option's name, kept with the view that put it forward.
CREATE TABLE titles (
    id INTEGER PRIMARY KEY,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    of_option INTEGER NOT NULL,
    text TEXT, -- NULL if the model was unsure. It is not asked again.
    UNIQUE (message, of_option)
);

-- Every message that the model was shown.
CREATE TABLE title_sources (
    title INTEGER NOT NULL REFERENCES titles ON DELETE CASCADE,
    message INTEGER NOT NULL REFERENCES messages,
    PRIMARY KEY (title, message)
) WITHOUT ROWID;
CREATE INDEX title_sources_by_message ON title_sources (message);

CREATE TRIGGER title_source_removed BEFORE DELETE ON messages BEGIN
    DELETE FROM titles WHERE id IN (SELECT title FROM title_sources WHERE message = old.seq);
END;
CREATE TRIGGER title_source_withheld AFTER INSERT ON withheld BEGIN
    DELETE FROM titles WHERE id IN (
        SELECT title FROM messages m JOIN title_sources ON message = m.seq WHERE m.id = new.message
    );
END;
CREATE TRIGGER title_source_reread AFTER UPDATE OF discussion, sensitive ON annotations
WHEN new.discussion != old.discussion OR new.sensitive >= 0.5 BEGIN
    DELETE FROM titles WHERE id IN (SELECT title FROM title_sources WHERE message = new.message);
END;

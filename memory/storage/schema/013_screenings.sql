-- What the screen made of one revision of a message. One with no row is screened whenever it is read.
CREATE TABLE screenings (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    sensitivity INTEGER NOT NULL
);

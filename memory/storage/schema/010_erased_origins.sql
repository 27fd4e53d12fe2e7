-- A checksum of the channel, speaker and time of each erased message in the plain format, whose ids recur.
CREATE TABLE erased_origins (message TEXT PRIMARY KEY, origin INTEGER NOT NULL) WITHOUT ROWID;

-- Each id that a channel has had, with the one that it has now. Exports and backups keep the old ones.
CREATE TABLE moved_channels (old_id TEXT PRIMARY KEY, new_id TEXT NOT NULL) WITHOUT ROWID;

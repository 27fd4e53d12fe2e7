-- Advice can cite the harmless part of a message that is held back, and is not withdrawn for that.
ALTER TABLE reply_citations ADD COLUMN in_part INTEGER NOT NULL DEFAULT 0;

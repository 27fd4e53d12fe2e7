-- Whether advice may use what the account's person said of themselves. NULL until they choose, and then it may.
ALTER TABLE accounts ADD COLUMN advice INTEGER;

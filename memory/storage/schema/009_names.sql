-- `given` by the platform now, `chosen` by an admin, `former`, `brief` (former, and held for days) or `removed`.
ALTER TABLE names ADD COLUMN standing TEXT NOT NULL DEFAULT 'given';
ALTER TABLE names ADD COLUMN since REAL; -- NULL if the account had it when it was first seen.
ALTER TABLE names ADD COLUMN borrowed INTEGER NOT NULL DEFAULT 0; -- The chat had the word before the account did.

-- Names had no dates, but they were stored in order.
UPDATE names SET since = strftime('%s') WHERE NOT partial
AND rowid > (SELECT min(rowid) FROM names earlier WHERE account = names.account);
-- The log does not say which alias an admin added, so any of that account's may be it.
UPDATE names SET standing = 'chosen' WHERE since IS NOT NULL AND EXISTS (
    SELECT 1 FROM admin_log WHERE action LIKE 'roster alias %'
    AND (instr(action, '(' || names.account || ')') OR instr(action, '(' || names.account || ','))
);
UPDATE names SET standing = 'chosen' WHERE NOT partial AND name IN (
    SELECT people.name FROM accounts JOIN people ON people.id = person
    WHERE accounts.id = names.account AND name_is_chosen
);

-- Records were written, and erased, without knowing surnames.
INSERT INTO settings SELECT 'names_due', '1' WHERE EXISTS (SELECT 1 FROM records);

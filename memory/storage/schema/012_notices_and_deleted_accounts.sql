-- A person is told once, and no longer once in each channel.
INSERT OR IGNORE INTO done_once SELECT 'told ' || substr(key, 6 + instr(substr(key, 6), ' ')) FROM done_once
WHERE key LIKE 'told % %' AND key NOT LIKE '% all';
DELETE FROM done_once WHERE key LIKE 'told % %' AND key NOT LIKE '% all';

-- Discord gives every deleted account one id, so each of their messages gets an account of its own.
CREATE TEMP TABLE parted AS
SELECT seq, account || '-' || substr(id, length(rtrim(id, '0123456789')) + 1) AS account,
    (SELECT seq FROM sqlite_sequence WHERE name = 'people') + row_number() OVER (ORDER BY seq) AS person
FROM messages WHERE account = 'discord:456226577798135808';

DELETE FROM records WHERE owner = 'discord:456226577798135808';
UPDATE annotations SET about = NULL WHERE about = 'discord:456226577798135808';
DELETE FROM reactions WHERE account = 'discord:456226577798135808';
DELETE FROM names WHERE account = 'discord:456226577798135808';
DELETE FROM speakers WHERE account = 'discord:456226577798135808';

INSERT INTO people (id, name) SELECT person, 'Deleted User' FROM parted;
INSERT OR IGNORE INTO accounts (id, person, name, has_left, bot) SELECT account, person, 'Deleted User', 1, 1 FROM parted;
UPDATE messages SET account = parted.account FROM parted WHERE parted.seq = messages.seq;
INSERT OR REPLACE INTO speakers SELECT channel, account, count(*) FROM messages
WHERE seq IN (SELECT seq FROM parted) AND purpose = 'chat' GROUP BY channel, account;
DELETE FROM people WHERE id IN (SELECT person FROM parted) AND id NOT IN (SELECT person FROM accounts);
DROP TABLE parted;

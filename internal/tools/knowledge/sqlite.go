package knowledge

// sqliteIndex is an FTS5 table. It has keys of its own, since VACUUM may renumber the rows of passages.
var sqliteIndex = index{
	create: []string{
		`CREATE TABLE IF NOT EXISTS passage_keys (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)`,
		`CREATE VIRTUAL TABLE IF NOT EXISTS passage_index USING fts5 (terms, content = '', detail = none, tokenize = 'ascii')`,
		`CREATE TRIGGER IF NOT EXISTS passage_added AFTER INSERT ON passages BEGIN
			INSERT INTO passage_keys (id) VALUES (new.id);
			INSERT INTO passage_index (rowid, terms) VALUES (last_insert_rowid(), new.terms);
		END`,
		`CREATE TRIGGER IF NOT EXISTS passage_removed AFTER DELETE ON passages BEGIN
			INSERT INTO passage_index (passage_index, rowid, terms)
			VALUES ('delete', (SELECT key FROM passage_keys WHERE id = old.id), old.terms);
			DELETE FROM passage_keys WHERE id = old.id;
		END`,
	},
	match:  `SELECT id FROM passage_index JOIN passage_keys ON key = passage_index.rowid WHERE passage_index MATCH $1`,
	word:   `"%s"`,
	prefix: `"%s"*`,
}

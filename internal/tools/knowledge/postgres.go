package knowledge

// postgresIndex takes the terms as they are, so that the server's locale plays no part.
var postgresIndex = index{
	create: []string{`CREATE INDEX IF NOT EXISTS passage_index ON passages USING gin (array_to_tsvector(string_to_array(terms, ' ')))`},
	match:  `SELECT id FROM passages WHERE array_to_tsvector(string_to_array(terms, ' ')) @@ $1::text::tsquery`,
	word:   `'%s'`,
	prefix: `'%s':*`,
}

package inline

import (
	"slices"
	"strings"
)

// An Effect is the most that a database's commands do to its data.
type Effect int

// The effects, from the mildest.
const (
	Reads Effect = iota
	Changes
	Destroys
)

const (
	destroyingVerbs = "drop truncate delete flushall flushdb del unlink"
	changingVerbs   = `insert update replace merge create alter grant revoke copy load call rename
		set mset setex hset hdel lpush rpush lpop rpop sadd srem zadd zrem incr decr expire publish xadd shutdown`
	destroyingMethods = ".drop .dropdatabase .dropcollection .deletemany .deleteone .remove .findoneanddelete .dropallusers"
	changingMethods   = ".insert .insertone .insertmany .update .updateone .updatemany .replaceone .bulkwrite .createuser .createindex"
)

// Query returns what SQL, or the commands of Redis or MongoDB, do, and the shell
// commands that the client is told to run.
func Query(code string) (Effect, []Act) {
	return effectOf(code), shellEscapes(code)
}

// shellEscapes finds the lines with which psql, mysql and sqlite3 run a shell command.
func shellEscapes(code string) []Act {
	var acts []Act
	for line := range strings.Lines(code) {
		for _, escape := range []string{`\!`, ".shell ", ".system "} {
			if text, ok := strings.CutPrefix(strings.TrimSpace(line), escape); ok {
				acts = append(acts, Act{Kind: Shell, Text: text})
			}
		}
	}
	return acts
}

// oneLiners start the commands that end with their line, as those of Redis do.
const oneLiners = "flushall flushdb select ping auth get keys"

// effectOf returns the gravest effect among the statements.
func effectOf(code string) Effect {
	effect := Reads
	var words []string
	sql := dialect{comments: []string{"--"}, backticks: str}
	for _, t := range sql.lex(strings.ToLower(code)) {
		endsOneLiner := t.is("\n") && len(words) > 0 && listsFunction(oneLiners, words[0])
		switch {
		case t.kind == name:
			words = append(words, t.text)
		case t.is(";") || endsOneLiner:
			effect = max(effect, statement(words))
			words = words[:0]
		}
	}
	return max(effect, statement(words))
}

// statement returns the effect of one statement, from its names in lower case.
func statement(words []string) Effect {
	if len(words) == 0 {
		return Reads
	}
	verb := words[0]
	analyzes := len(words) > 1 && words[1] == "analyze"
	switch {
	case verb == "explain" && !analyzes: // only EXPLAIN ANALYZE runs the statement
		return Reads
	case listsFunction(destroyingVerbs, verb), callsMethod(destroyingMethods, words), hasDestroyingClause(words):
		return Destroys
	case verb == "update" && !slices.Contains(words, "where"): // it overwrites a column in every row
		return Destroys
	case listsFunction(changingVerbs, verb), callsMethod(changingMethods, words):
		return Changes
	}
	return Reads
}

func callsMethod(methods string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, ".") && listsFunction(methods, word) })
}

// hasDestroyingClause finds DELETE FROM and DROP TABLE inside a statement, and an ALTER that drops a column.
func hasDestroyingClause(words []string) bool {
	for i, word := range words {
		next := ""
		if i+1 < len(words) {
			next = words[i+1]
		}
		switch {
		case word == "delete" && next == "from":
			return true
		case word == "drop" && listsFunction("table database schema", next):
			return true
		case word == "drop" && words[0] == "alter" && !listsFunction("default not constraint index", next):
			return true
		}
	}
	return false
}

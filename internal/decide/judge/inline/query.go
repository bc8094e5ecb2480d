package inline

import "strings"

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
func Query(code string) (effect Effect, acts []Act) {
	for line := range strings.Lines(code) {
		for _, escape := range []string{`\!`, ".shell ", ".system "} {
			if text, ok := strings.CutPrefix(strings.TrimSpace(line), escape); ok {
				acts = append(acts, Act{Kind: Shell, Text: text})
			}
		}
	}
	var words []string
	for _, t := range append(dialect{comments: []string{"--"}, backticks: str}.lex(strings.ToLower(code)), token{mark, ";"}) {
		switch {
		case t.kind == name:
			words = append(words, t.text)
		case t.is(";"):
			effect, words = max(effect, statement(words)), words[:0]
		case t.is("\n") && len(words) > 0 && calls("flushall flushdb select ping auth get keys", words[0]):
			// Redis ends a command at the end of its line.
			effect, words = max(effect, statement(words)), words[:0]
		}
	}
	return effect, acts
}

func statement(words []string) Effect {
	if len(words) == 0 || words[0] == "explain" && (len(words) < 2 || words[1] != "analyze") {
		return Reads
	}
	effect, verb, limited := Reads, words[0], false
	for i, word := range words {
		method := strings.Contains(word, ".")
		switch {
		case i == 0 && calls(destroyingVerbs, word), method && calls(destroyingMethods, word),
			verb == "alter" && word == "drop" && !calls("default not constraint index", words[min(i+1, len(words)-1)]),
			i > 0 && words[i-1] == "delete" && word == "from", i > 0 && words[i-1] == "drop" && calls("table database schema", word):
			return Destroys
		case i == 0 && calls(changingVerbs, word), method && calls(changingMethods, word):
			effect = Changes
		}
		limited = limited || word == "where"
	}
	if verb == "update" && !limited {
		return Destroys // it overwrites a column in every row
	}
	return effect
}

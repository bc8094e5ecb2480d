package inline

import "regexp"

// These look at the whole text, strings and comments too: dialects differ in
// what those are, and a false alarm only costs a question.
var (
	awkOpens   = regexp.MustCompile(`getline|system|ARGV|SYMTAB|@|` + Unknown + `|(?s:print.*(>|[^|]\|([^|]|$)))`)
	queryOpens = regexp.MustCompile(`(?im)\\[!a-z.]|(^|;)\s*(\.|(source|system)\b)|` +
		`(read|write|_|in|out|\b)file\b|\b(read_|load|require|attach\b|copy\b)|` + Unknown)
)

// AwkOpens reports whether an awk program may open files or run commands of its own choice.
func AwkOpens(code string) bool { return awkOpens.MatchString(code) }

// QueryOpens reports whether the text may make a database's client open files or run commands.
func QueryOpens(code string) bool {
	return queryOpens.MatchString(code)
}

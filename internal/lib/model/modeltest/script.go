package modeltest

// FixUUID is the start of a turn in testenv.Repository that does real work and
// needs no card: it looks around, changes the code, adds a test and runs it.
var FixUUID = []Reply{
	{Text: "I'll look at how versions are printed.", Calls: []Call{
		{"todo", `{"items":[{"text":"Find where a version is printed","status":"done"},` +
			`{"text":"Change it, and run the tests","status":"doing"}]}`},
		Tool("search_files", "pattern", "BAD_VERSION", "glob", "*.go"),
		Tool("read_file", "path", "uuid.go"),
	}},
	Use(
		Tool("edit_file", "path", "uuid.go", "old", `"BAD_VERSION_%d"`, "new", `"UNKNOWN_VERSION_%d"`),
		Tool("write_file", "path", "unknown_test.go", "content", unknownTest),
	),
	Use(Shell("go test -vet=off -v -run 'TestUnknown|TestCoding' .")),
}

const unknownTest = `package uuid

import "testing"

func TestUnknown(t *testing.T) {
	if s := Version(99).String(); s != "UNKNOWN_VERSION_99" {
		t.Error(s)
	}
}
`

// Package inline reads short programs for what they plainly do: the Python after
// -c, a sed script, an SQL statement. It skips strings and comments, and does not
// try to be right about code that hides its purpose; the sandbox is there for that.
//
// [Program], [Sed], [Awk] and [Query] each return a list of [Act], which package judge turns into findings.
// The functions that matter in each language are listed in language.go.
package inline

// A Kind is a kind of act.
type Kind int

// The kinds.
const (
	none         Kind = iota
	Delete            // deletes the path
	Read              // reads the path
	Write             // writes the path
	Opens             // opens the path, in a language whose other reads are not followed
	OpensToWrite      // as Opens, to write it
	Shell             // hands the text to a shell
	Exec              // runs the program and arguments in Words
	Evaluate          // runs the text as more of its own language
	Hidden            // runs decoded text
	Fetched           // runs a download
	ForkBomb          // starts processes without end
)

// Unknown stands in a text for a part that is only known at run time.
const Unknown = "\uFFFC"

// An Act is one thing that a program does.
type Act struct {
	Kind  Kind
	Text  string // a path, in which ~ is the home folder, or shell code
	Words []string
}

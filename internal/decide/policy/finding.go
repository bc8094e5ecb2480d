package policy

import "slices"

// An Action is what a finding does to its target.
type Action string

// The actions. All but Run have a path as their target.
const (
	List   Action = "list" // sees names and metadata, but no content
	Read   Action = "read"
	Write  Action = "write"
	Remove Action = "delete"
	Run    Action = "run"
)

// A Finding is one thing that a call would do.
type Finding struct {
	Class  Class  `json:"class"`
	Action Action `json:"action"`
	// Target is a clean absolute path or, for Run, the operation in canonical
	// words, without wrappers and flags: "git push origin main". Remembered
	// decisions match on it, so every spelling of one act has the same target.
	Target string `json:"target"`
	// Real is where a path leads through symlinks, if that is not Target.
	Real string `json:"real,omitempty"`
	// Wider is, for Run, the leading words of Target that make a sensible wider
	// rule: "git push origin".
	Wider string `json:"wider,omitempty"`
	// How is what else decides the effect. For Run it reads like "with --tags, in sub"; for a path it is ToSignIn,
	// "by git" or the like. A remembered allow covers only findings with the same How. A rejection ignores it.
	How string `json:"how,omitempty"`
	// Moves marks a write that takes the path away from its place: the source of a move.
	Moves bool `json:"moves,omitempty"`
	// Prunes marks a write that deletes some of what the path holds, or all of it.
	Prunes bool `json:"prunes,omitempty"`
	// Alters is the real path of the content that it changes or deletes, unless it only adds to that or moves it.
	// If the line first moves something to Target, it is where that lies now.
	Alters string `json:"-"`
	// Text says it in plain words, starting with a verb: "deletes src/".
	Text string `json:"text"`
	// Outside marks a path that lies, or leads, outside the workspace.
	Outside bool `json:"outside,omitempty"`
	// Workspace is the id of the other workspace that an outside path lies in, if the person works in that one too.
	Workspace string `json:"workspace,omitempty"`
	// Unknown marks a target or code that is only known at run time.
	Unknown bool `json:"unknown,omitempty"`
	// Scratch marks the deletion of what the agent itself made, in a workspace that lets it do that unasked.
	Scratch bool `json:"scratch,omitempty"`
	// OnlyReads marks an operation that changes nothing, although it is more than routine.
	OnlyReads bool `json:"only_reads,omitempty"`
	// Versioned marks an operation on records, which undo can take back.
	Versioned bool `json:"versioned,omitempty"`
	// Span is the part of a command line that caused the finding.
	Span Span `json:"span,omitzero"`
}

// ToSignIn is the How of a secret that only a line's programs read, to sign in.
// Allowing that does not let the model read the secret.
const ToSignIn = "to sign in"

// The Hows of a secret that a command reads. Each is a narrower decision than showing it to the model with a file tool.
const (
	// ByPrograms is for a line whose programs use it, and whose output is redacted.
	ByPrograms = "by programs"
	// WithCommands is for a line that only reads files, and prints what it finds.
	WithCommands = With + "commands"
	// With comes before the name of any other well-known program.
	With = "with "
)

// A Span is the bytes from Start up to End.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Path returns the file that a finding really touches.
func (f Finding) Path() string {
	if f.Real != "" {
		return f.Real
	}
	return f.Target
}

// Is reports whether the finding is an operation that starts with these words.
func (f Finding) Is(operation string) bool {
	return f.Action == Run && (f.Target == operation || within(Run, f.Target, operation))
}

// Changes reports whether the finding writes or deletes a path.
func (f Finding) Changes() bool { return f.Action == Write || f.Action == Remove }

// BeyondUndo reports whether its effect lies beyond the workspace's files, where no undo reaches.
func (f Finding) BeyondUndo() bool {
	if f.Action == Run {
		lasting := []Class{Outside, Change, Unlabelled, Publish, Irreversible, System}
		return !f.Versioned && slices.Contains(lasting, f.Class)
	}
	return f.Outside && f.Changes()
}

// Notable returns the findings that are more than routine, the gravest first.
func Notable(findings []Finding) []Finding {
	notable := slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Class == Routine })
	slices.SortStableFunc(notable, func(a, b Finding) int { return b.Class.rank() - a.Class.rank() })
	return notable
}

//go:build unix

package helper

// An Order is what to run, and how to confine it. It travels over a socket, so no
// other process can read it from the helper's arguments or environment.
type Order struct {
	Args, Env []string
	Dir       string
	Remove    []string // folders to remove in the end

	// The rest is for Linux. Without a Filter, the command is not confined.

	UIDMap, GIDMap string // if set, the helper maps its own ids
	Unshare        uint64 // the namespaces to enter
	ReadOnly       bool   // all files are, but for the Mounts
	Mounts         []Mount
	// Handled and Scoped are what Landlock denies unless it is granted. Without
	// Handled, Landlock is not used.
	Handled, Scoped uint64
	Grants          []Grant
	Capabilities    uint64 // those that the command keeps
	Filter          string // a seccomp program
	Copies          Copies
}

// Copies are what the command reads in place of some files, where there are no Mounts.
type Copies struct {
	Files  []Copy
	Filter string // a seccomp program that picks the calls which may open one
	// These are the numbers of seccomp, process_vm_readv and memfd_create, which package syscall lacks.
	Seccomp, ReadMemory, MakeFile uint64
}

// A Copy is the content for a file that is opened under the last element of Path.
type Copy struct{ Path, Content string }

// A Mount is one step in building the command's view of the files.
type Mount struct {
	Kind Kind
	Path string
	Data string
}

// A Kind says what a Mount does at its path.
type Kind uint64

// The kinds. All that bind take what was at the path before the first step.
const (
	Bind         Kind = iota + 1 // takes what is at Data instead, if that is set
	BindReadOnly                 // with all mounts below it
	Pin                          // keeps a folder from being renamed
	MaskFolder                   // covers it with one that cannot be opened
	MaskFile
	WatchFile  // as MaskFile, and reports an attempt to open it
	Overlay    // covers a file with one that holds Data
	Temp       // an empty file system whose mode is Data
	Terminals  // a new devpts
	MakeFolder // makes a mount point, and read-only folders on the way
	MakeFile
	Link // a symlink to Data, if nothing is there
	Seal // makes one mount read-only
	Proc // a new /proc, read-only if Data is "ro"; it must come last
)

// A Grant gives Landlock's rights at a path. ForFile applies if that is no folder.
type Grant struct {
	Path               string
	ForFolder, ForFile uint64
}

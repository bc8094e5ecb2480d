// Package programs is what the judge knows about programs: a table for each family, with a row for each program
// and subcommand. It holds data and the means to look it up; package judge gives the data its meaning.
//
// Start at [Row], and then read a short table such as the one in files.go. [Families] lists them all.
//
// To add a program, put a row into its family's table, and command lines that show its classes into
// ../testdata/tools.txt. A program without a row is routine, and counts as reading the paths that it is given.
package programs

import (
	"strings"
	"sync"

	"remit/internal/decide/policy"
)

// A Row describes a program or one of its subcommands. Lists in it are words
// with spaces between them.
type Row struct {
	// Name lists the names, the usual one first. Those of a subcommand may start or end with *.
	Name string
	// Flags lists, by the role of their value, the flags that take one. Subcommands inherit them.
	Flags Flags
	// First, Rest and Last are the roles of the operands. Last applies to the
	// last of two or more; without it, that one has the role Rest.
	First      []Role
	Rest, Last Role
	// Here is what the program does to the working folder when no operand names a path.
	Here Role
	// Writes lists the paths that the program changes without being told to.
	Writes string

	// Class and Does say what running it does beyond its paths. In a row with
	// subcommands, they apply to those that have no row.
	Class policy.Class
	Does  string
	// Dry lists the flags with which it changes nothing, besides --dry-run and --help. They are inherited.
	Dry string
	// HarmlessFlags lists the flags that do not widen its effect, besides --quiet and its kin.
	// A remembered allow is bound to all the others. They are inherited.
	HarmlessFlags string

	// When holds variants. The first whose If holds replaces the fields that it sets.
	When []Row
	// If lists conditions, of which one must hold. A condition is terms joined by &:
	//
	//	-f      the flag is given
	//	-X=PUT  the flag has that value, in any letter case
	//	word    an operand is that word
	//	#2      there are exactly two operands
	//	!term   the term does not hold
	//
	// Flags, values and words may start or end with *.
	If string

	Sub []Row

	Is    Trait    // inherited
	Lang  Language // of the code that it runs; inherited
	Needs *Needs   // inherited
	// Rule names the code that reads arguments which the roles cannot describe.
	Rule Rule
}

// Flags is indexed by Role.
type Flags []string

// Needs names what a program signs in with, and reaches its service through.
type Needs struct{ Paths, Env string }

// A Role says what a program does with an operand, or with a flag's value.
type Role uint8

// The roles. Their order matters to IsPath and TakesTheRest.
const (
	None     Role = iota // there is no such operand, or the flag takes no value
	Data                 // nothing: text, a number, a pattern
	Attached             // as Data, for a flag whose value can only be joined to it: sed -i.bak
	Guess                // reads it if it is plainly a path
	List                 // sees its name and metadata
	Read
	Write
	Output   // writes what it would otherwise print
	Touch    // changes it without adding content: chmod, mkdir
	Delete   // deletes it
	Move     // takes it away from its place
	Into     // copies or moves the other operands to it, or into it
	Mirror   // as Into, and deletes whatever else it holds
	Folder   // works in this folder
	Disk     // destroys the content of this device, or writes this image
	Mount    // hands host:container to a container
	Body     // sends it, or the file after an @
	Address  // talks to this URL or host
	Query    // has a database run it
	Queries  // has a database run this file
	Database // is the name of a database, or its URL
	Process  // signals the process with this id
	Pattern  // signals the processes that match
	Code     // runs it as shell code
	Inline   // runs it as code in the row's language
	Setting  // takes key=value, where some keys hold code
	Command  // runs it, with the operands after it as arguments
	Words    // joins it with the operands after it, and runs them as shell code
	Script   // runs this file, with the operands after it as arguments
	Module   // as Command, for a flag: python -m
)

// IsPath reports whether an argument in this role is a path that the program lists, reads or changes.
func (r Role) IsPath() bool { return List <= r && r <= Mirror }

// TakesTheRest reports whether an argument in this role ends the program's own flags: all that follows belongs to it.
func (r Role) TakesTheRest() bool { return r >= Command }

// A Trait is a fact about a program. Traits combine with |.
type Trait uint32

// The traits.
const (
	RunsCode        Trait = 1 << iota // runs the project's code, or its dependencies'
	Privileged                        // cannot work without raised privileges
	OneDash                           // -abc is one flag, not three
	NoFlags                           // every argument is an operand
	Pairs                             // if=x is the flag "if="
	Switches                          // /s is a flag, and letter case does not matter
	Cmdlet                            // letter case does not matter, flags may be cut short, and -WhatIf is a dry run
	Abbreviates                       // --rec stands for --recursive
	Nested                            // the subcommand is the first operand that names one: gcloud compute instances delete
	Bare                              // Class also applies when no subcommand is given
	Remote                            // a path may be host:path or a bucket's URL
	Network                           // Class does not apply if every Address is loopback
	RunsElsewhere                     // its Command runs on another machine or in a container
	Downloads                         // prints what it fetched
	Decodes                           // prints decoded or decompressed text
	PrintsInput                       // prints its input or its files unchanged
	PrintsSomeLines                   // with PrintsInput: prints only some of the lines
	Local                             // the project may bring its own copy: ./gradlew, manage.py
	SameShell                         // runs its Command or Script in the calling shell
	Assigns                           // NAME=value may come before its Command
	NoInput                           // does not run its input when it is given no code
	ReadsOnly                         // only reads the paths that it would otherwise write
	InContainer                       // name:path is a path in a container
	// Strict is for a program whose unlisted flags may take the next word. A subcommand or --help after such a flag
	// does not count, and no flag makes a dry run.
	Strict
)

// A Language is what code is written in.
type Language string

// The languages. Inline programs in the others are read by package inline.
const (
	Shell      Language = "shell"
	SQL        Language = "sql" // also the commands of other databases
	Python     Language = "python"
	JavaScript Language = "javascript"
	Perl       Language = "perl"
	Ruby       Language = "ruby"
	PHP        Language = "php"
	Other      Language = "other"
)

// A Rule names a function of package judge.
type Rule string

// The classes, for the tables.
const (
	routine      = policy.Routine
	outside      = policy.Outside
	discards     = policy.Delete
	secret       = policy.Secret
	publish      = policy.Publish
	opaque       = policy.Opaque
	irreversible = policy.Irreversible
	system       = policy.System
	forbidden    = policy.Forbidden
)

var index = sync.OnceValue(func() map[string]*Row { return indexOf(Families()...) })

func indexOf(families ...[]Row) map[string]*Row {
	rows := map[string]*Row{}
	for _, family := range families {
		for i := range family {
			for name := range strings.FieldsSeq(family[i].Name) {
				rows[name] = &family[i]
			}
		}
	}
	return rows
}

// Find returns a program's row, or nil. A version or a kind after the name is
// ignored where no row has it: python3.12, mkfs.ext4.
func Find(name string) *Row {
	rows := index()
	if row := rows[name]; row != nil {
		return row
	}
	if row := rows[withoutVersion(name)]; row != nil {
		return row
	}
	if i := strings.IndexAny(name, "._"); i > 0 {
		return rows[name[:i+1]+"*"]
	}
	return nil
}

func withoutVersion(name string) string { return strings.TrimRight(name, "0123456789.-") }

// Has reports whether the row itself has any of the traits.
func (r *Row) Has(t Trait) bool { return r.Is&t != 0 }

// Subcommand returns the row of a subcommand, or nil.
func (r *Row) Subcommand(name string) *Row {
	for i := range r.Sub {
		if Lists(r.Sub[i].Name, name) {
			return &r.Sub[i]
		}
	}
	return nil
}

// FlagRole returns the role of a flag's value, or None if it takes none.
func (r *Row) FlagRole(flag string) Role {
	for role, list := range r.Flags {
		if list != "" && Lists(list, flag) {
			return Role(role)
		}
	}
	return None
}

// Parameter returns the full name of a cmdlet's flag that takes a value, or else the name as given.
func (r *Row) Parameter(name string) string {
	for _, list := range r.Flags {
		for full := range strings.FieldsSeq(list) {
			if len(name) > 3 && name != "-path" && strings.HasPrefix(full, name) {
				return full
			}
		}
	}
	return name
}

// Lists reports whether a list holds a word, or a pattern that matches it.
func Lists(list, word string) bool {
	for pattern := range strings.FieldsSeq(list) {
		if Matches(pattern, word) {
			return true
		}
	}
	return false
}

// Matches reports whether a word matches a pattern that may start or end with *.
func Matches(pattern, word string) bool {
	rest, anyStart := strings.CutPrefix(pattern, "*")
	core, anyEnd := strings.CutSuffix(rest, "*")
	switch {
	case anyStart && anyEnd:
		return strings.Contains(word, core)
	case anyStart:
		return strings.HasSuffix(word, core)
	case anyEnd:
		return strings.HasPrefix(word, core)
	}
	return word == pattern
}

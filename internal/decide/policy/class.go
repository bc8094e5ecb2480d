package policy

import "slices"

// A Class is a kind of risk.
type Class string

// The classes.
const (
	Routine      Class = "routine"
	Outside      Class = "outside"
	Change       Class = "change"
	Unlabelled   Class = "unlabelled"
	Delete       Class = "delete"
	Secret       Class = "secret"
	Script       Class = "script"
	Publish      Class = "publish"
	Opaque       Class = "opaque"
	Irreversible Class = "irreversible"
	Bulk         Class = "bulk"
	System       Class = "system"
	Forbidden    Class = "forbidden"
)

// A classRow says what a class gets at each level.
type classRow struct {
	class Class
	at    [3]Effect // at ask, auto and full
	why   string    // ends a verdict's reason: "The level ask asks about …"
}

// classTable runs from the mildest class to the gravest.
var classTable = []classRow{
	{Routine, [3]Effect{Allow, Allow, Allow}, "ordinary work in the workspace"},
	{Outside, [3]Effect{Ask, Allow, Allow}, "reaching outside the workspace"},
	{Change, [3]Effect{Ask, Allow, Allow}, "a change beyond the workspace's files"},
	{Unlabelled, [3]Effect{Ask, Ask, Allow}, "a tool that declares nothing about itself"},
	{Delete, [3]Effect{Ask, Ask, Allow}, "deleting or discarding work"},
	{Secret, [3]Effect{Ask, Ask, Allow}, "touching a secret"},
	{Script, [3]Effect{Ask, Ask, Allow}, "writing something that is run later"},
	{Publish, [3]Effect{Ask, Ask, Allow}, "making something leave this machine"},
	{Opaque, [3]Effect{Ask, Ask, Allow}, "code that cannot be known beforehand"},
	{Irreversible, [3]Effect{Ask, Ask, Allow}, "destroying what cannot be brought back"},
	{Bulk, [3]Effect{Ask, Ask, Ask}, "changing a whole table"},
	{System, [3]Effect{Deny, Ask, Allow}, "changing the system"},
	{Forbidden, [3]Effect{Deny, Deny, Deny}, "this"},
}

// rank counts a class that it does not know as forbidden.
func (c Class) rank() int {
	if i := slices.IndexFunc(classTable, func(r classRow) bool { return r.class == c }); i >= 0 {
		return i
	}
	return len(classTable) - 1
}

// Graver reports whether c comes after other in the class table.
func (c Class) Graver(other Class) bool { return c.rank() > other.rank() }

// isForbidden holds for Forbidden, and for a class that the table does not know.
func (c Class) isForbidden() bool { return c.At(LevelFull) == Deny }

// At returns what the class alone gets at a level.
func (c Class) At(l Level) Effect { return classTable[c.rank()].at[l.rank()] }

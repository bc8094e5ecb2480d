// Package shortcut is the quick way through `remit hook`. A coding agent starts that
// command twice for each call, and initialising the program's packages takes
// several times as long as deciding. So this package's init hands the event to a
// server that is running on this machine, prints its answer, and ends the process.
//
// It decides nothing. Whenever it gets anything but a whole, final answer, it lets
// the program start, and the command sends the same event to the same route.
//
// Like sandbox/helper, which explains why, it must import nothing that needs
// package unicode: not fmt, strings, bytes or net. A test checks that.
package shortcut

var taken []byte

// Taken returns what has already been read of the standard input.
func Taken() []byte { return taken }

// Package shortcut is the quick way through `remit hook`. A coding agent starts that command twice for each call,
// and initialising the program's several hundred packages takes some tens of milliseconds, many times as long as
// deciding. So this package's init hands the event to a server that is running on this machine, prints its answer,
// and ends the process.
//
// It decides nothing. Whenever it gets anything but a whole, final answer, it lets the program start, and the
// command sends the same event to the same route, route.AnswerHook.
//
// Go initialises a package only after all that it imports. To run before the slow ones, this package must import
// nothing that needs package unicode: not fmt, strings, bytes or net. That is why it speaks HTTP over a bare
// socket, spells the route's path itself, and has its own small string functions. A test in cmd/remit checks that
// it runs early.
package shortcut

var taken []byte

// Taken returns what has already been read of the standard input.
func Taken() []byte { return taken }

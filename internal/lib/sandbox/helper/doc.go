// Package helper is the process between the program and a command. It carries out an Order, which
// package sandbox has planned, and decides nothing itself. Start reading at supervise.
//
// # Why it imports so little
//
// The helper is the whole program, started again for every command. Initialising all of the program's
// packages would add 25 to 30 ms of CPU time to a command that otherwise takes about 10 ms to confine
// and run. So the helper runs from this package's init, before the others. The reason is speed alone:
// called from main, it would confine a command just as well.
//
// Go initialises the first package, by name, whose imports are ready, and nearly all wait for package
// unicode. This one must therefore import nothing that needs unicode: not fmt, strings, bytes,
// path/filepath, encoding/gob or x/sys/unix. A test checks that. It is why this package encodes its order
// by hand (codec.go), spells out some of the kernel's constants (kernel_linux.go), and words errors with explain.
package helper

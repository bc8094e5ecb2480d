// Package helper is the process between the program and a command. It carries out
// an Order, which package sandbox has planned, and decides nothing itself.
//
// The helper is the whole program, started again, and initialising all its
// packages takes several times as long as confining a command. So the helper runs
// from this package's init. Go initialises the first package, by name, whose
// imports are ready, and nearly all wait for package unicode. This one must
// therefore import nothing that needs unicode: not fmt, strings, bytes,
// path/filepath or x/sys/unix. A test checks that.
package helper

// Package watch tells which folders have changed since it was last asked, where
// the system reports that. Wherever it says no, the caller must look for itself.
// Only Linux has a real Watcher, in watch_linux.go.
package watch

// A Folder is told that something in it, or it itself, has changed.
type Folder interface{ Touch() }

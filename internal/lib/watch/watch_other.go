//go:build !linux

package watch

import "time"

// A Watcher watches nothing here.
type Watcher struct{}

// New returns nil.
func New() *Watcher { return nil }

// Close does nothing.
func (*Watcher) Close() {}

// Add reports that the folder is not watched.
func (*Watcher) Add(string, Folder) bool { return false }

// Renew does nothing.
func (*Watcher) Renew() func() { return func() {} }

// Drain reports that anything may have changed.
func (*Watcher) Drain() bool { return false }

// Wait returns at the limit.
func Wait(limit time.Duration, _ []*Watcher) { time.Sleep(limit) }

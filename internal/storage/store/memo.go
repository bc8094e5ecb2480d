package store

import (
	"sync"
	"sync/atomic"
)

// maxMemos bounds what one Memo keeps.
const maxMemos = 1024

// changes follows the commits that may have changed what a Memo holds.
type changes struct{ begun, ended atomic.Uint64 }

// OnlyCalls promises that the transaction changes nothing but calls, their messages, charges and
// snapshots, the audit log and the feed. So it makes no card. Every other commit empties every Memo.
func (t *Tx) OnlyCalls() { t.onlyCalls = true }

// A Memo keeps what was read until the next commit that is not of OnlyCalls, so it is never staler
// than a fresh read. A stream of calls then does not read the same settings for each. It keeps
// nothing on PostgreSQL, where others may write. Callers must not change what they get.
// A transaction may use it before its own first change.
type Memo[K comparable, V any] struct {
	mu     sync.Mutex
	asOf   uint64
	values map[K]V
}

// Get returns what read returns for the key.
func (m *Memo[K, V]) Get(db *DB, key K, read func() (V, error)) (V, error) {
	ended := db.changes.ended.Load()
	if db.groups == nil || db.changes.begun.Load() != ended {
		return read()
	}
	m.mu.Lock()
	value, known := m.values[key]
	known = known && m.asOf == ended
	m.mu.Unlock()
	if known {
		return value, nil
	}
	value, err := read()
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil && db.changes.begun.Load() == ended {
		if m.asOf != ended || m.values == nil || len(m.values) >= maxMemos {
			m.asOf, m.values = ended, map[K]V{}
		}
		m.values[key] = value
	}
	return value, err
}

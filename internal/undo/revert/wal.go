package revert

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"

	"remit/internal/undo/snapshot"
)

// maxLog is the largest write-ahead log that is read. SQLite empties one at about 4 MiB.
const maxLog = 100 << 20

// onlyCheckpointed reports whether an SQLite database holds the same pages in two versions. A program that
// closes one moves its log into the main file, which changes both files and no data. Any doubt is a no.
func (p *planner) onlyCheckpointed(database string, from, to snapshot.Version) bool {
	before, ok := p.pagesOf(database, from)
	if !ok {
		return false
	}
	after, ok := p.pagesOf(database, to)
	return ok && slices.Equal(before.sums, after.sums)
}

func (p *planner) pagesOf(database string, v snapshot.Version) (all pages, ok bool) {
	main, err := p.At(v, database)
	if err != nil || main.Kind != snapshot.File {
		return all, false
	}
	logFile, err := p.At(v, database+"-wal")
	if err != nil || !logFile.Saved() || logFile.Size > maxLog {
		return all, false
	}
	if err := p.Copy(&all, main); err != nil {
		return all, false
	}
	log, err := p.Content(logFile)
	if err != nil {
		return all, false
	}
	ok = all.apply(log)
	return all, ok
}

// IsSQLite reports whether a content starts as an SQLite database does.
func IsSQLite(content []byte) bool {
	return bytes.HasPrefix(content, []byte("SQLite format 3\x00"))
}

// pages stands for an SQLite database by a hash of each page, since the database may not fit in memory.
type pages struct {
	size int // of one
	sums []snapshot.Hash
}

// Write takes the main file, in chunks of whole pages.
func (p *pages) Write(chunk []byte) (int, error) {
	const header, smallest = 100, 512
	if p.size == 0 && len(chunk) >= header && IsSQLite(chunk) {
		p.size = int(chunk[16])<<8 | int(chunk[17])<<16 // the header writes 65,536 as 1
	}
	if p.size < smallest || len(chunk)%p.size != 0 {
		return 0, errors.New("it is no SQLite database")
	}
	for page := range slices.Chunk(chunk, p.size) {
		p.sums = append(p.sums, sha256.Sum256(page))
	}
	return len(chunk), nil
}

// apply puts a log's committed pages in place. The log's header gives the size of a page and two salts.
// Each frame gives its page's number, the database's number of pages if it ends a transaction, and the salts.
func (p *pages) apply(log []byte) (ok bool) {
	const logHeader, frameHeader = 32, 24
	if len(log) < logHeader {
		return true
	}
	number := func(data []byte) int { return int(binary.BigEndian.Uint32(data)) }
	if number(log[8:]) != p.size {
		return false
	}
	salts, frameSize := log[16:24], frameHeader+p.size
	most := len(p.sums) + len(log)/frameSize
	var open [][]byte // the frames of a transaction that has not ended
	for rest := log[logHeader:]; len(rest) >= frameSize && bytes.Equal(rest[8:16], salts); rest = rest[frameSize:] {
		open = append(open, rest[:frameSize])
		count := number(rest[4:])
		if count == 0 {
			continue
		}
		if count < 0 || count > most {
			return false
		}
		p.resize(count)
		for _, frame := range open {
			if page := number(frame); page >= 1 && page <= count {
				p.sums[page-1] = sha256.Sum256(frame[frameHeader:])
			}
		}
		open = nil
	}
	return true
}

// resize cuts pages off the end, or adds empty ones.
func (p *pages) resize(count int) {
	p.sums = p.sums[:min(count, len(p.sums))]
	p.sums = append(p.sums, slices.Repeat([]snapshot.Hash{sha256.Sum256(make([]byte, p.size))}, count-len(p.sums))...)
}

package revert

import (
	"bytes"
	"encoding/binary"

	"remit/internal/snapshot"
)

// onlyCheckpointed reports whether an SQLite database holds the same pages in two versions. A program that
// closes one moves its log into the main file, which changes both files and no data. Any doubt is a no.
func (p *planner) onlyCheckpointed(database string, from, to snapshot.Version) bool {
	before, ok := p.pagesOf(database, from)
	if !ok {
		return false
	}
	after, ok := p.pagesOf(database, to)
	return ok && bytes.Equal(before, after)
}

func (p *planner) pagesOf(database string, v snapshot.Version) ([]byte, bool) {
	var contents [][]byte
	for _, path := range []string{database, database + "-wal"} {
		e, err := p.At(v, path)
		if err != nil || !e.Saved() {
			return nil, false
		}
		content, err := p.Content(e)
		if err != nil {
			return nil, false
		}
		contents = append(contents, content)
	}
	if !bytes.HasPrefix(contents[0], []byte("SQLite format 3\x00")) {
		return nil, false
	}
	return withLog(contents[0], contents[1])
}

// withLog returns a main file with the log's committed pages in it. The log's header gives the size of a page and two
// salts. Each frame gives its page's number, the database's size if it ends a transaction, and the salts.
func withLog(main, log []byte) ([]byte, bool) {
	const logHeader, frameHeader = 32, 24
	if len(log) < logHeader {
		return main, true
	}
	number := func(data []byte) int { return int(binary.BigEndian.Uint32(data)) }
	pageSize, salts, most := number(log[8:]), log[16:24], len(main)+len(log)
	var open [][]byte // the frames of a transaction that has not ended
	for rest := log[logHeader:]; len(rest) >= frameHeader+pageSize && bytes.Equal(rest[8:16], salts); rest = rest[frameHeader+pageSize:] {
		open = append(open, rest[:frameHeader+pageSize])
		size := number(rest[4:]) * pageSize
		if size == 0 {
			continue
		}
		if size < 0 || size > most {
			return nil, false
		}
		main = append(main[:min(size, len(main))], make([]byte, max(size-len(main), 0))...)
		for _, frame := range open {
			if at := (number(frame) - 1) * pageSize; at >= 0 && at < size {
				copy(main[at:], frame[frameHeader:])
			}
		}
		open = nil
	}
	return main, true
}

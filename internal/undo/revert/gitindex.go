package revert

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
)

// An index entry starts with what git last saw of its file. The mode lies amid that.
const statSize, modeAt = 40, 24

// staged returns a digest of what an index stages: each entry's mode, object, stage
// and name, without the times and extensions that git refreshes.
func staged(index []byte) string {
	return digestEntries(index, func(digest hash.Hash, name, entry []byte) {
		digest.Write(entry[modeAt : modeAt+4])
		digest.Write(entry[statSize:])
		digest.Write(name)
	})
}

// lastSeen returns a digest of some files' whole entries. It changes whenever git writes one of those files.
func lastSeen(index []byte, counts func(name string) bool) string {
	return digestEntries(index, func(digest hash.Hash, name, entry []byte) {
		if counts(string(name)) {
			digest.Write(entry)
			digest.Write(name)
		}
	})
}

// digestEntries has add write each entry. An index that it cannot read counts by all of its bytes.
func digestEntries(index []byte, add func(digest hash.Hash, name, entry []byte)) string {
	for _, hashSize := range []int{20, 32} {
		digest := sha256.New()
		if walkIndex(index, hashSize, func(name, entry []byte) { add(digest, name, entry) }) {
			return fmt.Sprintf("%x", digest.Sum(nil))
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(index))
}

// walkIndex visits each entry with its name, and reports whether all of them made sense with hashes of that size.
func walkIndex(index []byte, hashSize int, visit func(name, entry []byte)) bool {
	const header, extended, nameLength = 12, 0x4000, 0xfff
	if len(index) < header || string(index[:4]) != "DIRC" {
		return false
	}
	version, entries := binary.BigEndian.Uint32(index[4:]), index[header:]
	var name []byte
	for range binary.BigEndian.Uint32(index[8:]) {
		at := statSize + hashSize + 2
		if len(entries) < at+3 {
			return false
		}
		flags := binary.BigEndian.Uint16(entries[at-2:])
		if flags&extended != 0 {
			at += 2
		}
		entry := entries[:at]
		dropped := len(name)
		if version == 4 { // a name starts like the one before it
			for dropped, at = int(entries[at]&0x7f), at+1; entries[at-1]&0x80 != 0 && at < len(entries); at++ {
				dropped = (dropped+1)<<7 | int(entries[at]&0x7f)
			}
		}
		length := bytes.IndexByte(entries[at:], 0)
		if length < 0 || dropped < 0 || dropped > len(name) {
			return false
		}
		name = append(name[:len(name)-dropped], entries[at:at+length]...)
		at = at + length + 1
		if version < 4 {
			at = (at + 7) &^ 7
		}
		if int(flags&nameLength) != min(len(name), nameLength) || len(name) == 0 || at > len(entries) {
			return false
		}
		visit(name, entry)
		entries = entries[at:]
	}
	return true
}

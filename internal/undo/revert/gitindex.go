package revert

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
)

// An entry of git's index starts with statSize bytes that say what git last saw of the file, with the mode
// among them. The object's hash, the flags and the name follow.
const (
	statSize = 40
	modeAt   = 24
)

// sha1Size is the size of an object's hash in most repositories. The index does not say which hash it uses.
const sha1Size = 20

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

// digestEntries returns a digest of what add writes for each entry. An index that cannot be read counts by all
// of its bytes.
func digestEntries(index []byte, add func(digest hash.Hash, name, entry []byte)) string {
	for _, hashSize := range []int{sha1Size, sha256.Size} {
		digest := sha256.New()
		if walkIndex(index, hashSize, func(name, entry []byte) { add(digest, name, entry) }) {
			return fmt.Sprintf("%x", digest.Sum(nil))
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(index))
}

// walkIndex visits each entry with its name, and reports whether all of them made sense with hashes of that size.
func walkIndex(index []byte, hashSize int, visit func(name, entry []byte)) bool {
	const (
		headerSize   = 12
		extendedFlag = 0x4000
		nameLength   = 0xfff // the bits of the flags that hold it
	)
	if len(index) < headerSize || string(index[:4]) != "DIRC" {
		return false
	}
	version := binary.BigEndian.Uint32(index[4:])
	entries := index[headerSize:]
	var name []byte
	for range binary.BigEndian.Uint32(index[8:]) {
		at := statSize + hashSize + 2
		if len(entries) < at+3 {
			return false
		}
		flags := binary.BigEndian.Uint16(entries[at-2:])
		if flags&extendedFlag != 0 {
			at += 2
		}
		entry := entries[:at]
		dropped := len(name)
		if version == 4 { // a name is the one before it, with its end dropped and another added
			var size int
			dropped, size = offsetVarint(entries[at:])
			at += size
		}
		length := bytes.IndexByte(entries[at:], 0)
		if length < 0 || dropped < 0 || dropped > len(name) {
			return false
		}
		name = append(name[:len(name)-dropped], entries[at:at+length]...)
		at += length + 1
		if version < 4 {
			at = (at + 7) &^ 7 // entries are padded to 8 bytes
		}
		if int(flags&nameLength) != min(len(name), nameLength) || len(name) == 0 || at > len(entries) {
			return false
		}
		visit(name, entry)
		entries = entries[at:]
	}
	return true
}

// offsetVarint reads a number as git writes it in an index of version 4. The data is not empty.
func offsetVarint(data []byte) (number, size int) {
	number = int(data[0] & 0x7f)
	for size = 1; data[size-1]&0x80 != 0 && size < len(data); size++ {
		number = (number+1)<<7 | int(data[size]&0x7f)
	}
	return number, size
}

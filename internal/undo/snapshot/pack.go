package snapshot

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"remit/internal/lib/disk"
)

// A pack is two files: N.pack holds the objects, and N.index says where each one is. A garbage collection writes
// generation N+1, and names its index last.
type pack struct {
	generation  int
	data, index *os.File
	end         int64 // of data
	indexed     int64 // how much of the index is in places
	places      map[Hash]place
	pending     []Hash // in data, and not yet in the index
	// Since the last commit, this process has written so many bytes of data, the first of them at start.
	start, written int64
	spare          int64 // how much may be written before the disk is measured again
}

type place struct {
	offset int64
	length uint32
}

// A record in the index is a hash, an offset, a length, and the CRC-32 of those.
const recordSize = 32 + 8 + 4 + 4

func packPath(dir string, generation int, ending string) string {
	return filepath.Join(dir, strconv.Itoa(generation)+ending)
}

// generations returns the generation of each file that belongs to a pack, and the latest that is whole.
func generations(dir string) (of map[string]int, latest int, _ error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, 0, err
	}
	of = map[string]int{}
	latest = 1
	for _, f := range files {
		number, ending, _ := strings.Cut(f.Name(), ".")
		n, err := strconv.Atoi(number)
		if err != nil {
			continue
		}
		of[f.Name()] = n
		if ending == "index" {
			latest = max(latest, n)
		}
	}
	return of, latest, nil
}

// openPack opens both files for appending only. So a process that was paused, and has lost its turn, overwrites nothing.
func openPack(dir string, generation int, indexEnding string) (*pack, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_APPEND
	data, err := os.OpenFile(packPath(dir, generation, ".pack"), flags, 0o600)
	if err != nil {
		return nil, err
	}
	index, err := os.OpenFile(packPath(dir, generation, indexEnding), flags, 0o600)
	if err != nil {
		return nil, errors.Join(err, data.Close())
	}
	p := &pack{generation: generation, data: data, index: index}
	if err := p.load(index.Name()); err != nil {
		return nil, errors.Join(fmt.Errorf("loading the index: %w", err), p.close())
	}
	syncFolder(os.Open(dir))
	return p, nil
}

// load reads the records that are new. It skips those that are torn, or that point past the end of the data.
// It opens the files anew, which is when a network's file system looks for other machines' writes.
func (p *pack) load(indexPath string) error {
	index, err := os.OpenFile(indexPath, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer index.Close()
	size, err := index.Seek(0, io.SeekEnd) // before the data's, which is written first
	if err != nil {
		return err
	}
	data, err := os.Open(p.data.Name())
	if err != nil {
		return err
	}
	defer data.Close()
	p.end, err = data.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if p.places == nil {
		p.places = make(map[Hash]place, size/recordSize)
	}
	unread := io.NewSectionReader(index, p.indexed, size)
	records := bufio.NewReaderSize(unread, int(min(size-p.indexed, 64<<10)))
	record := make([]byte, recordSize)
	for ; p.indexed+recordSize <= size; p.indexed += recordSize {
		if _, err := io.ReadFull(records, record); err != nil {
			return err
		}
		h, at, isWhole := parseRecord(record)
		if !isWhole {
			continue
		}
		if at.offset+int64(at.length) <= p.end {
			p.places[h] = at
			continue
		}
		// The record is erased, or it would seem right again once the data has grown.
		if _, err := index.WriteAt(make([]byte, recordSize), p.indexed); err != nil {
			return err
		}
	}
	return nil
}

// appendRecord adds an index record to an empty buffer.
func appendRecord(record []byte, h Hash, at place) []byte {
	record = append(record, h[:]...)
	record = binary.LittleEndian.AppendUint64(record, uint64(at.offset))
	record = binary.LittleEndian.AppendUint32(record, at.length)
	return binary.LittleEndian.AppendUint32(record, crc32.ChecksumIEEE(record))
}

func parseRecord(record []byte) (h Hash, at place, isWhole bool) {
	at.offset = int64(binary.LittleEndian.Uint64(record[32:]))
	at.length = binary.LittleEndian.Uint32(record[40:])
	isWhole = binary.LittleEndian.Uint32(record[44:]) == crc32.ChecksumIEEE(record[:44])
	return Hash(record[:32]), at, isWhole
}

func (p *pack) append(h Hash, stored []byte) error {
	if _, ok := p.places[h]; ok {
		return nil
	}
	if err := p.takeRoom(int64(len(stored)) + recordSize); err != nil {
		return err
	}
	n, writeErr := p.data.Write(stored)
	end, err := p.data.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	if p.written == 0 {
		p.start = end - int64(n)
	}
	p.written += int64(n)
	if writeErr != nil {
		return writeErr
	}
	p.places[h] = place{offset: end - int64(n), length: uint32(n)}
	p.pending = append(p.pending, h)
	p.end = end
	return nil
}

// measureEvery is how many bytes are written between two looks at the disk, which others fill too.
const measureEvery = 4 << 20

func (p *pack) takeRoom(bytes int64) error {
	if bytes > p.spare {
		spare, err := disk.Spare(filepath.Dir(p.data.Name()))
		if err != nil {
			return err
		}
		if bytes > spare {
			return errNoRoom
		}
		p.spare = min(spare, measureEvery)
	}
	p.spare -= bytes
	return nil
}

// discard forgets the pending objects, and cuts them off the data.
func (p *pack) discard() error {
	for _, h := range p.pending {
		delete(p.places, h)
	}
	start, written := p.start, p.written
	p.pending = nil
	p.written = 0
	p.spare = 0
	info, err := p.data.Stat()
	if err != nil {
		return err
	}
	if written == 0 || info.Size() != start+written { // then another process has written too, and a collection must do it
		return nil
	}
	if err := os.Truncate(p.data.Name(), start); err != nil {
		return err
	}
	// A commit that failed may have left records of them, which this erases.
	return p.load(packPath(filepath.Dir(p.data.Name()), p.generation, ".index"))
}

func (p *pack) read(h Hash) ([]byte, error) {
	at, ok := p.places[h]
	if !ok {
		return nil, fs.ErrNotExist
	}
	stored := make([]byte, at.length)
	if _, err := p.data.ReadAt(stored, at.offset); err != nil {
		return nil, err
	}
	return stored, nil
}

// commit makes the pending objects durable: first the data, and then the index records that point to it.
func (p *pack) commit() error {
	if len(p.pending) == 0 {
		return nil
	}
	if err := p.data.Sync(); err != nil {
		return fmt.Errorf("syncing the pack: %w", err)
	}
	start, err := p.index.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	records := bufio.NewWriterSize(p.index, 128*recordSize)
	size := (recordSize - start%recordSize) % recordSize
	_, _ = records.Write(make([]byte, size)) // completes a torn record
	for _, h := range p.pending {
		if at, ok := p.places[h]; ok {
			_, _ = records.Write(appendRecord(records.AvailableBuffer(), h, at)) // Flush reports a failure
			size += recordSize
		}
	}
	if err := errors.Join(records.Flush(), p.index.Sync()); err != nil {
		return fmt.Errorf("writing the index: %w", err)
	}
	if p.indexed == start {
		p.indexed += size
	}
	p.pending = nil
	p.written = 0
	return nil
}

func (p *pack) intact() bool {
	opened, err := p.data.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(p.data.Name())
	if err != nil {
		return false
	}
	return os.SameFile(opened, named) && named.Size() >= p.end
}

func (p *pack) close() error { return errors.Join(p.data.Close(), p.index.Close()) }

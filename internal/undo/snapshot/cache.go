package snapshot

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// cachePath names the file that holds a tracker's nodes, each folder before its children, and then a CRC-32.
// It can always be deleted.
func (t *Tracker) cachePath() string {
	sum := sha256.Sum256([]byte(t.path))
	return filepath.Join(t.store.dir, fmt.Sprintf("cache-%x", sum[:8]))
}

func (t *Tracker) saveCache() error {
	t.unsaved = 0
	return replaceFile(t.cachePath(), func(f *os.File) error {
		sum := crc32.NewIEEE()
		w := bufio.NewWriterSize(io.MultiWriter(f, sum), 64<<10)
		writeNode(w, &t.root)
		if err := w.Flush(); err != nil {
			return err
		}
		_, err := f.Write(sum.Sum(nil))
		return err
	})
}

func writeNode(w *bufio.Writer, n *node) {
	var children []node
	if n.Kind == Folder {
		children = n.folder.children
	}
	record := appendChild(w.AvailableBuffer(), n.Child)
	for _, number := range []uint64{uint64(n.stamp.modified), uint64(n.stamp.changed), n.stamp.inode, uint64(len(children))} {
		record = binary.AppendUvarint(record, number)
	}
	_, _ = w.Write(record) // Flush reports it
	for i := range children {
		writeNode(w, &children[i])
	}
}

// loadCache leaves the tracker empty if its cache is missing or damaged.
func (t *Tracker) loadCache() {
	data, _ := os.ReadFile(t.cachePath())
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return
	}
	d := decoder{data: data[:end]}
	t.root = d.node(nil)
	if d.broken {
		t.root = node{}
	}
}

func (d *decoder) node(parent *folder) node {
	n := node{Child: d.child()}
	n.stamp.modified = int64(d.number())
	n.stamp.changed = int64(d.number())
	n.stamp.inode = d.number()
	if count := d.number(); n.Kind == Folder {
		n.folder = &folder{parent: parent, children: make([]node, min(count, uint64(len(d.data))))}
		for i := range n.folder.children {
			n.folder.children[i] = d.node(n.folder)
		}
	}
	return n
}

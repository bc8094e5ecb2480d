package backup

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"remit/internal/storage/store"
)

// An Origin says whose a backup is.
type Origin struct {
	Installation string `json:"installation,omitempty"`
	// Key is a fingerprint of the key. After a key was lost and made anew, an older backup has the only copy.
	Key string `json:"key,omitempty"`
}

func fingerprint(key io.Reader) (string, error) {
	sum := sha256.New()
	sum.Write([]byte("backup "))
	if _, err := io.Copy(sum, key); err != nil {
		return "", fmt.Errorf("reading the key: %w", err)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil)), nil
}

// mayReplace fails unless the path is free, or holds a backup of the same origin.
func mayReplace(ctx context.Context, path string, own Origin) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	theirs, err := originOf(ctx, path)
	switch {
	case errors.Is(err, ErrNotBackup):
		return fmt.Errorf("%s exists, and is not a backup; name a new file", path)
	case err != nil:
		return fmt.Errorf("%s exists, and whose backup it is cannot be told: %w; name a new file", path, err)
	case theirs.Installation != own.Installation:
		return fmt.Errorf("%s is the backup of another installation; name a new file, or go back to it with `remit restore`", path)
	case theirs.Key != own.Key:
		return fmt.Errorf("%s was made with another key, which may still be needed for the stored secrets; name a new file", path)
	}
	return nil
}

func originOf(ctx context.Context, path string) (Origin, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Origin{}, err
	}
	if !info.Mode().IsRegular() {
		return Origin{}, ErrNotBackup
	}
	file, err := os.Open(path)
	if err != nil {
		return Origin{}, err
	}
	defer file.Close()
	r, err := newReader(file)
	if err != nil {
		return Origin{}, err
	}
	if r.Origin != (Origin{}) {
		return r.Origin, nil
	}
	// The first release's manifest does not say, so its content must.
	var o Origin
	if err := (&File{file: file}).read(ctx, o.learn); err != nil {
		return Origin{}, err
	}
	return o, nil
}

// learn takes what an entry of a backup says of its origin.
func (o *Origin) learn(name string, content io.Reader) (err error) {
	if name == filesFolder+keyFile {
		o.Key, err = fingerprint(content)
		return err
	}
	if !strings.HasPrefix(name, rowsFolder+"audit_entries.") || o.Installation != "" {
		return nil
	}
	var part store.Part
	if err := gob.NewDecoder(content).Decode(&part); err != nil {
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	seq := slices.Index(part.Columns, "seq")
	hash := slices.Index(part.Columns, "hash")
	for _, row := range part.Rows {
		if min(seq, hash) < 0 || len(row) != len(part.Columns) {
			return ErrDamaged
		}
		if row[seq].Number == 1 {
			o.Installation = string(row[hash].Bytes)
		}
	}
	return nil
}

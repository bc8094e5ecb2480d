package store

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"remit/internal/lib/fault"
)

// The sizes of a page of a listing.
const (
	DefaultPage = 50
	MaxPage     = 500
)

// A Page asks for part of a listing that runs from the newest item.
type Page struct {
	Cursor string // empty, or the Next of the page before
	Limit  int    // 0 for the default
}

// A List is one page of a listing.
type List[T any] struct {
	Items []T
	Next  string // empty on the last page
}

// Size returns how many items the page holds at most.
func (p Page) Size() int {
	if p.Limit <= 0 {
		return DefaultPage
	}
	return min(p.Limit, MaxPage)
}

// Rows returns how many rows to read: one more shows whether a page follows.
func (p Page) Rows() int32 { return int32(p.Size() + 1) }

// Before returns the sort key and the id that the page's items come before.
func (p Page) Before() (key int64, id string, err error) {
	if p.Cursor == "" {
		return math.MaxInt64, "", nil
	}
	number, id, _ := strings.Cut(p.Cursor, ".")
	key, err = strconv.ParseInt(number, 10, 64)
	if err != nil {
		return 0, "", fault.Invalid("%q is not a cursor", p.Cursor).WithHint("Use the next value of the page before.")
	}
	return key, id, nil
}

// BeforeTime is Before for a listing that is sorted by time.
func (p Page) BeforeTime() (Time, string, error) {
	key, id, err := p.Before()
	if err != nil {
		return Time{}, "", err
	}
	return Time{time.UnixMilli(key)}, id, nil
}

// Paged makes a page of the rows that were read for it.
func Paged[T any](p Page, rows []T, place func(T) (key int64, id string)) List[T] {
	if len(rows) <= p.Size() {
		return List[T]{Items: rows}
	}
	rows = rows[:p.Size()]
	key, id := place(rows[len(rows)-1])
	return List[T]{Items: rows, Next: fmt.Sprintf("%d.%s", key, id)}
}

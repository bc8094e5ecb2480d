package store

import (
	"crypto/rand"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// NewID returns an id that cannot be guessed, and that says what it names.
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:16]) }

// A Time is stored as Unix milliseconds, and as 0 when it is the zero time.
type Time struct{ time.Time }

// Now returns the present time, as it will be stored.
func Now() Time { return At(time.Now()) }

// At returns t as it will be stored.
func At(t time.Time) Time { return Time{t.UTC().Truncate(time.Millisecond)} }

// Value implements driver.Valuer.
func (t Time) Value() (driver.Value, error) {
	if t.IsZero() {
		return int64(0), nil
	}
	return t.UnixMilli(), nil
}

// Scan implements sql.Scanner.
func (t *Time) Scan(column any) error {
	millis, ok := column.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", column)
	}
	if millis == 0 {
		*t = Time{}
		return nil
	}
	*t = At(time.UnixMilli(millis))
	return nil
}

// JSONValue is the Value method of a type that is stored as JSON.
func JSONValue[T any](v T) (driver.Value, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, fmt.Errorf("encoding a %T to be stored: %w", v, err)
	}
	return string(data), nil
}

// ScanJSON is the Scan method of a type that is stored as JSON.
func ScanJSON[T any](column any, into *T) error {
	data, ok := column.(string)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", column)
	}
	return json.Unmarshal([]byte(data), into)
}

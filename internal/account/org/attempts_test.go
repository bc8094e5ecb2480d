package org

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestFailedAttemptsArePaced(t *testing.T) {
	var a attempts
	now := time.Now()
	admitted := func(count int, client, account func(int) string) (n int) {
		for i := range count {
			if _, err := a.begin(now, client(i), account(i)); err == nil {
				n++
			}
		}
		return n
	}
	one, many := func(int) string { return "one" }, func(i int) string { return fmt.Sprint(i) }
	for range 100 {
		forgive, err := a.begin(now, "one", "one")
		if err != nil {
			t.Fatal("attempts that succeeded were counted:", err)
		}
		forgive()
	}
	if n := admitted(100, one, many); n != 30 {
		t.Errorf("one client had %d attempts", n)
	}
	now = now.Add(time.Hour)
	if n := admitted(100, many, one); n != 10 {
		t.Errorf("one account had %d attempts", n)
	}
	admitted(4*slots, many, many)
	now = now.Add(time.Minute)
	if admitted(100, many, one) != 1 {
		t.Error("a minute and a flood of other names later, the account did not have exactly one more")
	}
}

func TestStoredPasswords(t *testing.T) {
	first, err := hashPassword(t.Context(), "lamp river seven")
	second, _ := hashPassword(t.Context(), "lamp river seven")
	if err != nil || first == second || !strings.HasPrefix(first, "$argon2id$v=19$m=19456,t=2,p=1$") {
		t.Fatalf("the hashes are %q and %q: %v", first, second, err)
	}
	for _, c := range []struct {
		stored, typed string
		right         bool
	}{{first, "lamp river seven", true}, {first, "lamp river seven ", false}, {"", "", false},
		{first[:strings.LastIndex(first, "$")+1], "", false}} {
		if right, _ := matches(t.Context(), c.stored, c.typed); right != c.right {
			t.Errorf("%q against %q: %t", c.typed, c.stored, right)
		}
	}
}

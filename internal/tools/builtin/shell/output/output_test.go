package output

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNoSplitShowsPartOfASecret(t *testing.T) {
	const secret = "SECRET-VALUE"
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		separator := []string{"", "\n", "xx"}[random.IntN(3)]
		rest := strings.Repeat("x", random.IntN(20)) + strings.Repeat(secret+separator, 1+random.IntN(12000))
		b := New([]string{secret[:6], secret}, nil)
		var shown strings.Builder
		for rest != "" {
			n := min(1+random.IntN(9000), len(rest))
			_, _ = b.Write([]byte(rest[:n]))
			rest = rest[n:]
			if random.IntN(8) == 0 {
				shown.WriteString(b.Take())
			}
		}
		b.Flush()
		shown.WriteString(b.Take())
		if i := strings.IndexAny(shown.String(), secret); i >= 0 || !strings.Contains(shown.String(), Redacted) {
			t.Fatalf("the output shows %.40q", shown.String()[max(i, 0):])
		}
	}
}

func TestOutputKeepsBoundedMemory(t *testing.T) {
	b := New([]string{"secret"}, nil)
	chunk := []byte(strings.Repeat("x", 32<<10))
	for range 300 {
		_, _ = b.Write(chunk)
	}
	if held := cap(b.pending) + cap(b.head) + cap(b.tail); held > 1<<20 {
		t.Errorf("it holds %d bytes", held)
	}
}

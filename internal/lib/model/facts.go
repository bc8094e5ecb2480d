package model

import (
	"cmp"
	"fmt"
	"slices"
)

// Facts are what is known of a model. A zero field is not known. Callers store them as JSON.
type Facts struct {
	Context int      `json:"context,omitempty"` // the tokens of a request and its reply
	Output  int      `json:"output,omitempty"`  // the most tokens of a reply
	Efforts []Effort `json:"efforts,omitempty"`
	// Adaptive is set if the model takes Anthropic's adaptive thinking.
	Adaptive bool `json:"adaptive,omitempty"`
	// Pictures says whether it reads pictures.
	Pictures *bool  `json:"pictures,omitempty"`
	Price    *Price `json:"price,omitempty"`
}

// A Price is in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

// Or returns the facts, with those of other where they are not known.
func (f Facts) Or(other Facts) Facts {
	f.Context = cmp.Or(f.Context, other.Context)
	f.Output = cmp.Or(f.Output, other.Output)
	f.Adaptive = f.Adaptive || other.Adaptive
	f.Pictures = cmp.Or(f.Pictures, other.Pictures)
	f.Price = cmp.Or(f.Price, other.Price)
	if len(f.Efforts) == 0 {
		f.Efforts = other.Efforts
	}
	return f
}

func (f Facts) readsNoPictures() bool { return f.Pictures != nil && !*f.Pictures }

// A Listed model is one that a provider offers, with what the provider says of it.
type Listed struct {
	ID string
	Facts
}

// An Effort says how hard a model reasons before it answers.
type Effort string

// Efforts lists them, from the least.
var Efforts = []Effort{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// ParseEffort returns the effort with that name. It is empty, for the model's own, if the name is empty or "default".
func ParseEffort(name string) (Effort, error) {
	if name == "" || name == "default" {
		return "", nil
	}
	if !slices.Contains(Efforts, Effort(name)) {
		return "", fmt.Errorf("%q is not an effort: use none, minimal, low, medium, high, xhigh, max or default", name)
	}
	return Effort(name), nil
}

// effort returns what to send: of those that the model takes, the nearest to the one that was asked for, and the
// higher of two as near. A model that is not known to take any gets none, since it might refuse the request.
func (r Request) effort() Effort {
	if r.Effort == "" || len(r.Facts.Efforts) == 0 {
		return ""
	}
	distance := func(e Effort) int {
		steps := slices.Index(Efforts, e) - slices.Index(Efforts, r.Effort)
		if steps < 0 {
			return -2*steps + 1
		}
		return 2 * steps
	}
	return slices.MinFunc(r.Facts.Efforts, func(a, b Effort) int { return cmp.Compare(distance(a), distance(b)) })
}

package sheet

import (
	"regexp"
	"strings"
)

// codes gathers the signs that values which read as numbers are codes, whose spelling matters.
type codes struct {
	grouped   sighting // like a telephone number or an IP address
	hasAmount bool     // a value that no such column has
	clash     sighting // like the versions 1.1 and 1.10
	fractions map[string]lengths
}

// lengths are those of the fractions after one whole part.
type lengths struct{ shortest, longestPadded int }

var inGroups = regexp.MustCompile(`^\d{1,3}((\pZ\d{3}){2,}|(\.\d{3}){2,})$|^\d{3} \d{3}$`)

// shortCode is the most digits of a version's or an account's first part. A telephone number has more.
const shortCode = 5

func (c *codes) see(line int, value string) {
	if !c.hasAmount {
		if inGroups.MatchString(value) {
			c.grouped.first(line, value)
		} else {
			c.hasAmount = len(value) <= shortCode || !digits(value)
		}
	}
	whole, fraction, _ := strings.Cut(value, ".")
	if len(whole) > shortCode || !digits(whole) || !digits(fraction) || c.clash.line > 0 {
		return
	}
	before, seen := c.fractions[whole]
	l := before
	if !seen || len(fraction) < l.shortest {
		l.shortest = len(fraction)
	}
	if strings.HasSuffix(fraction, "0") {
		l.longestPadded = max(l.longestPadded, len(fraction))
	}
	if l.shortest < l.longestPadded {
		c.clash.first(line, value)
	}
	if c.fractions == nil {
		c.fractions = map[string]lengths{}
	}
	if l != before {
		c.fractions[strings.Clone(whole)] = l
	}
}

// doubt returns a value that may be a code, and why.
func (c *codes) doubt() (sighting, string) {
	if c.grouped.line > 0 && !c.hasAmount {
		return c.grouped, "may be a telephone number or another code"
	}
	return c.clash, "may be a version or another code, in which 1.1 and 1.10 differ"
}

package judge

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"remit/internal/decide/judge/programs"
	"remit/internal/decide/policy"
)

// chmod takes its own flags apart, because -x and -w are modes.
func (l *line) chmod(c *call) stream {
	var operands []word
	recursive, hasMode := false, true
	for _, w := range c.args {
		switch {
		case w.text == "--help" && len(operands) == 0:
			return stream{}
		case strings.HasPrefix(w.text, "--"):
			recursive = recursive || strings.HasPrefix(w.text, "--rec")
			hasMode = hasMode && !strings.HasPrefix(w.text, "--ref")
		case strings.HasPrefix(w.text, "-") && strings.Trim(w.text, "-RcfvhHLP") == "":
			recursive = recursive || strings.Contains(w.text, "R")
		default:
			operands = append(operands, w)
		}
	}
	c.operands, c.Rest = operands, programs.Touch
	if hasMode && len(operands) > 0 {
		c.First = []programs.Role{programs.Data}
		switch everyone, raises := readMode(operands[0].text); {
		case raises:
			c.Class = policy.System
			c.Does = "lets a program run with its owner's privileges"
		case everyone && recursive:
			c.Class, c.Does = policy.System, "lets everyone write a whole tree"
		}
	}
	return l.apply(c)
}

// readMode reports whether a mode lets everyone write, and whether it sets the set-user-id bit.
func readMode(mode string) (everyone, raises bool) {
	if bits, err := strconv.ParseUint(strings.TrimLeft(mode, "+="), 8, 16); err == nil {
		return bits&0o2 != 0, bits&0o4000 != 0
	}
	for clause := range strings.SplitSeq(mode, ",") {
		if at := strings.IndexAny(clause, "+="); at >= 0 {
			who := clause[:at]
			what, _, _ := strings.Cut(clause[at:], "-")
			everyone = everyone || strings.Contains(what, "w") && (strings.ContainsAny(who, "ao") || who == "" && len(what) > 3)
			raises = raises || strings.Contains(what, "s") && who != "g"
		}
	}
	return everyone, raises
}

// link judges ln, and follows the new link for the rest of the line.
func (l *line) link(c *call) stream {
	targets := c.operands
	place, folder := c.flag("-t --target-directory")
	switch {
	case folder:
	case len(targets) > 1:
		targets, place = targets[:len(targets)-1], targets[len(targets)-1]
		folder = len(targets) > 1 || strings.HasSuffix(place.text, "/") || !c.has("-n -T -h") && l.disk.IsFolder(l.abs(place.text))
	default:
		place, folder = word{text: ".", span: c.span}, true
	}
	symbolic, relative := c.has("-s --symbolic"), c.has("-r --relative")
	for _, target := range targets {
		if !l.spend(len(place.text)) {
			break
		}
		name := place
		if folder {
			name.text += "/" + path.Base(target.text)
		}
		l.touch(access{action: policy.Write, replaces: true}, name)
		if !symbolic {
			l.touch(reading, target) // a hard link is the file itself
			continue
		}
		at := l.disk.Resolve(l.abs(name.text), false)
		if !relative {
			target.text = join(path.Dir(at), target.text)
		}
		l.touch(listing, target)
		if name.known() && target.known() && len(target.text) <= maxPath {
			l.disk.PlanLink(at, l.abs(target.text))
		}
	}
	return stream{}
}

func (l *line) tar(c *call) stream {
	if len(c.args) > 0 && c.args[0].text != "" && c.args[0].text[0] != '-' {
		c = newCall(c.rows[0], c.name, append([]word{{span: c.span}}, tarFlags(c.args)...), c.in)
		l.noteReach(c)
	}
	l.useFlags(c, false)
	archive, _ := c.flag("-f --file")
	folder, moves := c.flag("-C --directory")
	if !moves {
		folder = word{text: ".", span: c.span}
	}
	if !c.holds("-c -r -u -A --create --append --update --delete") {
		l.touch(reading, archive)
		if c.holds("-x --extract --get") && !c.holds("-O --to-stdout") {
			l.touch(writing, folder)
			if path.Clean(folder.text) == "/" {
				l.operationOf(c, policy.System, "unpacks over the system's folders")
			}
		}
		return unknownOutput(decoded)
	}
	if c.holds("-c --create") {
		l.touch(overwriting, archive)
	} else {
		l.touch(writing, archive)
	}
	removes := c.holds("--remove-files")
	for _, member := range c.operands {
		if moves && l.spend(len(folder.text)) {
			member.text = join(folder.text, member.text)
		}
		l.touch(reading, member)
		if removes {
			l.touch(deleting, member)
		}
	}
	return unknownOutput(computed)
}

// tarFlags respells the old style, tar czf out, with dashes.
func tarFlags(args []word) (flags []word) {
	letters, rest := args[0], args[1:]
	for _, letter := range letters.text {
		flags = append(flags, letters.with("-"+string(letter)))
		if strings.ContainsRune("fCTXIb", letter) && len(rest) > 0 {
			flags, rest = append(flags, rest[0]), rest[1:]
		}
	}
	return slices.Concat(flags, rest)
}

// compress judges gzip and its kin, which replace each file unless told to print.
func (l *line) compress(c *call) stream {
	expands := c.has("-d --decompress --uncompress") || strings.Contains(c.name, "un")
	if expands {
		c.Is |= programs.Decodes
	}
	c.Rest = programs.Read
	if !c.has("-c -t -l -o --stdout --to-stdout --test --list") {
		original := moving
		if c.has("-k --keep") || programs.Lists("*zstd *lz4 brotli", c.name) && !c.has("--rm") {
			original = touching
		}
		for _, file := range c.operands {
			l.touch(original, file)
			if expands {
				l.remember(strings.TrimSuffix(file.text, path.Ext(file.text)), unknownOutput(decoded))
			}
		}
	}
	return l.apply(c)
}

// wholeHome stands in a text for each of the names in the home folder, or in one above it.
const wholeHome = unknown + "home" + unknown

// ls follows a listing of the home folder, for the sake of an rm after it.
func (l *line) ls(c *call) stream {
	out, listed := l.apply(c), first(c.operands, word{text: "."})
	prefix := ""
	if listed.empties != "" {
		prefix, listed.text = listed.empties+"/", listed.empties
	}
	if name := l.abs(listed.text); !strings.Contains(name, unknown) && l.holdsHome(l.disk.Resolve(name, true)) {
		return say(prefix+wholeHome+"\n", computed)
	}
	return out
}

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
		worldWritable, setuid := readMode(operands[0].text)
		switch {
		case setuid:
			c.Class, c.Does = policy.System, "lets a program run with its owner's privileges"
		case worldWritable && recursive:
			c.Class, c.Does = policy.System, "lets everyone write a whole tree"
		}
	}
	return l.applyRow(c)
}

// readMode reports whether a mode lets everyone write, and whether it sets the set-user-id bit.
func readMode(mode string) (worldWritable, setuid bool) {
	if bits, err := strconv.ParseUint(strings.TrimLeft(mode, "+="), 8, 16); err == nil {
		return bits&0o2 != 0, bits&0o4000 != 0
	}
	for clause := range strings.SplitSeq(mode, ",") {
		at := strings.IndexAny(clause, "+=")
		if at < 0 {
			continue
		}
		who := clause[:at]
		what, _, _ := strings.Cut(clause[at:], "-")
		// A clause that names nobody counts as everyone's only if it gives all rights: +rwx.
		forEveryone := strings.ContainsAny(who, "ao") || (who == "" && len(what) > 3)
		if forEveryone && strings.Contains(what, "w") {
			worldWritable = true
		}
		if who != "g" && strings.Contains(what, "s") {
			setuid = true
		}
	}
	return worldWritable, setuid
}

// link judges ln, and follows the new link for the rest of the line.
func (l *line) link(c *call) stream {
	targets, place, isFolder := l.linkOperands(c)
	symbolic, relative := c.hasFlag("-s --symbolic"), c.hasFlag("-r --relative")
	for _, target := range targets {
		if !l.spend(len(place.text)) {
			break
		}
		name := place
		if isFolder {
			name.text += "/" + path.Base(target.text)
		}
		l.recordAccess(access{action: policy.Write, replaces: true}, name)
		if !symbolic {
			l.recordAccess(reading, target) // a hard link is the file itself
			continue
		}

		at := l.disk.Resolve(l.abs(name.text), false)
		if !relative {
			target.text = join(path.Dir(at), target.text)
		}
		l.recordAccess(listing, target)
		if name.known() && target.known() && len(target.text) <= maxPath {
			l.disk.PlanLink(at, l.abs(target.text))
		}
	}
	return stream{}
}

// linkOperands returns what ln links to, and the place: the link's own name, or the folder that gets the links.
func (l *line) linkOperands(c *call) (targets []word, place word, isFolder bool) {
	if folder, ok := c.flagValue("-t --target-directory"); ok {
		return c.operands, folder, true
	}
	if len(c.operands) < 2 {
		return c.operands, c.here(), true
	}
	last := len(c.operands) - 1
	targets, place = c.operands[:last], c.operands[last]
	if len(targets) > 1 || strings.HasSuffix(place.text, "/") {
		return targets, place, true
	}
	return targets, place, !c.hasFlag("-n -T -h") && l.disk.IsFolder(l.abs(place.text))
}

// tar judges tar, whose flags decide whether the archive is read or written.
func (l *line) tar(c *call) stream {
	if style := firstOr(c.args, word{}).text; style != "" && style[0] != '-' {
		c = c.withArgs(tarFlags(c.args))
		l.noteIndirectEffects(c)
	}
	l.useInputFlags(c)
	archive, _ := c.flagValue("-f --file")
	if c.meets("-c -r -u -A --create --append --update --delete") {
		l.writeTar(c, archive)
		return unknownOutput(computed)
	}
	l.readTar(c, archive)
	return unknownOutput(decoded)
}

func (l *line) readTar(c *call, archive word) {
	l.recordAccess(reading, archive)
	if !c.meets("-x --extract --get") || c.meets("-O --to-stdout") {
		return
	}
	folder, named := c.flagValue("-C --directory")
	if !named {
		folder = c.here()
	}
	l.recordAccess(writing, folder)
	if path.Clean(folder.text) == "/" {
		l.recordCall(c, policy.System, "unpacks over the system's folders")
	}
}

func (l *line) writeTar(c *call, archive word) {
	if c.meets("-c --create") {
		l.recordAccess(overwriting, archive)
	} else {
		l.recordAccess(writing, archive)
	}
	folder, named := c.flagValue("-C --directory")
	removes := c.meets("--remove-files")
	for _, member := range c.operands {
		if named && l.spend(len(folder.text)) {
			member.text = join(folder.text, member.text)
		}
		l.recordAccess(reading, member)
		if removes {
			l.recordAccess(deleting, member)
		}
	}
}

// tarFlags respells the old style, tar czf out, with dashes.
func tarFlags(args []word) []word {
	var flags []word
	letters, rest := args[0], args[1:]
	for _, letter := range letters.text {
		flags = append(flags, letters.withText("-"+string(letter)))
		if strings.ContainsRune("fCTXIb", letter) && len(rest) > 0 {
			flags = append(flags, rest[0])
			rest = rest[1:]
		}
	}
	return slices.Concat(flags, rest)
}

// compress judges gzip and its kin, which replace each file unless told to print.
func (l *line) compress(c *call) stream {
	expands := c.hasFlag("-d --decompress --uncompress") || strings.Contains(c.name, "un")
	if expands {
		c.Is |= programs.Decodes
	}
	c.Rest = programs.Read
	if !c.hasFlag("-c -t -l -o --stdout --to-stdout --test --list") {
		original := moving
		keepsByDefault := programs.Lists("*zstd *lz4 brotli", c.name) && !c.hasFlag("--rm")
		if keepsByDefault || c.hasFlag("-k --keep") {
			original = touching
		}
		for _, file := range c.operands {
			l.recordAccess(original, file)
			if expands {
				l.noteContent(strings.TrimSuffix(file.text, path.Ext(file.text)), unknownOutput(decoded))
			}
		}
	}
	return l.applyRow(c)
}

// wholeHome stands in a text for each of the names in the home folder, or in one above it.
const wholeHome = unknown + "home" + unknown

// ls marks a listing of the home folder, so that `ls ~ | xargs rm -r` is seen to delete all of it.
func (l *line) ls(c *call) stream {
	out := l.applyRow(c)
	listed := firstOr(c.operands, word{text: "."})
	prefix := ""
	if listed.wholeFolder != "" {
		prefix = listed.wholeFolder + "/"
		listed.text = listed.wholeFolder
	}
	if name := l.abs(listed.text); !strings.Contains(name, unknown) && l.holdsHome(l.disk.Resolve(name, true)) {
		return streamOf(prefix+wholeHome+"\n", computed)
	}
	return out
}

package sandbox

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"remit/internal/lib/sandbox/helper"
)

// The versions of Landlock that brought what we use.
const (
	abiRename   = 2 // before it, nothing could be moved between folders
	abiTruncate = 3
	abiScopes   = 6
	abiSockets  = 9
)

const (
	listRights    = unix.LANDLOCK_ACCESS_FS_READ_DIR
	readRights    = listRights | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	connectRights = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	changeRights  = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	// fileRights are those that make sense for something other than a folder.
	fileRights = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | connectRights
)

var rightsOf = [...]uint64{Hidden: 0, Read: readRights, Write: readRights | changeRights | connectRights}

// A grant gives rights at a path and everywhere below it. Grants only add up.
type grant struct {
	path   string
	rights uint64
}

// grant returns the rights of a rule. A socket can be connected to if a rule names it.
func (r Rule) grant(path string) grant {
	g := grant{path, rightsOf[r.Access]}
	if info, err := os.Lstat(path); r.Access == Read && err == nil && info.Mode().Type() == os.ModeSocket {
		g.rights |= connectRights
	}
	return g
}

// grantsOverMounts repeats what the mounts allow, and leaves the exceptions to them.
func (p Policy) grantsOverMounts() []grant {
	var grants []grant
	for path, rule := range p.Rules {
		if rule.Access == Hidden && isScratch(path) {
			rule.Access = Write
		}
		grants = append(grants, rule.grant(path))
	}
	return grants
}

// grants expresses the rules without mounts. Landlock makes no exception inside a
// folder, so one that holds an exception gets no more than the exception does,
// and its other entries get their rights one by one.
func (p Policy) grants() []grant {
	floors := p.Rules.floors()
	grants := []grant{{"/", listRights}}
	var spread func(path string, access Access)
	spread = func(path string, access Access) {
		floor, holdsException := floors[path]
		if !holdsException || floor >= access {
			grants = append(grants, grant{path, rightsOf[access]})
			return
		}
		grants = append(grants, grant{path, rightsOf[floor]})
		for _, name := range names(path) {
			child := filepath.Join(path, name)
			if rule, ruled := p.Rules[child]; !ruled || p.Rules.droppable(child, rule) {
				spread(child, access)
			}
		}
	}
	for path, rule := range p.Rules {
		if _, holdsException := floors[path]; holdsException && rule.Access != Hidden {
			spread(path, rule.Access)
		} else {
			grants = append(grants, rule.grant(path))
		}
	}
	return append(grants, p.entryGrants(floors)...)
}

// entryGrants returns the rights on the folders in which the policy's entries are made or removed.
func (p Policy) entryGrants(floors map[string]Access) []grant {
	var grants []grant
	for _, entry := range p.Entries {
		dir, _ := existingParent(entry)
		floor, holdsException := floors[dir]
		if !holdsException || p.Trusted {
			grants = append(grants, grant{dir, changeRights})
		}
		holdsHidden := holdsException && floor == Hidden
		if (p.Trusted || isScratch(dir)) && !holdsHidden {
			grants = append(grants, grant{dir, readRights})
		}
	}
	return grants
}

// floors returns, for each folder that holds an exception, the least access below it.
func (r Rules) floors() map[string]Access {
	floors := map[string]Access{}
	for path, rule := range r {
		takesNothing := rule.Access == Read && r.At(filepath.Dir(path)).Access <= Read
		if rule.Access == Write || takesNothing || r.droppable(path, rule) {
			continue
		}
		for dir := range ancestors(path) {
			if floor, ok := floors[dir]; !ok || rule.Access < floor {
				floors[dir] = rule.Access
			}
		}
	}
	return floors
}

// droppable holds for a soft rule in a writable folder. To keep it, Landlock would have to
// take from that folder the right to hold new files. Elsewhere, keeping a soft rule costs nothing.
func (r Rules) droppable(path string, rule Rule) bool {
	if !rule.Soft {
		return false
	}
	for dir := range ancestors(path) {
		if above, ok := r[dir]; ok && !above.Soft {
			return above.Access == Write
		}
	}
	return false
}

// names returns a folder's entries, or none if it cannot be read.
func names(dir string) []string {
	f, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	list, _ := f.Readdirnames(0)
	return list
}

// landlockABI asks the kernel, so that a missing Landlock is never taken for a working one.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// planLandlock adds the grants to the order, and denies all else that this version of Landlock can.
func planLandlock(o *helper.Order, abi int, grants []grant, wide bool) {
	o.Handled = rightsOf[Write] | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	if abi < abiTruncate {
		o.Handled &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi < abiSockets {
		o.Handled &^= connectRights
	}
	if abi >= abiScopes {
		o.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
		if !wide {
			o.Scoped |= unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
		}
	}
	for _, g := range grants {
		if rights := g.rights & o.Handled; rights != 0 {
			o.Grants = append(o.Grants, helper.Grant{Path: g.path, ForFolder: rights, ForFile: rights & fileRights})
		}
	}
}

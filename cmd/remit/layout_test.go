package main

import (
	"go/ast"
	"go/constant"
	"go/types"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

// layers lists the folders under internal, and the packages of each. A package may import only those on the lines
// below its own, and its own subpackages.
var layers = []struct{ folder, packages, reason string }{
	{"", "server", "only it sees every part"},
	{"edge", "cli web api mcp", "edges parse, call one operation and render; none uses another"},
	{"", "edge", "one router guards pages and API alike"},
	{"edge", "hook view submission", "the edges share them"},
	{"edge", "wire", "the API's types stand alone, so that a client needs nothing else"},
	{"", "backup", "it copies what the parts below have stored, with or without a server"},
	{"automation", "trigger", "schedules, webhooks and mail start turns"},
	{"automation", "workflow", "its steps are agents' work, cards and deliveries"},
	{"automation", "notice", "it announces cards, through the outbox"},
	{"automation", "deliver schedule", "one sends results and the other works out due times; neither starts anything"},
	{"agents", "agent external", "they work through the gate"},
	{"", "gate", "the one path; it only sequences the parts below"},
	{"", "undo", "the gate has it save files around calls; it runs no tool"},
	{"undo", "snapshot", "a library for folders, which knows nothing of calls"},
	{"tools", "knowledge job", "each stores its own things, and builds on another kind of tool"},
	{"tools", "connector record", "each stores its own things, and offers tools as the built-in ones do"},
	{"tools", "builtin", "a tool plans and works, and knows nothing of verdicts or storage"},
	{"work", "call card chat", "each owns its rows, and none decides for another"},
	{"work", "run tool", "a run's life and the contract with tools serve every kind of work"},
	{"account", "roster", "a conversation names its saved agent"},
	{"account", "provider", "a conversation and a saved agent name their model"},
	{"account", "ledger", "it holds money against grants and the balance, and knows nothing of what it buys"},
	{"account", "grant", "it bounds a conversation, and knows nothing of how that works"},
	{"account", "workspace", "everything above happens in one"},
	{"account", "org", "every operation above takes an actor"},
	{"account", "catalog", "the ledger takes prices from it, and providers take sizes"},
	{"storage", "audit feed peer", "any part can record a change, or ask another replica"},
	{"storage", "store", "it knows no table's meaning"},
	{"decide", "judge", "judging needs no database, so `remit check` needs no server"},
	{"decide", "policy", "decisions are pure, so they can be replayed"},
	{"lib", "fault", "any part can word an error for people"},
	{"lib", "disk extract home inuse model money netguard pause pii rooted sandbox text vault watch", "they know nothing of the rest"},
}

// mayNotImport holds the rules that the order alone does not give.
var mayNotImport = map[string][]string{
	"decide/policy":       {"os", "time", "net", "io/fs"},
	"lib/pii":             {"os", "time", "net", "io/fs"},
	"tools/builtin":       {"remit/internal/storage/store", "remit/internal/account/org"},
	"automation/schedule": {"os", "net", "io/fs"},
	"automation/notice":   {"net", "net/http", "net/smtp", "os/exec"}, // all that leaves passes the one check in deliver
}

var product = sync.OnceValues(func() ([]*packages.Package, error) {
	all, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax | packages.NeedImports}, "remit/internal/...")
	return slices.DeleteFunc(all, func(p *packages.Package) bool { return strings.Contains(p.Name, "test") }), err
})

func load(t *testing.T) []*packages.Package {
	all, err := product()
	if err != nil || packages.PrintErrors(all) > 0 {
		t.Fatal("the packages do not load:", err)
	}
	return all
}

// place returns the entry of layers that a package is, or lies most closely in, and its line. Without one, the line is -1.
func place(importPath string) (name string, line int) {
	line = -1
	for i, layer := range layers {
		for entry := range strings.FieldsSeq(layer.packages) {
			entry = path.Join(layer.folder, entry)
			if strings.HasPrefix(importPath+"/", "remit/internal/"+entry+"/") && len(entry) > len(name) {
				name, line = entry, i
			}
		}
	}
	return name, line
}

func TestImportsPointDown(t *testing.T) {
	for _, p := range load(t) {
		name, layer := place(p.PkgPath)
		if layer < 0 {
			t.Errorf("%s has no place in the layout", p.PkgPath)
			continue
		}
		for imported := range p.Imports {
			other, theirs := place(imported)
			pointsUp := strings.HasPrefix(imported, "remit/") && other != name && theirs <= layer
			if pointsUp || slices.Contains(mayNotImport[name], imported) {
				t.Errorf("%s may not import %s: %s", p.PkgPath, imported, layers[layer].reason)
			}
		}
	}
}

func TestOnlyTheGateRunsATool(t *testing.T) {
	var runners []string
	for _, p := range load(t) {
		for _, file := range p.Syntax {
			assigned := map[ast.Expr]bool{}
			for node := range ast.Preorder(file) {
				if assignment, ok := node.(*ast.AssignStmt); ok {
					assigned[assignment.Lhs[0]] = true
				}
				use, ok := node.(*ast.SelectorExpr)
				if !ok || assigned[use] || use.Sel.Name != "Run" {
					continue
				}
				if field, ok := p.TypesInfo.Uses[use.Sel].(*types.Var); ok && field.Pkg().Path() == "remit/internal/work/tool" {
					runners = append(runners, p.PkgPath)
				}
			}
		}
	}
	if !slices.Equal(runners, []string{"remit/internal/gate"}) {
		t.Errorf("a plan's Run is used in %v; it may be used once, in the gate", runners)
	}
}

func TestEveryErrorCodeIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/api.md")
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for _, p := range load(t) {
		for _, file := range p.Syntax {
			for node := range ast.Preorder(file) {
				if code := faultCode(p.TypesInfo, node); code != "" {
					found++
					if !strings.Contains(string(manual), "`"+code+"`") {
						t.Errorf("%s: docs/reference/api.md lacks the code %s", p.Fset.Position(node.Pos()), code)
					}
				}
			}
		}
	}
	if found == 0 {
		t.Error("no code was found")
	}
}

// faultCode returns the constant code of the fault that a node makes, or nothing.
func faultCode(info *types.Info, node ast.Node) string {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return ""
	}
	f := typeutil.StaticCallee(info, call)
	if f == nil || f.Pkg() == nil || f.Pkg().Path() != "remit/internal/lib/fault" {
		return ""
	}
	for i, arg := range call.Args[:min(len(call.Args), f.Signature().Params().Len())] {
		if value := info.Types[arg].Value; value != nil && f.Signature().Params().At(i).Name() == "code" {
			return constant.StringVal(value)
		}
	}
	return ""
}

package main

import (
	"go/ast"
	"go/constant"
	"go/types"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

// layers lists the packages under internal. One may import only those on the lines below its own, and its own subpackages.
var layers = []struct{ packages, reason string }{
	{"server", "only it sees every part"},
	{"cli web api mcp", "edges parse, call one operation and render; none uses another"},
	{"edge", "one door guards pages and API alike"},
	{"backup", "it copies what the parts below have stored, with or without a server"},
	{"hook", "it speaks the formats of other coding agents, for the API and the command line"},
	{"trigger", "schedules, webhooks and mail start turns"},
	{"workflow", "its steps are agents' work, cards and deliveries"},
	{"agent external view job notice", "they work through the gate, or show what it stored"},
	{"gate", "the one path; it only sequences the parts below"},
	{"undo", "the gate has it save files around calls; it runs no tool"},
	{"deliver knowledge", "one sends results and the other finds passages; neither starts or judges anything"},
	{"connector record", "each stores its own things, and offers tools as the built-in ones do"},
	{"builtin", "a tool plans and works, and knows nothing of verdicts or storage"},
	{"call card chat provider", "each owns its rows, and none decides for another"},
	{"run tool", "a run's life and the contract with tools serve every kind of work"},
	{"roster", "a conversation names its saved agent"},
	{"ledger", "it holds money against grants and the balance, and knows nothing of what it buys"},
	{"grant", "it bounds a conversation, and knows nothing of how that works"},
	{"workspace", "everything above happens in one"},
	{"org", "every operation above takes an actor"},
	{"audit feed", "any change can record itself"},
	{"catalog", "the ledger takes prices from it, and providers take sizes"},
	{"peer", "any part can hold something that another replica asks for"},
	{"store", "it knows no table's meaning"},
	{"judge fault", "judging needs no database, so `remit check` needs no server"},
	{"policy schedule", "decisions and due times are pure, so they can be replayed"},
	{"snapshot", "a library for folders, which knows nothing of calls"},
	{"disk extract home inuse model money netguard pause pii rooted sandbox text vault watch wire", "libraries that know nothing of the rest"},
}

// mayNotImport holds the rules that the order alone does not give.
var mayNotImport = map[string][]string{
	"policy":   {"os", "time", "net", "io/fs"},
	"pii":      {"os", "time", "net", "io/fs"},
	"builtin":  {"remit/internal/store", "remit/internal/org"},
	"schedule": {"os", "net", "io/fs"},
	"notice":   {"net", "net/http", "net/smtp", "os/exec"}, // all that leaves passes the one check in deliver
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

func place(path string) (name string, layer int) {
	name, _, _ = strings.Cut(strings.TrimPrefix(path, "remit/internal/"), "/")
	return name, slices.IndexFunc(layers, func(l struct{ packages, reason string }) bool {
		return slices.Contains(strings.Fields(l.packages), name)
	})
}

func TestImportsPointDown(t *testing.T) {
	for _, p := range load(t) {
		name, layer := place(p.PkgPath)
		if layer < 0 {
			t.Errorf("%s has no place in the layout", p.PkgPath)
			continue
		}
		for path := range p.Imports {
			other, theirs := place(path)
			if slices.Contains(mayNotImport[name], path) || strings.HasPrefix(path, "remit/") && other != name && theirs <= layer {
				t.Errorf("%s may not import %s: %s", p.PkgPath, path, layers[layer].reason)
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
				if field, ok := p.TypesInfo.Uses[use.Sel].(*types.Var); ok && field.Pkg().Path() == "remit/internal/tool" {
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
	manual, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for _, p := range load(t) {
		for _, file := range p.Syntax {
			for node := range ast.Preorder(file) {
				if code := faultCode(p.TypesInfo, node); code != "" {
					if found++; !strings.Contains(string(manual), "`"+code+"`") {
						t.Errorf("%s: docs/api.md lacks the code %s", p.Fset.Position(node.Pos()), code)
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
	if f == nil || f.Pkg() == nil || f.Pkg().Path() != "remit/internal/fault" {
		return ""
	}
	for i, arg := range call.Args[:min(len(call.Args), f.Signature().Params().Len())] {
		if value := info.Types[arg].Value; value != nil && f.Signature().Params().At(i).Name() == "code" {
			return constant.StringVal(value)
		}
	}
	return ""
}

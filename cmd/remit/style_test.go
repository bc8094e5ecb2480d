package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"testing"

	"golang.org/x/tools/go/types/typeutil"
)

// These tests hold the rules of style for which the linter has no check.

// cmp.Or evaluates all of its arguments, so a step runs although the check before it has failed.
func TestErrorsAreNotChainedWithOr(t *testing.T) {
	errorType := types.Universe.Lookup("error").Type()
	eachNode(t, func(info *types.Info, node ast.Node, at token.Position) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			return
		}
		callee := typeutil.StaticCallee(info, call)
		if callee != nil && callee.FullName() == "cmp.Or" && types.Identical(info.TypeOf(call), errorType) {
			t.Errorf("%s: cmp.Or chains errors; check each one after its step", at)
		}
	})
}

func TestNoHeaderHidesAnAssignment(t *testing.T) {
	eachNode(t, func(_ *types.Info, node ast.Node, at token.Position) {
		var header ast.Stmt
		switch node := node.(type) {
		case *ast.IfStmt:
			header = node.Init
		case *ast.SwitchStmt:
			header = node.Init
		}
		assignment, ok := header.(*ast.AssignStmt)
		if !ok || assignment.Tok == token.DEFINE {
			return
		}
		for _, target := range assignment.Lhs {
			if name := types.ExprString(target); name != "_" && name != "err" {
				t.Errorf("%s: the header assigns to %s; give that a line of its own", at, name)
			}
		}
	})
}

// eachNode visits the product's hand-written syntax.
func eachNode(t *testing.T, visit func(*types.Info, ast.Node, token.Position)) {
	for _, p := range load(t) {
		for _, file := range p.Syntax {
			if ast.IsGenerated(file) {
				continue
			}
			for node := range ast.Preorder(file) {
				visit(p.TypesInfo, node, p.Fset.Position(node.Pos()))
			}
		}
	}
}

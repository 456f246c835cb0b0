package test

import (
	"go/ast"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
)

func TestEveryCloudRunsTheConformanceSuite(t *testing.T) {
	files := parseSources(t)
	for _, c := range cloud.All() {
		folder := "stacks/" + c.Traits().Platform
		runs := func(file source) bool { return path.Dir(file.path) == folder && file.isTest() && runsSuite(file) }
		if !slices.ContainsFunc(files, runs) {
			t.Errorf("no test in %s calls cloudtest.Run", folder)
		}
	}
}

// runsSuite reports whether a test function in a file calls cloudtest.Run.
func runsSuite(file source) bool {
	for _, declaration := range file.syntax.Decls {
		function, isFunction := declaration.(*ast.FuncDecl)
		if !isFunction || !strings.HasPrefix(function.Name.Name, "Test") {
			continue
		}
		for node := range ast.Preorder(function) {
			if call, isCall := node.(*ast.CallExpr); isCall && calledName(call) == "cloudtest.Run" {
				return true
			}
		}
	}
	return false
}

// The compiler does not notice a cloud that is registered but lacks its program, its client or its simulation.
func TestEveryCloudIsWired(t *testing.T) {
	files := parseSources(t)
	for _, c := range cloud.All() {
		for part, wiring := range map[string]string{"program": "stacks", "client": "cmd/internal/wiring", "sim": "stacks/clouds/sims"} {
			pkg := path.Join("stacks", c.Traits().Platform, part)
			imports := func(file source) bool {
				return path.Dir(file.path) == wiring && !file.isTest() &&
					slices.ContainsFunc(file.syntax.Imports, func(spec *ast.ImportSpec) bool { return textOf(spec.Path) == module+pkg })
			}
			if !slices.ContainsFunc(files, imports) {
				t.Errorf("%s does not import %s", wiring, pkg)
			}
		}
	}
}

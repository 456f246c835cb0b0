package test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"
)

// source is one Go file. Its path starts at the root of the module.
type source struct {
	path      string
	syntax    *ast.File
	positions *token.FileSet
}

func (s source) isTest() bool { return strings.HasSuffix(s.path, "_test.go") }

// parseSources parses every Go file of the module. The test's own process reads them, so go test runs it again
// whenever one has changed.
func parseSources(t *testing.T) []source {
	t.Helper()
	root := os.DirFS("..")
	var files []source
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && path != "." && (strings.HasPrefix(name, ".") || name == "testdata") {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") {
			return nil
		}
		text, err := fs.ReadFile(root, path)
		if err != nil {
			return err
		}
		files = append(files, parseSource(t, path, string(text)))
		return nil
	})
	if err != nil {
		t.Fatalf("reading the sources: %v", err)
	}
	return files
}

func parseSource(t *testing.T, path, text string) source {
	t.Helper()
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, path, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return source{path: path, syntax: syntax, positions: positions}
}

// textOf is the value of a string literal, and "" for any other node.
func textOf(node ast.Node) string {
	literal, isLiteral := node.(*ast.BasicLit)
	if !isLiteral || literal.Kind != token.STRING {
		return ""
	}
	text, _ := strconv.Unquote(literal.Value) // The parser has accepted it.
	return text
}

// calledName is what a call calls, as it is written.
func calledName(call *ast.CallExpr) string { return types.ExprString(call.Fun) }

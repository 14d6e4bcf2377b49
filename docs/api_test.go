package docs_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// libraryTypes returns the exported types of the packages that a game imports.
func libraryTypes(t *testing.T) (types []*doc.Type) {
	t.Helper()
	positions, packages := token.NewFileSet(), map[string][]*ast.File{}
	for path, text := range files(t, ".go") {
		file, err := parser.ParseFile(positions, path, text, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		if folder := filepath.Dir(path); file.Name.Name != "main" && !strings.Contains(folder, "internal") {
			packages[folder] = append(packages[folder], file)
		}
	}
	for folder, sources := range packages {
		p, err := doc.NewFromFiles(positions, sources, folder)
		if err != nil {
			t.Fatal(err)
		}
		types = append(types, p.Types...)
	}
	return types
}

func TestEveryTypeThatIsNoPlainValueNamesItsGoroutine(t *testing.T) {
	checked := 0
	for _, typ := range libraryTypes(t) {
		_, isInterface := typ.Decl.Specs[0].(*ast.TypeSpec).Type.(*ast.InterfaceType)
		if !isInterface && !slices.ContainsFunc(typ.Methods, func(m *doc.Func) bool { return strings.HasPrefix(m.Recv, "*") }) {
			continue
		}
		if checked++; !strings.Contains(typ.Doc, "goroutine") {
			t.Errorf("%s does not say which goroutines may use it", typ.Name)
		}
	}
	if checked == 0 {
		t.Error("found no types")
	}
}

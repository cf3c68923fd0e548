package sim_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const mostExportedNames = 200

func TestTheManualShowsEveryExportedName(t *testing.T) {
	g := NewWithT(t)
	manual, err := os.ReadFile("../docs/go.md")
	g.Expect(err).NotTo(HaveOccurred())
	count := 0
	for pkg, names := range publicPackages(g) {
		count += len(names)
		_, section, _ := strings.Cut(string(manual), "### Package `"+pkg+"`\n")
		section, _, _ = strings.Cut(section, "\n#")
		for _, name := range names {
			if !strings.Contains(section, "`"+name+"`") {
				t.Errorf("docs/go.md does not show %s under package %s", name, pkg)
			}
		}
	}
	t.Logf("%d names are exported", count)
	g.Expect(count).To(BeNumerically(">", 0))
	g.Expect(count).To(BeNumerically("<=", mostExportedNames))
}

// testdata/released holds the examples of docs/go.md at the first release. They must never be edited.
func TestTheReleasedExamplesCompile(t *testing.T) {
	// This compiles the tests, and neither links nor runs them.
	output, err := exec.Command("go", "list", "-export", "-test", "./testdata/released").CombinedOutput()
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred(), string(output))
	g.Expect(string(output)).To(ContainSubstring("released.test"))
}

// publicPackages returns the exported names of each package that another module can import.
func publicPackages(g *WithT) map[string][]string {
	packages := map[string][]string{}
	err := fs.WalkDir(os.DirFS(".."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// Go's tools pass over these too.
		hidden := path != "." && strings.ContainsAny(entry.Name()[:1], "._")
		if entry.IsDir() && (hidden || slices.Contains([]string{"internal", "testdata", "vendor"}, entry.Name())) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", path), nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		if file.Name.Name != "main" {
			pkg := filepath.Dir(path)
			packages[pkg] = append(packages[pkg], exportedNames(file)...)
		}
		return nil
	})
	g.Expect(err).NotTo(HaveOccurred())
	return packages
}

// exportedNames returns the exported constants, variables, functions and types, and those types' fields and methods.
func exportedNames(file *ast.File) []string {
	var names []string
	add := func(identifiers ...*ast.Ident) {
		for _, identifier := range identifiers {
			if identifier.IsExported() {
				names = append(names, identifier.Name)
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*")) {
				add(node.Name)
			}
			return false
		case *ast.ValueSpec:
			add(node.Names...)
			return false
		case *ast.TypeSpec:
			add(node.Name)
			return node.Name.IsExported()
		case *ast.Field:
			add(node.Names...)
		}
		return true
	})
	return names
}

package e2e

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	kinds "github.com/janitor/janitor/internal/leftovers"
)

const module = "github.com/janitor/janitor/"

// layers lists the packages from the top down. One may import only those of
// later rows, and those below its own directory or beside it there.
var layers = [][]string{
	{"cmd/janitor", "packaging/dist"},
	{"internal/cli"},
	{"internal/doctor", "internal/setup"},
	{"internal/schedule/daemon", "internal/schedule/service"},
	{"reaper", "audit", "markers"},
	{"internal/scripts", "internal/run/pull", "internal/agents/hook", "internal/wait/cursorwait"},
	{"internal/sweep", "internal/overview", "internal/picker", "internal/notice"},
	{"internal/growth"},
	{"internal/leftovers", "internal/plan"},
	{"internal/scope"},
	{"internal/sys/proc/mactest", "internal/sys/tmuxctl/tmuxtest"},
	{"internal/run/adopt"},
	{"internal/run/alive", "internal/kind/remove", "internal/schedule/job"},
	{"internal/kind/inuse", "internal/kind/keep"},
	{"internal/kind", "cursor"},
	{"internal/sight", "internal/owner"},
	{"internal/run/lease", "internal/store", "internal/config", "internal/discover", "internal/testenv"},
	{"internal/agents"},
	{"report", "internal/wait/cursorfile"},
	{"internal/sys"},
	{"internal/base"},
}

// layerOf returns the row and the entry that match a package most closely.
func layerOf(pkg string) (row int, entry string) {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if row := slices.IndexFunc(layers, func(l []string) bool { return slices.Contains(l, pkg) }); row >= 0 {
			return row, pkg
		}
	}
	return -1, ""
}

// sources parses the module's files, other than tests, by package.
func sources(t *testing.T) map[string][]*ast.File {
	t.Helper()
	files := map[string][]*ast.File{}
	err := filepath.WalkDir("..", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		pkg := strings.TrimPrefix(filepath.Dir(name), "../")
		files[pkg] = append(files[pkg], file)
		return err
	})
	if err != nil || len(files) < len(layers) {
		t.Fatalf("found %d packages: %v", len(files), err)
	}
	return files
}

func TestImportsPointDown(t *testing.T) {
	for pkg, files := range sources(t) {
		row, entry := layerOf(pkg)
		if row < 0 {
			t.Errorf("%s has no layer", pkg)
			continue
		}
		for _, file := range files {
			for _, spec := range file.Imports {
				imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
				if otherRow, otherEntry := layerOf(imported); ours && otherRow >= 0 && otherRow <= row && otherEntry != entry {
					t.Errorf("%s imports %s, which is not below it", pkg, imported)
				}
			}
		}
	}
}

func TestInternalPackagesHaveDistinctNames(t *testing.T) {
	first := map[string]string{}
	for pkg, files := range sources(t) {
		name := files[0].Name.Name
		if other, taken := first[name]; taken && name != "main" {
			t.Errorf("%s and %s are both named %s", pkg, other, name)
		}
		first[name] = pkg
	}
}

func TestThePipelineNamesNoKind(t *testing.T) {
	all, names := sources(t), kinds.All().Names()
	for _, pkg := range []string{"internal/sweep", "internal/plan", "internal/kind", "internal/schedule/daemon", "report"} {
		for _, file := range all[pkg] {
			for node := range ast.Preorder(file) {
				literal, ok := node.(*ast.BasicLit)
				if !ok {
					continue
				}
				// "schedule" is also a trigger of the watcher, and "refs" the start of every ref's name.
				text := strings.Trim(literal.Value, `"`)
				if slices.Contains(names, text) && text != "schedule" && text != "refs" ||
					strings.HasPrefix(text, module+"internal/leftovers/") || strings.HasPrefix(text, module+"internal/run/") {
					t.Errorf("%s has %s", pkg, literal.Value)
				}
			}
		}
	}
}

func TestNoKindImportsAnother(t *testing.T) {
	for pkg, files := range sources(t) {
		name, ofKind := strings.CutPrefix(pkg, "internal/leftovers/")
		name, _, _ = strings.Cut(name, "/")
		for _, file := range files {
			for _, spec := range file.Imports {
				other, isKind := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module+"internal/leftovers/")
				if ofKind && isKind && !strings.HasPrefix(other+"/", name+"/") {
					t.Errorf("%s imports the kind %s", pkg, other)
				}
			}
		}
	}
}

// Only the reports may look a detail up, to print it.
func TestDetailsAreOnlyWritten(t *testing.T) {
	for pkg, files := range sources(t) {
		for _, file := range files {
			written := map[ast.Expr]bool{}
			for node := range ast.Preorder(file) {
				switch n := node.(type) {
				case *ast.AssignStmt:
					for _, left := range n.Lhs {
						written[left] = true
					}
				case *ast.IndexExpr:
					field, _ := n.X.(*ast.SelectorExpr)
					if key, fixed := n.Index.(*ast.BasicLit); fixed && field != nil && field.Sel.Name == "Details" && !written[n] && pkg != "report" {
						t.Errorf("%s reads the detail %s", pkg, key.Value)
					}
				}
			}
		}
	}
}

func TestPublicPackagesExportNoInterfaceAndNoForeignType(t *testing.T) {
	all := sources(t)
	for _, pkg := range []string{"reaper", "audit", "markers", "cursor", "report"} {
		for _, file := range all[pkg] {
			hidden := map[string]bool{}
			for _, spec := range file.Imports {
				name := strings.Trim(spec.Path.Value, `"`)
				first, _, _ := strings.Cut(name, "/")
				hidden[path.Base(name)] = strings.Contains(first, ".") && name != module+"report"
			}
			ast.FileExports(file)
			ast.Inspect(file, func(n ast.Node) bool {
				switch n := n.(type) {
				case *ast.BlockStmt:
					return false
				case *ast.FuncDecl:
					return n.Recv == nil || ast.IsExported(receiver(n.Recv.List[0].Type))
				case *ast.ValueSpec:
					return n.Type != nil
				case *ast.InterfaceType:
					t.Errorf("%s exports an interface", pkg)
				case *ast.SelectorExpr:
					if from, ok := n.X.(*ast.Ident); ok && hidden[from.Name] {
						t.Errorf("%s exports %s.%s", pkg, from.Name, n.Sel.Name)
					}
				}
				return true
			})
		}
	}
}

func receiver(typ ast.Expr) string {
	if pointer, ok := typ.(*ast.StarExpr); ok {
		typ = pointer.X
	}
	if name, ok := typ.(*ast.Ident); ok {
		return name.Name
	}
	return ""
}

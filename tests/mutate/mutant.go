package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// outcome is what became of a mutant.
type outcome string

const (
	killed    outcome = "killed"    // A test failed, or looped until its processor time ran out.
	survived  outcome = "survived"  // Every test that reaches it passed.
	unreached outcome = "unreached" // In no test would it give another value than the original.
	timedOut  outcome = "timed out" // The tests did not finish. A busy machine can cause that, so it is no kill.
	invalid   outcome = "invalid"   // It does not compile.
)

// replacements are what each operator is changed to: gremlins' default mutators, and its invert-logical.
// A negation comes before a boundary, because its toggle goes around the other's.
var replacements = map[token.Token][]token.Token{
	token.ADD: {token.SUB}, token.SUB: {token.ADD}, token.MUL: {token.QUO}, token.QUO: {token.MUL}, token.REM: {token.MUL},
	token.INC: {token.DEC}, token.DEC: {token.INC},
	token.EQL: {token.NEQ}, token.NEQ: {token.EQL},
	token.LSS: {token.GEQ, token.LEQ}, token.LEQ: {token.GTR, token.LSS},
	token.GTR: {token.LEQ, token.GEQ}, token.GEQ: {token.LSS, token.GTR},
	token.LAND: {token.LOR}, token.LOR: {token.LAND},
}

// source is a parsed Go file, with the types of its package.
type source struct {
	path   string
	text   []byte
	syntax *ast.File
	set    *token.FileSet
	pkg    *types.Package
	info   *types.Info
}

func (s *source) offset(at token.Pos) int { return s.set.Position(at).Offset }

// mutant is a source file with one operator replaced. Its operands stay the same, whatever the new one's precedence.
type mutant struct {
	id       int
	file     *source
	offset   int
	from, to token.Token
	// edits put the mutant into the combined program. One with none, such as that of a named constant, is built by itself.
	edits   []edit
	outcome outcome
}

// findMutants returns the mutants of some files and folders. Those of an expression come before those of its operands.
func findMutants(ctx context.Context, targets []string) ([]*mutant, error) {
	var folders []string
	for i, target := range targets {
		targets[i] = filepath.Clean(target)
		if filepath.Ext(target) == ".go" {
			target = filepath.Dir(target)
		}
		folders = append(folders, filepath.Clean(target))
	}
	slices.Sort(folders)
	var mutants []*mutant
	for _, folder := range slices.Compact(folders) {
		files, err := load(ctx, folder)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if slices.Contains(targets, folder) || slices.Contains(targets, file.path) {
				mutants = file.appendMutants(mutants)
			}
		}
	}
	return mutants, nil
}

// load parses a folder's package, without its tests, and works out its types.
func load(ctx context.Context, folder string) ([]*source, error) {
	listing, err := goCommand(ctx, "list", "-export", "-deps", "-f", `{{.ImportPath}}	{{.Export}}	{{join .GoFiles " "}}`, "./"+folder)
	if err != nil {
		return nil, err
	}
	exports := map[string]string{}
	var fields []string
	for line := range strings.Lines(listing) {
		fields = strings.Split(line, "\t")
		exports[fields[0]] = fields[1]
	}
	set := token.NewFileSet()
	pkg := types.NewPackage(fields[0], "") // A package is listed after all that it imports.
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	var files []*source
	var trees []*ast.File
	for name := range strings.FieldsSeq(fields[2]) {
		file := &source{path: filepath.Join(folder, name), set: set, pkg: pkg, info: info}
		if file.text, err = os.ReadFile(file.path); err != nil {
			return nil, err
		}
		if file.syntax, err = parser.ParseFile(set, file.path, file.text, 0); err != nil {
			return nil, err
		}
		files = append(files, file)
		trees = append(trees, file.syntax)
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	config := &types.Config{Importer: importer.ForCompiler(set, "gc", open)}
	return files, types.NewChecker(config, set, pkg, info).Files(trees)
}

// appendMutants adds the file's mutants to a list, and numbers them by their place in it.
func (s *source) appendMutants(mutants []*mutant) []*mutant {
	ast.PreorderStack(s.syntax, nil, func(node ast.Node, parents []ast.Node) bool {
		from, at := operatorOf(node)
		for _, to := range replacements[from] {
			m := &mutant{id: len(mutants) + 1, file: s, offset: s.offset(at), from: from, to: to}
			if s.joinsStrings(node) {
				m.outcome = invalid
			} else {
				m.edits = m.toggle(node, parents)
			}
			mutants = append(mutants, m)
		}
		return true
	})
	return mutants
}

func operatorOf(node ast.Node) (token.Token, token.Pos) {
	switch n := node.(type) {
	case *ast.BinaryExpr:
		return n.Op, n.OpPos
	case *ast.IncDecStmt:
		return n.Tok, n.TokPos
	case *ast.UnaryExpr:
		if n.Op == token.SUB {
			return n.Op, n.OpPos
		}
	}
	return token.ILLEGAL, token.NoPos
}

func (s *source) joinsStrings(node ast.Node) bool {
	sum, ok := node.(*ast.BinaryExpr)
	if !ok {
		return false
	}
	basic, ok := s.info.TypeOf(sum).Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

// inSourceOrder compares mutants by their place.
func inSourceOrder(a, b *mutant) int {
	return cmp.Or(cmp.Compare(a.file.path, b.file.path), cmp.Compare(a.offset, b.offset), cmp.Compare(a.id, b.id))
}

func (m *mutant) folder() string { return filepath.Dir(m.file.path) }

func (m *mutant) position() string {
	return fmt.Sprintf("%s:%d", m.file.path, 1+bytes.Count(m.file.text[:m.offset], []byte("\n")))
}

// end is the offset just after the operator.
func (m *mutant) end() int { return m.offset + len(m.from.String()) }

// splice returns the source from start to end, with other text in the operator's place.
func (m *mutant) splice(start, end int, text string) string {
	return string(m.file.text[start:m.offset]) + text + string(m.file.text[m.end():end])
}

// mutated returns the source from start to end, with the new operator.
func (m *mutant) mutated(start, end int) string { return m.splice(start, end, " "+m.to.String()+" ") }

// key is the mutant's line with the change marked. It stays the same when the line moves.
func (m *mutant) key() string {
	start := bytes.LastIndexByte(m.file.text[:m.offset], '\n') + 1
	rest, _, _ := bytes.Cut(m.file.text[m.offset:], []byte("\n"))
	line := m.splice(start, m.offset+len(rest), fmt.Sprintf("«%s to %s»", m.from, m.to))
	line, _, _ = strings.Cut(line, " // ")
	return strings.Join(strings.Fields(line), " ")
}

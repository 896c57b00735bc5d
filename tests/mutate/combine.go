package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// toggleImport follows the package clause of each file in the combined program. No source uses the name that it gives.
const toggleImport = `; import _toggle "github.com/paidonce/paidonce/tests/mutate/toggle"`

// edit replaces the source from start to end.
type edit struct {
	start, end int
	text       string
}

// change is an operator and its replacement.
type change struct{ from, to token.Token }

// toggles are the functions of the package toggle that take an operator's two operands.
var toggles = map[change]string{
	{token.ADD, token.SUB}: "Add", {token.SUB, token.ADD}: "Subtract",
	{token.INC, token.DEC}: "Add", {token.DEC, token.INC}: "Subtract",
	{token.MUL, token.QUO}: "Multiply", {token.QUO, token.MUL}: "Divide", {token.REM, token.MUL}: "Remainder",
	{token.LSS, token.LEQ}: "Less", {token.LEQ, token.LSS}: "AtMost",
	{token.GTR, token.GEQ}: "Greater", {token.GEQ, token.GTR}: "AtLeast",
}

// toggle returns the edits that turn the mutant's expression into a call of the package toggle, or none if it cannot be one.
func (m *mutant) toggle(node ast.Node, parents []ast.Node) []edit {
	if m.file.isConstant(node) {
		return m.toggleConstant(node, parents)
	}
	name := toggles[change{m.from, m.to}]
	switch n := node.(type) {
	case *ast.UnaryExpr:
		return m.rewrite(node, m.call("Negate"), "", ")")
	case *ast.IncDecStmt:
		operand := string(m.file.text[m.file.offset(n.X.Pos()):m.offset])
		if strings.ContainsAny(operand, "(+-*/%") { // The operand is written twice, so it must be plain.
			return nil
		}
		return m.rewrite(node, operand+" = "+m.call(name), ", 1", ")")
	}
	flip := m.call("Flip")
	switch {
	case name != "":
		return m.rewrite(node, m.call(name), ",", ")")
	case m.from == token.LAND || m.from == token.LOR: // By De Morgan's laws, three negations turn each into the other.
		return m.rewrite(node, flip+flip, ") "+m.from.String()+" "+flip, "))")
	}
	return m.wrap(node, flip, ")")
}

// toggleConstant picks between two values of the whole constant expression that the operator is part of.
func (m *mutant) toggleConstant(node ast.Node, parents []ast.Node) []edit {
	if slices.ContainsFunc(parents, needsConstants) {
		return nil
	}
	file := m.file
	var whole ast.Expr
	for _, outer := range slices.Backward(append(slices.Clone(parents), node)) {
		if !file.isConstant(outer) {
			break
		}
		whole, _ = outer.(ast.Expr)
	}
	typeName := types.TypeString(types.Default(file.info.TypeOf(whole)), func(p *types.Package) string {
		if p == file.pkg {
			return ""
		}
		return p.Name()
	})
	mutated := typeName + "(" + m.mutated(file.offset(whole.Pos()), file.offset(whole.End())) + ")"
	if _, err := types.Eval(file.set, file.pkg, whole.Pos(), mutated); err != nil {
		return nil
	}
	return m.wrap(whole, m.call("Pick")+mutated+", ", ")")
}

func (s *source) isConstant(node ast.Node) bool {
	expression, ok := node.(ast.Expr)
	return ok && s.info.Types[expression].Value != nil
}

// needsConstants reports whether the language allows no call inside a node.
func needsConstants(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.GenDecl:
		return n.Tok == token.CONST
	case *ast.ArrayType:
		return true
	}
	return false
}

// call is the start of a call of the package toggle, up to the operands.
func (m *mutant) call(name string) string { return fmt.Sprintf("_toggle.%s(%d, ", name, m.id) }

// wrap puts text before and after a node.
func (m *mutant) wrap(node ast.Node, before, after string) []edit {
	start, end := m.file.offset(node.Pos()), m.file.offset(node.End())
	return []edit{{start, start, before}, {end, end, after}}
}

// rewrite wraps a node, and replaces the mutant's operator in it.
func (m *mutant) rewrite(node ast.Node, before, operator, after string) []edit {
	return append(m.wrap(node, before, after), edit{m.offset, m.end(), operator})
}

// combine puts every mutant that has edits into one program.
func combine(mutants []*mutant) overlay {
	byFile := map[*source][]edit{}
	for _, m := range mutants {
		if m.edits != nil {
			byFile[m.file] = append(byFile[m.file], m.edits...)
		}
	}
	files := overlay{}
	for file, edits := range byFile {
		clauseEnd := file.offset(file.syntax.Name.End())
		edits = append(edits, edit{clauseEnd, clauseEnd, toggleImport})
		// The sort is stable, so of the calls that start at one place, the outer expression's stays first.
		slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
		var text strings.Builder
		copied := 0
		for _, e := range edits {
			text.Write(file.text[copied:e.start])
			text.WriteString(e.text)
			copied = e.end
		}
		text.Write(file.text[copied:])
		files[file.path] = text.String()
	}
	return files
}

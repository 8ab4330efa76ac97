package shelltext

import (
	"mvdan.cc/sh/v3/syntax"
)

// In arithmetic, bash evaluates a variable's value as an expression, and runs the
// command in one such as "a[$(command)]". So each operand must be a number.

const arithmeticReason = "in arithmetic, bash runs commands that it finds in a value; put the number in a variable first, and use that"

func (r *reader) readArithmetic(expressions ...syntax.ArithmExpr) {
	for _, expression := range expressions {
		switch e := expression.(type) {
		case nil:
		case *syntax.ParenArithm:
			r.readArithmetic(e.X)
		case *syntax.UnaryArithm:
			if e.Op == syntax.Inc || e.Op == syntax.Dec {
				r.readTarget(e.X, true)
			} else {
				r.readArithmetic(e.X)
			}
		case *syntax.BinaryArithm:
			if isAssignment(e.Op) {
				r.readTarget(e.X, e.Op != syntax.Assgn)
			} else {
				r.readArithmetic(e.X)
			}
			r.readArithmetic(e.Y)
		case *syntax.Word:
			r.readOperand(e)
		default:
			r.refuse(e, arithmeticReason)
		}
	}
}

func isAssignment(op syntax.BinAritOperator) bool {
	switch op {
	case syntax.Assgn, syntax.AddAssgn, syntax.SubAssgn, syntax.MulAssgn, syntax.QuoAssgn, syntax.RemAssgn,
		syntax.AndAssgn, syntax.OrAssgn, syntax.XorAssgn, syntax.ShlAssgn, syntax.ShrAssgn:
		return true
	}
	return false
}

// readTarget reads the variable that an operator sets, and may have read before.
func (r *reader) readTarget(target syntax.ArithmExpr, reads bool) {
	word, ok := target.(*syntax.Word)
	if !ok || !syntax.ValidName(word.Lit()) {
		r.refuse(target, "only a plain variable can be set in arithmetic; write NAME=$((...))")
		return
	}
	v := r.assign(word, word.Lit(), number)
	r.later = append(r.later, func() {
		if reads && v.kind != number {
			r.refuse(word, "in arithmetic, bash runs commands that it finds in a value; write NAME=$((NAME + 1))")
		}
	})
}

func (r *reader) readOperand(word *syntax.Word) {
	if value, ok := fixed(word); ok && integer().MatchString(value) || isNumber(word.Parts) {
		return
	}
	name, reference := r.variableIn(word)
	if name == "" {
		r.refuse(word, arithmeticReason)
		return
	}
	r.later = append(r.later, func() {
		switch kind := r.variable(name).kind; {
		case kind == words, kind != number && reference == "":
			r.refuse(word, arithmeticReason)
		case kind != number:
			// Whatever is no digit becomes a syntax error, when the time comes.
			r.rewrite(word, "${"+reference+"//[!0123456789-]/@}")
		}
	})
}

// variableIn returns the variable whose value an operand is. The reference is
// empty unless that value can be filtered in its place.
func (r *reader) variableIn(word *syntax.Word) (name, reference string) {
	if syntax.ValidName(word.Lit()) {
		return word.Lit(), word.Lit()
	}
	parts := word.Parts
	if quoted, ok := parts[0].(*syntax.DblQuoted); ok && len(parts) == 1 {
		parts = quoted.Parts
	}
	if len(parts) != 1 {
		return "", ""
	}
	p, ok := parts[0].(*syntax.ParamExp)
	switch {
	case !ok || p.Param == nil || p.Excl || p.Repl != nil || p.Slice != nil:
		return "", ""
	case p.Exp != nil && (p.Exp.Op != syntax.DefaultUnsetOrNull || kindOf(p.Exp.Word) != number):
		return "", ""
	case p.Exp != nil || p.Index != nil:
		return p.Param.Value, ""
	}
	return p.Param.Value, p.Param.Value
}

package mapping

import (
	"errors"
	"fmt"

	"github.com/itchyny/gojq"
)

const (
	// maxFactor is how many times over a caller's expression may, at worst, process its input.
	maxFactor = 10_000
	// escapeGrowth is the most that writing a value as JSON adds: one byte can become \u0000.
	escapeGrowth = 6
	// numberSize covers any computed number, true, false or a type's name.
	numberSize = 3 * nodeSize
)

// cost bounds a part of a program. The subset has no variables, loops or products of streams, so every
// bound is linear in the size of the input.
type cost struct {
	size bound // of all its results together
	work bound // of everything that it computes, results included
	many bool  // it may give several results
}

func fixed(size float64) cost { return scaled(0, size) }

func scaled(factor, extra float64) cost {
	size := bound{factor, extra}
	return cost{size: size, work: size}
}

// beside is the cost of computing both c and other from one input, and keeping both results.
func (c cost) beside(other cost) cost {
	return cost{c.size.plus(other.size), c.work.plus(other.work), c.many || other.many}
}

// or is the cost of computing one of c and other.
func (c cost) or(other cost) cost {
	larger := func(a, b bound) bound { return bound{max(a.factor, b.factor), max(a.fixed, b.fixed)} }
	return cost{larger(c.size, other.size), larger(c.work, other.work), c.many || other.many}
}

// into is the cost of c | next.
func (c cost) into(next cost) cost {
	if c.many {
		next.size, next.work = next.size.forEach(), next.work.forEach()
	}
	return cost{next.size.after(c.size), c.work.plus(next.work.after(c.size)), c.many || next.many}
}

// discarded is the cost of c when its result is only looked at.
func (c cost) discarded() cost { return cost{work: c.work} }

// collected is the cost of [c].
func (c cost) collected() cost {
	c.many = false
	return c.beside(fixed(nodeSize))
}

// measure returns the bound on a query's work, or why the query is outside the callers' subset.
func measure(query *gojq.Query) (bound, error) {
	var m meter
	work := m.single(query).work
	if m.err == nil && !(work.factor <= maxFactor && work.fixed <= maxSpent) { // written so that NaN fails too
		m.err = errors.New("the value could grow too large; split it into simpler mappings")
	}
	return work, m.err
}

// meter walks a query and keeps the first reason to refuse it.
type meter struct{ err error }

func (m *meter) refuse(what string) cost {
	if m.err == nil {
		m.err = fmt.Errorf("%s is allowed only in the operator's provider files, because its time and memory have no bound", what)
	}
	return cost{}
}

func (m *meter) single(query *gojq.Query) cost {
	c := m.query(query)
	if c.many {
		return m.refuse("an expression with several results outside [ ]")
	}
	return c
}

func (m *meter) query(q *gojq.Query) cost {
	switch {
	case q == nil:
		return scaled(1, 0)
	case len(q.FuncDefs) > 0 || len(q.Imports) > 0:
		return m.refuse("def")
	case len(q.Patterns) > 0:
		return m.refuse("a variable")
	case q.Term != nil:
		return m.suffixed(q.Term)
	case q.Op == gojq.OpPipe:
		return m.query(q.Left).into(m.query(q.Right))
	case q.Op == gojq.OpComma:
		return m.query(q.Left).beside(m.query(q.Right)).beside(cost{many: true})
	}
	return m.operator(q)
}

func (m *meter) operator(q *gojq.Query) cost {
	left, right := m.single(q.Left), m.single(q.Right)
	switch q.Op {
	case gojq.OpAlt:
		return cost{size: left.or(right).size, work: left.beside(right).work}
	case gojq.OpEq, gojq.OpNe, gojq.OpLt, gojq.OpLe, gojq.OpGt, gojq.OpGe, gojq.OpAnd, gojq.OpOr:
		return left.beside(right).into(fixed(numberSize))
	case gojq.OpAdd:
	case gojq.OpSub, gojq.OpDiv, gojq.OpMod, gojq.OpMul:
		// On strings and lists these repeat, split and search.
		if !isNumber(q.Right) || q.Op == gojq.OpMul && !isNumber(q.Left) {
			return m.refuse(fmt.Sprintf("%s on what may not be a number (add tonumber)", q.Op))
		}
	default:
		return m.refuse(fmt.Sprintf("the operator %s", q.Op))
	}
	return left.beside(right).into(scaled(1, 0))
}

func isNumber(q *gojq.Query) bool {
	switch term := q.Term; {
	case term == nil:
		return q.Op == gojq.OpPipe && isNumber(q.Right) || q.Op == gojq.OpMul
	case len(term.SuffixList) > 0:
		return false
	case term.Type == gojq.TermTypeQuery:
		return isNumber(term.Query)
	case term.Type == gojq.TermTypeFunc:
		return term.Func.Name == "tonumber" || term.Func.Name == "length"
	default:
		return term.Type == gojq.TermTypeNumber || term.Type == gojq.TermTypeUnary
	}
}

func (m *meter) suffixed(term *gojq.Term) cost {
	c := m.term(term)
	for _, suffix := range term.SuffixList {
		switch {
		case suffix.Iter:
			c.work, c.many = c.work.plus(c.size), true
		case suffix.Index != nil:
			keys := m.index(suffix.Index)
			if c.many && keys.work.factor > 0 {
				return m.refuse("a computed index after []")
			}
			c.work = c.work.plus(keys.work)
			if c.many || suffix.Index.IsSlice {
				c.work = c.work.plus(c.size)
			}
		}
	}
	return c
}

// index is the cost of working out which key or slice to take.
func (m *meter) index(index *gojq.Index) cost {
	c := fixed(nodeSize)
	if index.Str != nil {
		c = c.beside(m.text(index.Str, scaled(escapeGrowth, 0)))
	}
	for _, limit := range []*gojq.Query{index.Start, index.End} {
		if limit != nil {
			c = c.beside(m.single(limit))
		}
	}
	return c.discarded()
}

func (m *meter) term(term *gojq.Term) cost {
	switch term.Type {
	case gojq.TermTypeIdentity:
		return scaled(1, 0)
	case gojq.TermTypeIndex:
		return scaled(1, 0).beside(m.index(term.Index))
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return fixed(numberSize + float64(len(term.Number)))
	case gojq.TermTypeString:
		return m.text(term.Str, scaled(escapeGrowth, 0))
	case gojq.TermTypeFormat:
		return m.format(term)
	case gojq.TermTypeUnary:
		return m.single(&gojq.Query{Term: term.Unary.Term})
	case gojq.TermTypeQuery:
		return m.query(term.Query)
	case gojq.TermTypeArray:
		return m.query(term.Array.Query).collected()
	case gojq.TermTypeObject:
		return m.object(term.Object)
	case gojq.TermTypeIf:
		return m.conditional(term.If)
	case gojq.TermTypeTry:
		return m.try(term.Try)
	case gojq.TermTypeFunc:
		return m.builtin(term.Func)
	}
	return m.refuse("recursion or a loop")
}

// text is the cost of a string whose interpolated parts each go through convert.
func (m *meter) text(text *gojq.String, convert cost) cost {
	c := fixed(nodeSize + float64(len(text.Str)))
	for _, part := range text.Queries {
		if literal, ok := literalText(part); ok {
			c = c.beside(fixed(float64(len(literal))))
		} else {
			c = c.beside(m.single(part).into(convert))
		}
		c.work = c.work.plus(c.size) // each part is appended to a copy of those before it
	}
	return c
}

func (m *meter) format(term *gojq.Term) cost {
	var convert cost
	switch term.Format {
	case "@text", "@json", "@base64d":
		convert = scaled(escapeGrowth, 0)
	case "@uri", "@base64":
		convert = scaled(3*escapeGrowth, 0)
	default:
		return m.refuse(term.Format)
	}
	if term.Str == nil {
		return convert
	}
	return m.text(term.Str, convert)
}

func (m *meter) object(object *gojq.Object) cost {
	c := fixed(nodeSize)
	for _, pair := range object.KeyVals {
		key := fixed(nodeSize + float64(len(pair.Key)))
		switch {
		case pair.KeyString != nil:
			key = m.text(pair.KeyString, scaled(escapeGrowth, 0))
		case pair.KeyQuery != nil:
			key = m.single(pair.KeyQuery)
		}
		c = c.beside(key).beside(m.single(pair.Val))
	}
	return c
}

func (m *meter) conditional(branches *gojq.If) cost {
	conditions, result := m.single(branches.Cond), m.query(branches.Then).or(m.query(branches.Else))
	for _, branch := range branches.Elif {
		conditions, result = conditions.beside(m.single(branch.Cond)), result.or(m.query(branch.Then))
	}
	return result.beside(conditions.discarded())
}

func (m *meter) try(try *gojq.Try) cost {
	body := m.query(try.Body)
	if try.Catch == nil {
		return body
	}
	// The handler's input is an error's text, of which nothing is known.
	handler := m.single(try.Catch)
	if handler.work.factor > 0 {
		return m.refuse("catch with anything but a fixed value")
	}
	return body.beside(handler)
}

package template

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/python"
)

// dictKey matches a quoted key in a dict display or an assignment.
var dictKey = document.LazyPattern(`['"]([\w./-]+)['"](?:\s*:|\] = )`)

// renderer runs one expansion's templates, in a worker that it takes when the first is due.
type renderer struct {
	pool           *python.Pool
	trustTemplates bool
	env            Env
	files          map[string]string // by import name
	checker        *checker
	meter          *meter

	worker   *python.Worker
	keyLines map[string]map[string]int // by Python template
	streams  []Stream                  // that were drawn from
	ownKey   string                    // stands in for Env.Key
}

// render runs an instance's template. The result is nil if that failed; a mistake of the user's is noted.
func (r *renderer) render(ctx context.Context, in *instance) (*document.Node, error) {
	if r.worker == nil {
		worker, err := r.pool.Acquire(ctx, r.env.Project, r.files)
		if err != nil {
			return nil, err
		}
		r.worker = worker
	}
	if isPython(in.template) && !r.worker.Confined() && !r.trustTemplates {
		r.checker.problems.Addf(in.entry.Get("type").Position,
			"this system cannot confine Python templates such as %s; run the server on Linux, or start it with --trust-templates", in.template)
		return nil, nil
	}
	reply, err := r.worker.Render(r.requestFor(in, in.given))
	if err != nil {
		return nil, in.failure(err)
	}
	if err := r.meter.expect(ctx, reply.Result()); err != nil {
		return nil, err
	}
	body, problems := r.readReply(in.template, reply)
	for _, problem := range problems {
		problem.Message = fmt.Sprintf("%s (%s)", plainReferences(problem.Message), in.describe())
		r.checker.problems.Add(problem)
	}
	if body != nil {
		r.noteDraws(in, reply)
		r.warnOfUndefined(in, body, reply.Undefined)
	}
	return body, nil
}

func (r *renderer) requestFor(in *instance, properties *document.Node) python.Request {
	return python.Request{
		Template: in.template, Resource: withoutProperties(in.entry), Properties: properties, Env: r.envOf(in),
		Key: r.keyOf(in.stream), ModuleKey: r.keyOf(moduleStream),
	}
}

// stopped says why the expansion must end now, or nil.
func (r *renderer) stopped(ctx context.Context) error {
	if r.worker != nil {
		return r.worker.Stopped()
	}
	return context.Cause(ctx)
}

// failure adds, to an error that ends the expansion, the template that was running.
func (in *instance) failure(err error) error {
	if problems, users := errors.AsType[document.Problems](err); users {
		return document.ProblemAt(document.Position{File: in.template}, "%v (%s)", problems, in.describe())
	}
	return fmt.Errorf("%s: %w (%s)", in.template, err, in.describe())
}

func (in *instance) describe() string {
	return fmt.Sprintf("expanding %q at %s", plainReferences(in.name), in.entry.Position)
}

func (r *renderer) releaseWorker() {
	if r.worker != nil {
		r.worker.Release()
		r.worker = nil
	}
}

func withoutProperties(entry *document.Node) *document.Node {
	var rest []document.Entry
	for _, field := range entry.Entries {
		if field.Key != "properties" {
			rest = append(rest, field)
		}
	}
	return document.NewMap(entry.Position, rest)
}

func (r *renderer) envOf(in *instance) map[string]string {
	name, _ := in.entry.Get("name").Text()
	return map[string]string{
		"project":        r.env.Project,
		"project_number": r.env.ProjectNumber,
		"deployment":     r.env.Deployment,
		"username":       r.env.Username,
		"current_time":   strconv.FormatInt(r.env.Time, 10),
		"name":           name,
		"type":           in.template,
	}
}

func (r *renderer) readReply(template string, reply python.Reply) (*document.Node, document.Problems) {
	if reply.Problem != nil {
		return nil, document.Problems{*reply.Problem}
	}
	body, problems := document.ParseText(reply.Result(), func(line, _ int) document.Position {
		if line = min(line, len(reply.Lines)); line <= 0 {
			return document.Position{File: template, Line: reply.Line}
		}
		return document.Position{File: cmp.Or(reply.Files[line], template), Line: int(reply.Lines[line-1])}
	})
	if problems != nil {
		return nil, problems
	}
	r.checker.checkRepeats(body)
	if isPython(template) {
		body = placeKeys(body, r.keyLinesOf(template), reply.Line)
	}
	return body, nil
}

// keyLinesOf finds the keys that a Python template spells out on one line only. Its result has no lines of its own.
func (r *renderer) keyLinesOf(template string) map[string]int {
	if lines, known := r.keyLines[template]; known {
		return lines
	}
	lines, number := map[string]int{}, 0
	for line := range strings.Lines(r.files[template]) {
		number++
		for _, match := range dictKey().FindAllStringSubmatch(line, -1) {
			if earlier, seen := lines[match[1]]; seen && earlier != number {
				lines[match[1]] = 0
			} else {
				lines[match[1]] = number
			}
		}
	}
	r.keyLines[template] = lines
	return lines
}

// placeKeys puts n on a line, and each value within it on its key's line where that is known.
func placeKeys(n *document.Node, keyLines map[string]int, line int) *document.Node {
	at := document.Position{File: n.File, Line: line}
	switch n.Shape {
	case document.List:
		items := make([]*document.Node, len(n.Items))
		for i, item := range n.Items {
			items[i] = placeKeys(item, keyLines, line)
		}
		return document.NewList(at, items)
	case document.Map:
		entries := make([]document.Entry, len(n.Entries))
		for i, entry := range n.Entries {
			entries[i] = document.Entry{Key: entry.Key, Value: placeKeys(entry.Value, keyLines, cmp.Or(keyLines[entry.Key], line))}
		}
		return document.NewMap(at, entries)
	default:
		return n.At(at)
	}
}

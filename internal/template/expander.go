package template

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/python"
)

// Options configures an Expander.
type Options struct {
	// TrustTemplates lets Python templates run on a system that cannot confine them.
	TrustTemplates bool
	// KeepWarm starts Python in the background now, so that the first expansion does not wait for it.
	KeepWarm bool
}

// Expander expands configs. It is safe for concurrent use, and needs Python only for configs that use templates.
type Expander struct {
	trustTemplates bool
	pool           *python.Pool
	schemas        schemaCache
}

// NewExpander returns an Expander, to be closed after use.
func NewExpander(opts Options) *Expander {
	e := &Expander{trustTemplates: opts.TrustTemplates, pool: python.NewPool(python.DefaultLimits())}
	if opts.KeepWarm {
		go e.pool.WarmUp()
	}
	return e
}

// Close ends the Expander's processes.
func (e *Expander) Close() { e.pool.Close() }

// Expand flattens a config. The user's mistakes come back together as document.Problems; an expansion that was
// stopped gives one of package python's errors. If the only mistakes are repeated names, the manifest comes
// with them, so that its resources can be checked too.
func (e *Expander) Expand(ctx context.Context, source Source, env Env) (*Manifest, error) {
	var memory meter
	if err := memory.start(ctx, source); err != nil {
		return nil, err
	}
	config, files, problems := source.read()
	if problems != nil {
		return nil, problems
	}
	x := &expansion{
		expander: e, meter: memory, env: env, files: files, scopes: map[string]bool{},
		schemas: map[string]*document.Schema{}, outputs: map[string]*outputSet{}, keyLines: map[string]map[string]int{},
	}
	defer x.releaseWorker()
	root := &instance{scope: rootScope}
	x.checkRepeats(config)
	x.checkImports(config)
	x.checkHeader(config)
	err := x.expandBody(ctx, root, config, 0)
	if err == nil && x.problems.list == nil {
		x.warnOfUnread(ctx, root)
	}
	x.releaseWorker()
	if err != nil {
		return nil, err
	}
	manifest := x.manifest(root)
	if err := x.meter.payFor(ctx, x.meter.parsed+x.substitutedSize); err != nil {
		return nil, err
	}
	manifest.memory = x.meter.taken
	switch {
	case x.problems.list == nil:
		return manifest, nil
	case slices.Equal(x.problems.list, x.repeats.list):
		manifest.Repeats = x.repeats.list
		return manifest, x.problems.list
	}
	return nil, x.problems.list
}

// MayRead reports whether a template might read a key of env. It is false only when none can.
func (s Source) MayRead(envKey string) bool {
	usesTemplates, mentioned := false, false
	for _, file := range s.Imports {
		usesTemplates = usesTemplates || isTemplate(file.Name)
		mentioned = mentioned || strings.Contains(file.Content, envKey) || usesWholeEnv(file)
	}
	return usesTemplates && mentioned
}

// usesWholeEnv reports whether a file has the word env other than to read one key by its literal name.
func usesWholeEnv(file Import) bool {
	if strings.HasSuffix(file.Name, schemaSuffix) {
		return false
	}
	for _, match := range envUse().FindAllStringSubmatch(file.Content, -1) {
		if match[1] == "" {
			return true
		}
	}
	return false
}

// read parses the config and decodes the imports. Over REST, both may still have a byte-order mark and CRLF.
func (s Source) read() (config *document.Node, files map[string]string, problems document.Problems) {
	name := s.ConfigName
	if name == "" {
		name = "config"
	}
	size := len(s.Config)
	for _, file := range s.Imports {
		size += len(file.Name) + len(file.Content)
	}
	if size > MaxSourceSize {
		return nil, nil, sourceTooLarge(name)
	}
	config, problems = document.Parse(name, []byte(s.Config))
	files = make(map[string]string, len(s.Imports))
	for _, file := range s.Imports {
		text, unreadable := document.DecodeText(file.Name, []byte(file.Content))
		problems = append(problems, unreadable...)
		if earlier, repeated := files[file.Name]; repeated && earlier != text {
			problems = append(problems, document.ProblemAt(document.Position{File: name}, "two different files are imported as %q", file.Name)...)
		}
		files[file.Name] = text
	}
	return config, files, problems
}

func sourceTooLarge(file string) document.Problems {
	return document.ProblemAt(document.Position{File: file}, "the config and its imports are larger than the limit of %d MB", MaxSourceSize>>20)
}

// problemList gathers problems up to a limit, each once.
type problemList struct {
	list document.Problems
	seen map[document.Problem]bool
}

func (l *problemList) add(problems ...document.Problem) {
	if l.seen == nil {
		l.seen = map[document.Problem]bool{}
	}
	for _, problem := range problems {
		if l.seen[problem] || l.full() {
			continue
		}
		l.seen[problem] = true
		if l.list = append(l.list, problem); len(l.list) == maxProblems {
			l.list = append(l.list, document.Problem{Message: fmt.Sprintf("only the first %d are shown", maxProblems)})
		}
	}
}

func (l *problemList) addf(at document.Position, format string, args ...any) {
	l.add(document.ProblemAt(at, format, args...)...)
}

func (l *problemList) full() bool { return len(l.list) > maxProblems }

package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/address"
)

// policyFile is one of the operator's files as it is written.
type policyFile struct {
	Rules   []ruleEntry   `json:"rules"`
	Waivers []waiverEntry `json:"waivers"`
}

type ruleEntry struct {
	Name     string   `json:"name"`
	Projects []string `json:"projects"`
	Match    string   `json:"match"`
	Require  string   `json:"require"`
	Message  string   `json:"message"`
	Enforce  string   `json:"enforce"`
}

type waiverEntry struct {
	Rule     string `json:"rule"`
	Resource string `json:"resource"`
	Until    string `json:"until"`
	Reason   string `json:"reason"`
}

// Load compiles the YAML and JSON files in a folder and below it. Their mistakes come back together, as
// document.Problems. With no folder it returns a nil Set.
func Load(ctx context.Context, folder string, catalog *provider.Catalog) (*Set, error) {
	if folder == "" {
		return nil, nil
	}
	files, err := filesIn(folder)
	if err != nil {
		return nil, fmt.Errorf("read the policy folder %s: %w", folder, err)
	}
	compiler, err := newCompiler()
	if err != nil {
		return nil, err
	}
	l := loader{
		set:     &Set{byAPI: map[string][]*rule{}, waivers: map[string][]waiver{}},
		catalog: catalog, compiler: compiler, names: map[string]bool{},
	}
	for _, file := range files {
		if err := l.addFile(ctx, file); err != nil {
			return nil, err
		}
	}
	l.checkWaivedRules()
	if l.problems != nil {
		return nil, l.problems
	}
	return l.set, nil
}

// filesIn passes over hidden names, under which mounted volumes keep a second copy of each file.
func filesIn(folder string) (files []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(path.Base(name), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))):
			files = append(files, filepath.Join(folder, name))
		}
		return nil
	})
	if err == nil && files == nil {
		return nil, errors.New("it has no .yaml, .yml or .json file")
	}
	return files, err
}

// loader builds a Set, and collects every mistake in the files.
type loader struct {
	set      *Set
	catalog  *provider.Catalog
	compiler *compiler
	names    map[string]bool
	waived   []waivedRule
	problems document.Problems
}

// place is one entry of a file.
type place struct {
	root *document.Node
	path document.Path
}

type waivedRule struct {
	name string
	at   place
}

func (l *loader) report(at place, key, format string, args ...any) {
	field := at.path.Field(key)
	l.problems = append(l.problems, document.Problem{Position: at.root.Locate(field), Path: field.String(), Message: fmt.Sprintf(format, args...)})
}

func (l *loader) addFile(ctx context.Context, name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	var file policyFile
	root, problems := document.ParseStrict(name, data)
	if problems == nil {
		if err := root.Decode(&file); err != nil && !errors.As(err, &problems) {
			return err
		}
	}
	if problems == nil && file.Rules == nil && file.Waivers == nil {
		problems = document.ProblemAt(root.Position, `the file has neither rules nor waivers; write "rules: []" if that is meant`)
	}
	l.problems = append(l.problems, problems...)
	for i, entry := range file.Rules {
		l.addRule(ctx, place{root, document.Path{}.Field("rules").Item(i)}, entry)
	}
	for i, entry := range file.Waivers {
		l.addWaiver(place{root, document.Path{}.Field("waivers").Item(i)}, entry)
	}
	return nil
}

func (l *loader) addRule(ctx context.Context, at place, entry ruleEntry) {
	l.names[entry.Name] = true
	l.checkSettings(at, entry)
	if !l.require(at, "name", entry.Name) || !l.require(at, "match", entry.Match) || !l.require(at, "require", entry.Require) {
		return
	}
	t, err := l.matchedType(ctx, entry.Match)
	if err != nil {
		l.report(at, "match", "%v", err)
		return
	}
	r := &rule{name: entry.Name, projects: entry.Projects, warns: entry.Enforce == "warn"}
	r.message = strings.TrimSpace(cmp.Or(entry.Message, "It requires "+entry.Require))
	if r.condition, err = l.compiler.compile(entry.Require, t); err != nil {
		l.report(at, "require", "%v", err)
		return
	}
	if t == nil {
		l.set.onGrants = append(l.set.onGrants, r)
		return
	}
	r.typeName, r.family = t.Name(), t.Family()
	l.set.onTypes = append(l.set.onTypes, r)
	l.set.byAPI[r.family.API] = append(l.set.byAPI[r.family.API], r)
}

func (l *loader) checkSettings(at place, entry ruleEntry) {
	if !slices.Contains([]string{"", "deny", "warn"}, entry.Enforce) {
		l.report(at, "enforce", "must be deny or warn")
	}
	if entry.Projects != nil && len(entry.Projects) == 0 {
		l.report(at, "projects", "must list some projects; leave it out for all")
	}
	for _, pattern := range entry.Projects {
		if !projectPattern().MatchString(pattern) || address.IsNumber(pattern) {
			l.report(at, "projects", "%q is not a project id, nor one with * in it", pattern)
		}
	}
}

var projectPattern = document.LazyPattern(`^[a-z0-9*.:-]+$`)

// matchedType returns nil for grants.
func (l *loader) matchedType(ctx context.Context, match string) (*provider.Type, error) {
	if match == "grant" {
		return nil, nil
	}
	if owner, _, qualified := strings.Cut(match, ":"); qualified && !strings.Contains(owner, "/") {
		match = "gcp-types/" + match
	}
	t, err := l.catalog.Resolve(ctx, match)
	switch {
	case err != nil:
		return nil, err
	case onlyGrants(t):
		return nil, errors.New(`this type only grants roles; write "match: grant"`)
	case t.Binding().ReadOnly():
		return nil, errors.New("this method only reads, and rules are for writes")
	}
	return t, nil
}

func (l *loader) addWaiver(at place, entry waiverEntry) {
	l.require(at, "reason", entry.Reason)
	if _, err := path.Match(entry.Resource, ""); err != nil || entry.Resource == "" {
		l.report(at, "resource", "must be a resource's full name, in which * stands for any one part")
	}
	lastDay, err := time.Parse(time.DateOnly, entry.Until)
	if err != nil {
		l.report(at, "until", "must be a date such as 2027-06-30")
	}
	l.waived = append(l.waived, waivedRule{entry.Rule, at})
	l.set.waivers[entry.Rule] = append(l.set.waivers[entry.Rule], waiver{resource: entry.Resource, lastDay: lastDay})
}

// checkWaivedRules runs last, since a waiver and its rule may be in different files.
func (l *loader) checkWaivedRules() {
	for _, waived := range l.waived {
		if !l.names[waived.name] {
			l.report(waived.at, "rule", "no rule is named %q%s", waived.name, document.Suggest(waived.name, slices.Collect(maps.Keys(l.names))))
		}
	}
}

// require reports a key that has no value, and returns whether it has one.
func (l *loader) require(at place, key, value string) bool {
	given := strings.TrimSpace(value) != ""
	if !given {
		l.report(at, key, "is missing")
	}
	return given
}

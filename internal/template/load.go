package template

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
)

// LoadOptions configures Load.
type LoadOptions struct {
	// Properties is gcloud's --properties flag, for a template that is given in place of a config.
	Properties string
}

// Load reads a config, or a .jinja or .py template, with all that it imports, as gcloud does.
// Its error is document.Problems.
func Load(configPath string, opts LoadOptions) (Source, error) {
	l := loader{locations: map[string]string{}}
	var source Source
	if isTemplate(configPath) {
		source = l.loadTemplate(configPath, opts.Properties)
	} else {
		source = l.loadConfig(configPath, opts.Properties)
	}
	header, problems := headerOf(l.config, l.imports)
	l.problems.add(problems...)
	if l.problems.list != nil {
		return Source{}, l.problems.list
	}
	source.Header = header
	source.Imports = l.imports
	source.Locations = slices.Sorted(maps.Values(l.locations))
	return source, nil
}

// loader gathers files. A location is a file path or an http(s) URL.
type loader struct {
	config    *document.Node
	imports   []Import
	locations map[string]string // by import name
	size      int
	problems  problemList
}

func (l *loader) loadConfig(location, properties string) Source {
	if properties != "" {
		l.problems.addf(document.Position{File: location}, "--properties is for a .jinja or .py template, and this is a config")
	}
	text, ok := l.read(location, document.Position{}, true)
	if ok {
		l.config = l.addImportsOf(location, text)
	}
	return Source{ConfigName: path.Base(location), Config: text}
}

func (l *loader) loadTemplate(location, properties string) Source {
	name := path.Base(location)
	l.add(listedImport{name: name}, location)
	var schema *document.Node
	for _, file := range l.imports {
		if file.Name == name+schemaSuffix {
			schema, _ = document.Parse(file.Name, []byte(file.Content)) // add has reported its mistakes.
		}
	}
	config, err := configFor(name, properties, schema.Get("outputs").Keys())
	if err != nil {
		l.problems.addf(document.Position{File: "--properties"}, "%v", err)
	}
	const configName = "(command line)"
	l.config, _ = document.Parse(configName, []byte(config)) // its mistakes are the expansion's to report
	return Source{ConfigName: configName, Config: config}
}

// addImportsOf adds what a config or schema lists, and returns it parsed.
func (l *loader) addImportsOf(location, text string) *document.Node {
	owner, problems := document.Parse(location, []byte(text))
	l.problems.add(problems...)
	imports, problems := listedImports(owner)
	l.problems.add(problems...)
	for _, listed := range imports {
		target := locate(location, listed.path)
		if matches := globMatches(target); matches != nil {
			l.addMatches(listed, filepath.Dir(location), matches)
		} else {
			l.add(listed, target)
		}
	}
	return owner
}

func (l *loader) addMatches(listed listedImport, folder string, matches []string) {
	named := listed.name != listed.path
	if named && len(matches) > 1 {
		l.problems.addf(listed.at, "%s matches %d files, so it cannot have a name", listed.path, len(matches))
		return
	}
	for _, match := range matches {
		if !named {
			listed.name = match
			if relative, err := filepath.Rel(folder, match); err == nil && !filepath.IsAbs(listed.path) {
				listed.name = filepath.ToSlash(relative)
			}
		}
		l.add(listed, match)
	}
}

func (l *loader) add(listed listedImport, location string) {
	if !l.addFile(listed, location, true) || !isTemplate(location) {
		return
	}
	schema := listedImport{name: listed.name + schemaSuffix, at: listed.at}
	if l.addFile(schema, location+schemaSuffix, false) {
		l.addImportsOf(location+schemaSuffix, l.imports[len(l.imports)-1].Content)
	} else if l.locations[schema.name] == location+schemaSuffix {
		// The config listed the schema itself, as plain text, so its imports are still to be followed.
		if text, ok := l.read(location+schemaSuffix, listed.at, true); ok {
			l.addImportsOf(location+schemaSuffix, text)
		}
	}
}

// addFile reports whether it added a file that was not there before.
func (l *loader) addFile(listed listedImport, location string, required bool) bool {
	if !isURL(location) {
		location = filepath.Clean(location)
	}
	if earlier, taken := l.locations[listed.name]; taken {
		if _, err := os.Stat(location); earlier != location && (required || err == nil) {
			l.problems.addf(listed.at, "both %s and %s are imported as %q", earlier, location, listed.name)
		}
		return false
	}
	text, ok := l.read(location, listed.at, required)
	if ok {
		l.locations[listed.name] = location
		l.imports = append(l.imports, Import{Name: listed.name, Content: text})
	}
	return ok
}

func (l *loader) read(location string, at document.Position, required bool) (string, bool) {
	if l.size > MaxSourceSize {
		return "", false
	}
	data, err := readLimited(location, MaxSourceSize+1-l.size)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		if required || !errors.Is(err, fs.ErrNotExist) {
			l.problems.addf(at, "cannot read %s: %v", location, err)
		}
		return "", false
	}
	if l.size += len(data); l.size > MaxSourceSize {
		l.problems.add(sourceTooLarge(location)...)
		return "", false
	}
	text, problems := document.DecodeText(location, data)
	l.problems.add(problems...)
	return text, problems == nil
}

func readLimited(location string, limit int) ([]byte, error) {
	content, err := open(location)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, int64(limit)))
}

// open fetches a URL as gcloud does: from the user's own machine, with no credentials.
func open(location string) (io.ReadCloser, error) {
	if !isURL(location) {
		return os.Open(location)
	}
	response, err := (&http.Client{Timeout: time.Minute}).Get(location)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	response.Body.Close()
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusForbidden { // Buckets hide what they lack.
		return nil, fmt.Errorf("%s: %w", response.Status, fs.ErrNotExist)
	}
	return nil, errors.New(response.Status)
}

func isURL(location string) bool {
	return strings.HasPrefix(location, "https://") || strings.HasPrefix(location, "http://")
}

// locate returns where a path leads from the file that lists it.
func locate(from, listed string) string {
	if isURL(listed) {
		return listed
	}
	if base, err := url.Parse(from); err == nil && isURL(from) {
		return base.ResolveReference(&url.URL{Path: listed}).String()
	}
	if filepath.IsAbs(listed) {
		return listed
	}
	return filepath.Join(filepath.Dir(from), listed)
}

func isGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

// globMatches returns the files that a pattern matches, hidden ones aside. A file of that very name is no pattern.
func globMatches(pattern string) (files []string) {
	if _, err := os.Stat(pattern); err == nil || isURL(pattern) || !isGlob(pattern) {
		return nil
	}
	matches, _ := filepath.Glob(pattern) // A malformed pattern is reported as a file that cannot be read.
	for _, match := range matches {
		if info, err := os.Stat(match); err == nil && !info.IsDir() && !strings.HasPrefix(info.Name(), ".") {
			files = append(files, match)
		}
	}
	return files
}

// listedImport is one entry of an imports list.
type listedImport struct {
	name, path string
	at         document.Position
}

func listedImports(owner *document.Node) (imports []listedImport, problems document.Problems) {
	list := owner.Get("imports")
	if list.IsNull() {
		return nil, nil
	}
	if list.Shape != document.List {
		return nil, document.ProblemAt(list.Position, "imports must be a list of {path, name}, not %s", list.Describe())
	}
	for _, item := range list.Items {
		listed := listedImport{at: item.Position}
		listed.path, _ = item.Get("path").Text()
		if listed.name, _ = item.Get("name").Text(); listed.name == "" {
			listed.name = listed.path
		}
		if listed.path == "" {
			problems = append(problems, document.ProblemAt(item.Position, "an import needs a path, as in \"- path: service.jinja\"")...)
			continue
		}
		imports = append(imports, listed)
	}
	return imports, problems
}

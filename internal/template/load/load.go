// Package load reads a config and its imports from files and URLs, as gcloud does. Only clients use it.
package load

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
	"github.com/dm-gateway/gateway/internal/template"
)

// Config is a config as it was found.
type Config struct {
	Source template.Source
	Header Header
	// Locations are where the imports were found.
	Locations []string
}

// Read reads a config with all that it imports. In place of one it takes a .jinja or .py template, with properties
// as in gcloud's --properties flag. Its error is document.Problems.
func Read(location, properties string) (Config, error) {
	l := loader{locations: map[string]string{}}
	var source template.Source
	if template.IsTemplate(location) {
		source = l.loadTemplate(location, properties)
	} else {
		source = l.loadConfig(location, properties)
	}
	header, problems := headerOf(l.config, l.imports)
	l.problems.Add(problems...)
	if err := l.problems.List().Err(); err != nil {
		return Config{}, err
	}
	source.Imports = l.imports
	return Config{source, header, slices.Sorted(maps.Values(l.locations))}, nil
}

// loader gathers files. A location is a file path or an http(s) URL.
type loader struct {
	config    *document.Node
	imports   []template.Import
	locations map[string]string // by import name
	size      int
	problems  document.ProblemSet
}

func (l *loader) loadConfig(location, properties string) template.Source {
	if properties != "" {
		l.problems.Addf(document.Position{File: location}, "--properties is for a .jinja or .py template, and this is a config")
	}
	text, ok := l.read(location, document.Position{}, true)
	if ok {
		l.config = l.addImportsOf(location, text)
	}
	return template.Source{ConfigName: path.Base(location), Config: text}
}

func (l *loader) loadTemplate(location, properties string) template.Source {
	name := path.Base(location)
	l.add(template.ListedImport{Name: name}, location)
	var schema *document.Node
	for _, file := range l.imports {
		if file.Name == name+template.SchemaSuffix {
			schema, _ = document.Parse(file.Name, []byte(file.Content)) // add has reported its mistakes.
		}
	}
	config, err := configFor(name, properties, schema.Get("outputs").Keys())
	if err != nil {
		l.problems.Addf(document.Position{File: "--properties"}, "%v", err)
	}
	const configName = "(command line)"
	l.config, _ = document.Parse(configName, []byte(config)) // its mistakes are the expansion's to report
	return template.Source{ConfigName: configName, Config: config}
}

// addImportsOf adds what a config or schema lists, and returns it parsed.
func (l *loader) addImportsOf(location, text string) *document.Node {
	owner, problems := document.Parse(location, []byte(text))
	l.problems.Add(problems...)
	imports, problems := template.ListedImports(owner)
	l.problems.Add(problems...)
	for _, listed := range imports {
		target := locate(location, listed.Path)
		if matches := globMatches(target); matches != nil {
			l.addMatches(listed, filepath.Dir(location), matches)
		} else {
			l.add(listed, target)
		}
	}
	return owner
}

func (l *loader) addMatches(listed template.ListedImport, folder string, matches []string) {
	named := listed.Name != listed.Path
	if named && len(matches) > 1 {
		l.problems.Addf(listed.At, "%s matches %d files, so it cannot have a name", listed.Path, len(matches))
		return
	}
	for _, match := range matches {
		if !named {
			listed.Name = match
			if relative, err := filepath.Rel(folder, match); err == nil && !filepath.IsAbs(listed.Path) {
				listed.Name = filepath.ToSlash(relative)
			}
		}
		l.add(listed, match)
	}
}

func (l *loader) add(listed template.ListedImport, location string) {
	if !l.addFile(listed, location, true) || !template.IsTemplate(location) {
		return
	}
	schema := template.ListedImport{Name: listed.Name + template.SchemaSuffix, At: listed.At}
	if l.addFile(schema, location+template.SchemaSuffix, false) {
		l.addImportsOf(location+template.SchemaSuffix, l.imports[len(l.imports)-1].Content)
	} else if l.locations[schema.Name] == location+template.SchemaSuffix {
		// The config listed the schema itself, as plain text, so its imports are still to be followed.
		if text, ok := l.read(location+template.SchemaSuffix, listed.At, true); ok {
			l.addImportsOf(location+template.SchemaSuffix, text)
		}
	}
}

// addFile reports whether it added a file that was not there before.
func (l *loader) addFile(listed template.ListedImport, location string, required bool) bool {
	if !isURL(location) {
		location = filepath.Clean(location)
	}
	if earlier, taken := l.locations[listed.Name]; taken {
		if _, err := os.Stat(location); earlier != location && (required || err == nil) {
			l.problems.Addf(listed.At, "both %s and %s are imported as %q", earlier, location, listed.Name)
		}
		return false
	}
	text, ok := l.read(location, listed.At, required)
	if ok {
		l.locations[listed.Name] = location
		l.imports = append(l.imports, template.Import{Name: listed.Name, Content: text})
	}
	return ok
}

func (l *loader) read(location string, at document.Position, required bool) (string, bool) {
	if l.size > template.MaxSourceSize {
		return "", false
	}
	data, err := readLimited(location, template.MaxSourceSize+1-l.size)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		if required || !errors.Is(err, fs.ErrNotExist) {
			l.problems.Addf(at, "cannot read %s: %v", location, err)
		}
		return "", false
	}
	if l.size += len(data); l.size > template.MaxSourceSize {
		l.problems.Add(template.SourceTooLarge(location)...)
		return "", false
	}
	text, problems := document.DecodeText(location, data)
	l.problems.Add(problems...)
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

// globMatches returns the files that a pattern matches, hidden ones aside. A file of that very name is no pattern.
func globMatches(pattern string) (files []string) {
	if _, err := os.Stat(pattern); err == nil || isURL(pattern) || !template.IsGlob(pattern) {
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

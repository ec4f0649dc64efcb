package template

import (
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

// Import is one uploaded file, under the name that configs and templates know it by.
type Import struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

// Source is a config with everything that it imports.
type Source struct {
	// ConfigName is the config's file name in messages; the default is "config".
	ConfigName string   `json:"configName,omitempty"`
	Config     string   `json:"config"`
	Imports    []Import `json:"imports,omitempty"`
}

// SchemaSuffix, after the name of a template, makes that of its schema.
const SchemaSuffix = ".schema"

// IsTemplate reports whether a file or a type with this name is a template.
func IsTemplate(name string) bool { return strings.HasSuffix(name, ".jinja") || isPython(name) }

func isPython(name string) bool { return strings.HasSuffix(name, ".py") }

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
		return nil, nil, SourceTooLarge(name)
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

// SourceTooLarge is the problem of a source that has passed MaxSourceSize.
func SourceTooLarge(file string) document.Problems {
	return document.ProblemAt(document.Position{File: file}, "the config and its imports are larger than the limit of %d MB", MaxSourceSize>>20)
}

// ListedImport is one entry of an imports list.
type ListedImport struct {
	Name, Path string
	At         document.Position
}

// ListedImports reads the imports list of a config or schema.
func ListedImports(owner *document.Node) (imports []ListedImport, problems document.Problems) {
	list := owner.Get("imports")
	if list.IsNull() {
		return nil, nil
	}
	if list.Shape != document.List {
		return nil, document.ProblemAt(list.Position, "imports must be a list of {path, name}, not %s", list.Describe())
	}
	for _, item := range list.Items {
		listed := ListedImport{At: item.Position}
		listed.Path, _ = item.Get("path").Text()
		if listed.Name, _ = item.Get("name").Text(); listed.Name == "" {
			listed.Name = listed.Path
		}
		if listed.Path == "" {
			message := `an import needs a path, as in "- path: service.jinja"`
			if text, isText := item.Text(); isText {
				message += fmt.Sprintf(", not the text %.80q", text) // quoting shows a non-breaking space
			}
			problems = append(problems, document.ProblemAt(item.Position, "%s", message)...)
			continue
		}
		imports = append(imports, listed)
	}
	return imports, problems
}

// IsGlob reports whether the path of an import may stand for several files.
func IsGlob(path string) bool { return strings.ContainsAny(path, "*?[") }

// MayRead reports whether a template might read a key of env. It is false only when none can.
func (s Source) MayRead(envKey string) bool {
	usesTemplates, mentioned := false, false
	for _, file := range s.Imports {
		usesTemplates = usesTemplates || IsTemplate(file.Name)
		mentioned = mentioned || strings.Contains(file.Content, envKey) || usesWholeEnv(file)
	}
	return usesTemplates && mentioned
}

// envUse matches the word env. Its group is set where one key is read by name, or the word is only a YAML key.
var envUse = document.LazyPattern(`\benv\b((?:\[|\.get\()\s*['"]\w+['"]\s*[\]),]|\.(?:name|type|project|deployment|username|current_time)\b|['"]?:|['"]\]| python)?`)

// usesWholeEnv reports whether a file has the word env other than to read one key by its literal name.
func usesWholeEnv(file Import) bool {
	if strings.HasSuffix(file.Name, SchemaSuffix) {
		return false
	}
	for _, match := range envUse().FindAllStringSubmatch(file.Content, -1) {
		if match[1] == "" {
			return true
		}
	}
	return false
}

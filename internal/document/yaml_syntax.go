package document

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// loadYAML returns the syntax tree of the text's only document, or nil if it has none.
func loadYAML(text string, locate Locator) (*yaml.Node, Problems) {
	const rereadLimit = 16 << 20
	for read := 0; ; read += len(text) {
		root, err := loadDocument(text)
		syntax, ok := errors.AsType[*yaml.LoadError](err)
		if !ok {
			if err != nil {
				return nil, ProblemAt(locate(0, 0), "invalid YAML: %v", err)
			}
			return root, nil
		}
		respelt := respell(text, syntax)
		if respelt == "" || read > rereadLimit {
			return nil, syntaxProblem(syntax, text, locate)
		}
		text = respelt
	}
}

// respell rewrites the forms that PyYAML takes and the parser refuses: a comment with no space before it, as in
// "a"#b; a lone dash in brackets, as in [-f, -]; and a surrogate pair, as Jinja's tojson writes for an emoji.
// For any other mistake it returns "".
func respell(text string, syntax *yaml.LoadError) string {
	const pairLength = len(`d83d\ude00`)
	characters, at := []rune(text), syntax.Mark.Index
	if at < 0 || at >= len(characters) {
		return ""
	}
	before, rest := string(characters[:at]), string(characters[at:])
	switch {
	case rest[0] == '#' && strings.Contains(syntax.Message, "comment without preceding whitespace"):
		return before + " " + rest
	case len(rest) > 1 && rest[0] == '-' && strings.IndexByte(",]}", rest[1]) >= 0:
		return before + "'-'" + rest[1:]
	case strings.HasSuffix(before, `\u`) && len(rest) >= pairLength && rest[4:6] == `\u`:
		var character string
		if json.Unmarshal([]byte(`"\u`+rest[:pairLength]+`"`), &character) == nil && !strings.ContainsRune(character, utf8.RuneError) {
			return strings.TrimSuffix(before, `\u`) + character + rest[pairLength:]
		}
	}
	return ""
}

func loadDocument(text string) (*yaml.Node, error) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	var root *yaml.Node
	for err == nil {
		var next yaml.Node
		if err = loader.Load(&next); err != nil || len(next.Content) == 0 {
			continue
		}
		content := next.Content[0]
		if content.Kind == yaml.ScalarNode && content.Value == "" && content.Style == 0 {
			continue // A stray "---" hides nothing.
		}
		if root != nil {
			at := yaml.Mark{Line: next.Line, Column: next.Column}
			return nil, &yaml.LoadError{Mark: at, Message: "a second YAML document starts here; remove the --- line"}
		}
		root = content
	}
	if errors.Is(err, io.EOF) {
		return root, nil
	}
	return nil, err
}

func syntaxProblem(syntax *yaml.LoadError, text string, locate Locator) Problems {
	if strings.Contains(text, "\x00") {
		return ProblemAt(locate(0, 0), "this has NUL characters, as UTF-16 without a byte-order mark does; save the file as UTF-8")
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	line := min(syntax.Mark.Line, len(lines))
	if control := slices.IndexFunc(lines, hasControlCharacter); line == 0 && control >= 0 {
		line = control + 1
	}
	at, message := locate(line, syntax.Mark.Column), syntax.Message
	if context := locate(syntax.ContextMark.Line, 0); syntax.ContextMsg != "" && context.Line > 0 && context.Line != at.Line {
		message += " (" + syntax.ContextMsg + " at " + context.String() + ")"
	}
	if line > 0 {
		message += cmp.Or(indentationHint(lines[line-1]), pasteHint(lines[:line]))
	}
	return ProblemAt(at, "invalid YAML: %s", message)
}

func hasControlCharacter(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' || r >= 0x7f && r < 0xa0 })
}

func indentationHint(line string) string {
	indentation := line[:len(line)-len(strings.TrimLeft(line, " -\t\u00a0"))]
	switch {
	case strings.Contains(indentation, "\t"):
		return "; this line is indented with a tab, and YAML needs spaces"
	case strings.Contains(indentation, "\u00a0"):
		return "; this line is indented with a non-breaking space, and YAML needs plain spaces"
	}
	return ""
}

// pasteHint looks for what text brings along from a web page or an editor, in the lines up to a mistake. The parser
// often stumbles only on the line after it.
func pasteHint(lines []string) string {
	opening := strings.TrimSpace(strings.Join(lines, "\n"))
	for i, line := range slices.Backward(lines) {
		line = strings.TrimSpace(line)
		switch near := i >= len(lines)-2; {
		case near && strings.HasPrefix(line, "```"):
			return "; remove the ``` lines, which belong to Markdown"
		case near && strings.Contains(line, ":\u00a0"):
			return "; a colon here or on the line before is followed by a non-breaking space, and YAML needs a plain one"
		case strings.HasPrefix(line, "//") && (opening[0] == '{' || opening[0] == '/'):
			return "; // does not start a comment in JSON or YAML"
		}
	}
	return ""
}

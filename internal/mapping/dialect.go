package mapping

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

const (
	tokenFunction = "googleOauth2AccessToken"
	// The jq functions that the dialect's are translated to. Each takes its arguments as a list.
	concatFunction   = "dm_concat"
	joinKeysFunction = "dm_joinKeys"
	maxNesting       = 16
)

var errMisplacedToken = errors.New(`the access token can only be used in the Authorization header, ` +
	`as $.concat("Bearer ", $.` + tokenFunction + `())`)

// inDialect tells Deployment Manager's dialect from jq, where none of these beginnings is valid.
func inDialect(text string) bool {
	name, _, isCall := strings.Cut(text, "(")
	return text == "$" || strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$[") ||
		isCall && slices.Contains([]string{"concat", "ifNull", "joinKeys", tokenFunction}, strings.TrimSpace(name))
}

// isBearerToken reports whether text asks for the token and nothing else. Its translation is never run.
func isBearerToken(text string) bool {
	if text = strings.TrimSpace(text); len(text) > maxExpressionLength || !inDialect(text) {
		return false
	}
	jq, err := translate(text)
	return err == nil && (jq == tokenFunction || jq == call(concatFunction, []string{`"Bearer "`, tokenFunction}))
}

// translate turns the dialect into jq:
//
//	expression = operand [("==" | "!=") operand]
//	operand    = ["$."] name "(" [expression {"," expression}] ")" | "$" path | string | number | true | false | null
func translate(text string) (string, error) {
	p := parser{rest: text}
	jq, err := p.expression(0)
	if p.skipSpace(); err == nil && p.rest != "" {
		err = errors.New("expected the end of the value")
	}
	if err != nil {
		return "", fmt.Errorf("at character %d of the value: %w", len(text)-len(p.rest)+1, err)
	}
	return jq, nil
}

type parser struct{ rest string }

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t\r\n") }

func (p *parser) take(token string) (found bool) {
	p.skipSpace()
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

func (p *parser) expression(depth int) (string, error) {
	if depth > maxNesting {
		return "", fmt.Errorf("functions are nested more than %d deep", maxNesting)
	}
	left, err := p.operand(depth)
	for _, operator := range []string{"==", "!="} {
		if err == nil && p.take(operator) {
			right, err := p.operand(depth)
			return "((" + left + ") " + operator + " (" + right + "))", err
		}
	}
	return left, err
}

func (p *parser) operand(depth int) (string, error) {
	p.skipSpace()
	if strings.HasPrefix(p.rest, `"`) || strings.HasPrefix(p.rest, "'") {
		return p.text()
	}
	word := p.rest[:wordLength(p.rest)]
	after := parser{rest: p.rest[len(word):]}
	if word != "" && after.take("(") {
		*p = after
		return p.function(strings.TrimPrefix(word, "$."), depth)
	}
	jq, err := translateWord(word)
	if err == nil {
		*p = after
	}
	return jq, err
}

// wordLength finds the end of a path, name or number. Quotes inside a path's brackets may hold anything.
func wordLength(text string) int {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"', '\'':
			length := quotedLength(text[i:])
			if length == 0 {
				return len(text)
			}
			i += length - 1
		case ' ', '\t', '\r', '\n', '(', ')', ',', '=', '!':
			return i
		}
	}
	return len(text)
}

// quotedLength returns the length of the quoted text that starts text, or 0 if it is not closed.
func quotedLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return i + 1
		}
		if text[i] == '\\' && text[0] == '"' {
			i++
		}
	}
	return 0
}

func (p *parser) text() (string, error) {
	length := quotedLength(p.rest)
	if length == 0 {
		return "", errors.New("the quotes are not closed")
	}
	value := p.rest[1 : length-1]
	if p.rest[0] == '"' && json.Unmarshal([]byte(p.rest[:length]), &value) != nil {
		return "", errors.New("the quoted text has a line break or an unknown escape")
	}
	p.rest = p.rest[length:]
	return quote(value), nil
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always marshals
	return string(quoted)
}

func translateWord(word string) (string, error) {
	if word == "$" || strings.HasPrefix(word, "$.") && word != "$." || strings.HasPrefix(word, "$[") {
		path, err := document.ParsePath(strings.TrimPrefix(word[1:], "."))
		return translatePath(path), err
	}
	if !json.Valid([]byte(word)) || strings.ContainsAny(word, "[{") {
		return "", errors.New("expected a path that starts with $, a function or a quoted text")
	}
	return word, nil
}

// translatePath gives null for a path that leads nowhere, and a list for one with a wildcard.
func translatePath(path document.Path) string {
	if len(path) == 0 {
		return "."
	}
	var jq strings.Builder
	for i, step := range path {
		if i == 0 || step.Kind == document.Field {
			jq.WriteString(".")
		}
		switch step.Kind {
		case document.Field:
			jq.WriteString(quote(step.Key))
		case document.Item:
			jq.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case document.Any:
			jq.WriteString("[]")
		}
		if hasWildcard(path) {
			jq.WriteString("?")
		}
	}
	if hasWildcard(path) {
		return "[" + jq.String() + " | values]"
	}
	return "try " + jq.String() + " catch null"
}

func (p *parser) function(name string, depth int) (string, error) {
	var arguments []string
	for !p.take(")") {
		if len(arguments) > 0 && !p.take(",") {
			return "", errors.New("expected a comma or )")
		}
		argument, err := p.expression(depth + 1)
		if err != nil {
			return "", err
		}
		arguments = append(arguments, argument)
	}
	switch count := len(arguments); {
	case name == "concat" && count > 0:
		return call(concatFunction, arguments), nil
	case name == "ifNull" && count == 2:
		return call("if .[0] == null then .[1] else .[0] end", arguments), nil
	case name == "joinKeys" && (count == 1 || count == 2):
		return call(joinKeysFunction, arguments), nil
	case name == tokenFunction && count == 0:
		return tokenFunction, nil
	}
	return "", fmt.Errorf("there is no function %s with %d arguments; there are concat(a, ...), ifNull(a, b), joinKeys(object, self) and %s()",
		name, len(arguments), tokenFunction)
}

func call(filter string, arguments []string) string {
	return "([" + strings.Join(arguments, ", ") + "] | " + filter + ")"
}

// concat gives null if a part is missing, so that half a name never reaches a URL.
func concat(input any, _ []any) any {
	parts, _ := input.([]any)
	var joined strings.Builder
	for _, part := range parts {
		if part == nil {
			return nil
		}
		part, err := toJSONValue(part)
		if err != nil {
			return err
		}
		text, err := scalarText(part)
		if err != nil {
			return fmt.Errorf("concat: %w", err)
		}
		joined.WriteString(text)
	}
	return joined.String()
}

// joinKeys makes an update mask of its first argument's keys.
func joinKeys(input any, _ []any) any {
	arguments, _ := input.([]any)
	if len(arguments) == 0 || arguments[0] == nil {
		return nil
	}
	object, ok := arguments[0].(map[string]any)
	if !ok {
		return fmt.Errorf("joinKeys: expected an object, but got %s", describe(arguments[0]))
	}
	return strings.Join(slices.Sorted(maps.Keys(object)), ",")
}

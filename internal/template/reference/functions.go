package reference

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

// maxCalls bounds the functions in one reference.
const maxCalls = 16

// Call is a function in a reference, with the path that then leads into its result.
type Call struct {
	Function string
	Path     document.Path
}

// Calls is what a reference does with the value that it has read, as in $(ref.key.data.base64Decode().load().email).
type Calls []Call

// functions are Deployment Manager's. Their argument may be a password, so no error quotes it.
var functions = map[string]func(any) (any, error){
	"base64Decode": onText(decodeBase64),
	"base64Encode": onText(func(text string) (any, error) { return base64.StdEncoding.EncodeToString([]byte(text)), nil }),
	"load":         onText(loadText),
	"toString":     toString,
}

func onText(function func(string) (any, error)) func(any) (any, error) {
	return func(v any) (any, error) {
		text, ok := document.ScalarText(v)
		if !ok {
			return nil, errors.New("its value is not text; put toString() before it")
		}
		return function(text)
	}
}

func decodeBase64(text string) (any, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, errors.New("its value is not base64")
	}
	if !utf8.Valid(data) {
		return nil, errors.New("its value decodes to bytes that are not UTF-8 text")
	}
	return string(data), nil
}

func loadText(text string) (any, error) {
	parsed, problems := document.Parse("", []byte(text))
	if problems != nil {
		return nil, errors.New("its value is neither JSON nor YAML")
	}
	return parsed.Value(), nil
}

func toString(v any) (any, error) {
	if text, ok := v.(string); ok {
		return text, nil
	}
	return string(value.Encode(v)), nil
}

// Apply runs the calls on a value that has no typed leaf.
func (calls Calls) Apply(v any) (any, error) {
	for _, call := range calls {
		result, err := functions[call.Function](v)
		if err != nil {
			return nil, fmt.Errorf("%s(): %w", call.Function, err)
		}
		if size, _ := document.Measure(result); size > document.MaxSize {
			return nil, fmt.Errorf("%s(): its result is larger than the limit of %d MB", call.Function, document.MaxSize>>20)
		}
		found, ok := value.At(result, call.Path)
		if !ok {
			return nil, fmt.Errorf("%s(): its result has nothing at %s", call.Function, call.Path)
		}
		v = found
	}
	return v, nil
}

// String gives the calls as they follow a reference's path.
func (calls Calls) String() (text string) {
	for _, call := range calls {
		text += "." + call.Function + "()" + dotted(call.Path)
	}
	return text
}

func dotted(path document.Path) string {
	if len(path) == 0 {
		return ""
	}
	return "." + path.String()
}

// parseCalls reads what follows a reference's resource: a path, in which a name with parentheses is a function.
func parseCalls(text string) (path document.Path, calls Calls, err error) {
	steps, err := document.ParsePath(text)
	if err != nil {
		return nil, nil, err
	}
	for _, step := range steps {
		name, isCall := strings.CutSuffix(step.Key, "()")
		switch {
		case isCall && functions[name] == nil:
			known := slices.Sorted(maps.Keys(functions))
			return nil, nil, fmt.Errorf("there is no function %s(); there are %s", name, strings.Join(known, ", "))
		case isCall && len(calls) == maxCalls:
			return nil, nil, fmt.Errorf("it has more than the limit of %d functions", maxCalls)
		case isCall:
			calls = append(calls, Call{Function: name})
		case calls == nil:
			path = append(path, step)
		default:
			last := &calls[len(calls)-1]
			last.Path = append(last.Path, step)
		}
	}
	return path, calls, nil
}

// ReadOutput follows a path and calls into a template's output. Where it meets a reference to a resource, that takes the rest.
func ReadOutput(output any, path document.Path, calls Calls) (any, error) {
	found, ok := value.At(output, path)
	if ok {
		path = nil
	} else {
		found = output
	}
	text, _ := found.(string)
	switch {
	case ok && calls == nil:
		return found, nil
	case IsWhole(text) && strings.HasPrefix(text, document.ResourceOpening):
		name, rest := Split(text)
		return Join(name, strings.TrimSpace(rest)+dotted(path)+calls.String()), nil
	case !ok:
		return nil, fmt.Errorf("the output has nothing at %s", path)
	case value.Any(found, document.Refers):
		return nil, errors.New("a function cannot take an output that has a secret, or a reference among other text")
	}
	return calls.Apply(found)
}

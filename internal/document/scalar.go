package document

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxNumberLength is Python's own limit on the digits of an integer; converting them is quadratic.
const maxNumberLength = 4300

// The number forms of yaml.org/type/int.html and float.html, as PyYAML narrows them.
var (
	integerForm = LazyPattern(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	floatForm   = LazyPattern(`^(([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?` +
		`|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// plainScalar gives unquoted text its YAML 1.1 type. A date stays text, as JSON has no other form for it.
func plainScalar(text string) (any, error) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil, nil
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true, nil
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false, nil
	}
	switch {
	case !startsLikeNumber(text):
		return text, nil
	case integerForm().MatchString(text):
		return parseInteger(text)
	case floatForm().MatchString(text):
		return parseFloat(text)
	}
	return text, nil
}

func startsLikeNumber(text string) bool {
	return text != "" && strings.IndexByte("+-.0123456789", text[0]) >= 0
}

func taggedScalar(tag, text string) (any, error) {
	switch tag {
	case "!!str", "!!timestamp", "!!python/str", "!!python/unicode":
		return text, nil
	case "!!null":
		return nil, nil
	case "!!int":
		return parseInteger(text)
	case "!!float":
		return parseFloat(text)
	case "!!bool":
		if value, _ := plainScalar(strings.ToLower(text)); value == true || value == false {
			return value, nil
		}
		return nil, fmt.Errorf("%.40q is not a boolean", text)
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil || !utf8.Valid(data) {
			return nil, fmt.Errorf("%s must hold UTF-8 text in base64", tag)
		}
		return string(data), nil
	}
	return nil, fmt.Errorf("unknown YAML tag %s; text that starts with ! needs quotes", tag)
}

func splitSign(text string) (negative bool, digits string) {
	return strings.HasPrefix(text, "-"), strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", "")
}

func parseInteger(text string) (any, error) {
	if len(text) > maxNumberLength {
		return nil, notANumber(text)
	}
	negative, digits := splitSign(text)
	base := 0 // From the prefix: 0b, 0x, or 0 for octal.
	if strings.Contains(digits, ":") {
		base = 10
	}
	total := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		value, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil, notANumber(text)
		}
		total.Mul(total, big.NewInt(60)).Add(total, value)
	}
	if negative {
		total.Neg(total)
	}
	return json.Number(total.String()), nil
}

func parseFloat(text string) (any, error) {
	negative, digits := splitSign(text)
	total := 0.0
	for part := range strings.SplitSeq(digits, ":") {
		value, err := strconv.ParseFloat(part, 64)
		if total = total*60 + value; err != nil || math.IsInf(total, 0) || math.IsNaN(total) {
			return nil, notANumber(text)
		}
	}
	if negative {
		total = -total
	}
	return json.Number(formatFloat(total)), nil
}

// formatFloat writes a number that both JSON and YAML 1.1 read as a float: it always has a point.
func formatFloat(value float64) string {
	format := byte('f')
	if size := math.Abs(value); size != 0 && (size < 1e-4 || size >= 1e16) {
		format = 'e'
	}
	text := strconv.FormatFloat(value, format, -1, 64)
	if strings.Contains(text, ".") {
		return text
	}
	if format == 'e' {
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text + ".0"
}

func notANumber(text string) error {
	return fmt.Errorf("%.40s is not a number that JSON can hold; put quotes around it if it is text", text)
}

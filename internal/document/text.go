package document

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText turns a saved file into text with LF line ends. It is UTF-8 unless a byte-order mark says UTF-16.
func DecodeText(file string, data []byte) (string, Problems) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", ProblemAt(Position{File: file}, "cannot be read as text: %v", err)
	}
	if !utf8.Valid(decoded) {
		at := Position{File: file}
		for line := range bytes.Lines(decoded) {
			if at.Line++; !utf8.Valid(line) {
				break
			}
		}
		return "", ProblemAt(at, "this is not UTF-8 text; save the file as UTF-8")
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\r", "\n"), nil
}

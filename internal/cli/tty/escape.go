package tty

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Harmless spells out the characters that could move the cursor, or reorder or hide text.
func Harmless(text string) string {
	return escape(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

func escape(text string, spell func(rune) string) string {
	if !strings.ContainsFunc(text, steersTerminal) && utf8.ValidString(text) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if steersTerminal(r) {
			safe.WriteString(spell(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

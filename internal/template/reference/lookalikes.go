package reference

import (
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/value"
)

var (
	// commandLike has the first word of what could be a reference. In a script, it is more often a command.
	commandLike = document.LazyPattern(`\$\(\s*([A-Za-z]+)\s*[.:][\w./\[\]-]+\s*\)`)
	// variableLike is a whole text in braces. Inside a longer one, it is likely an expression of another language.
	variableLike = document.LazyPattern(`^\$\{\{?\s*([A-Za-z]+)\.[\w./\[\]-]+\s*\}?\}$`)
)

// meantOpening returns the opening that a word was probably meant for, or "".
func meantOpening(word string) string {
	switch word = strings.ToLower(word); word {
	case "ref", "refs", "reference", "rfe", "erf", "reff":
		return document.ResourceOpening
	case "out", "outs", "output", "outputs", "uot", "otu":
		return document.OutputOpening
	}
	if strings.HasPrefix(word, "s") && word != "select" && document.IsTypo(word, []string{"secret"}) {
		return document.SecretOpening
	}
	return ""
}

// Lookalikes returns a warning for each part of a text that was probably meant as a reference or a secret, and would
// be sent as it stands.
func Lookalikes(text string) (warnings []string) {
	for _, match := range append(commandLike().FindAllStringSubmatch(text, -1), variableLike().FindStringSubmatch(text)) {
		if match == nil {
			continue
		}
		if meant := meantOpening(match[1]); meant != "" && !strings.HasPrefix(match[0], meant) {
			warnings = append(warnings, fmt.Sprintf("%.80s is sent as plain text; did you mean %s…)?", match[0], meant))
		}
	}
	if stray := straySecret(text); stray != "" {
		if written, err := cutReference(stray); err == nil {
			warnings = append(warnings, fmt.Sprintf("%.80q is sent as plain text: a secret's name has no space or reference in it", written))
		}
	}
	return warnings
}

// straySecret returns a text from the first "$(secret." in it that names no secret, or "" if it has none.
func straySecret(text string) string {
	at := 0
	for _, piece := range value.SplitSecrets(text) {
		literal, isLiteral := piece.(string)
		if !isLiteral {
			at += strings.IndexByte(text[at:], ')') + 1
			continue
		}
		if stray := strings.Index(literal, document.SecretOpening); stray >= 0 {
			return text[at+stray:]
		}
		at += len(literal)
	}
	return ""
}

// checkSecretsClosed keeps a secret's name from being sent in the place of its value.
func checkSecretsClosed(text string) error {
	stray := straySecret(text)
	if _, err := cutReference(stray); stray == "" || err == nil {
		return nil
	}
	return fmt.Errorf("%.80q has no closing parenthesis", strings.Fields(stray)[0])
}

package template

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
		return referenceOpening
	case "out", "outs", "output", "outputs", "uot", "otu":
		return outputOpening
	}
	if strings.HasPrefix(word, "s") && word != "select" && document.IsTypo(word, []string{"secret"}) {
		return secretOpening
	}
	return ""
}

// warnOfLookalikes finds text that was probably meant as a reference or a secret, and would be sent as it stands.
func (x *expansion) warnOfLookalikes(n *document.Node) {
	mapNodes(n, "$", func(leaf *document.Node, text string) *document.Node {
		for _, match := range append(commandLike().FindAllStringSubmatch(text, -1), variableLike().FindStringSubmatch(text)) {
			if match == nil {
				continue
			}
			if meant := meantOpening(match[1]); meant != "" && !strings.HasPrefix(match[0], meant) {
				x.warnings.addf(leaf.Position, "%.80s is sent as plain text; did you mean %s…)?", match[0], meant)
			}
		}
		if stray := straySecret(text); stray != "" {
			if written, err := cutReference(stray); err == nil {
				x.warnings.addf(leaf.Position, "%.80q is sent as plain text: a secret's name has no space or reference in it", written)
			}
		}
		return leaf
	})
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
		if stray := strings.Index(literal, secretOpening); stray >= 0 {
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

package secret

import (
	"crypto/rand"
	"math/big"
	"slices"
	"strings"
)

// The lengths of a generated value. Anything shorter could be guessed, and a secret holds no more.
const (
	MinLength     = 8
	DefaultLength = 32
	MaxLength     = 64 << 10
)

// characterClasses need no quoting in a URL, a shell or SQL.
var characterClasses = []string{"abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"}

// Generate draws a value of at least MinLength characters. It has one of each class, as rules for passwords ask.
func Generate(length int) string {
	alphabet := strings.Join(characterClasses, "")
	size := big.NewInt(int64(len(alphabet)))
	for {
		drawn := make([]byte, max(length, MinLength))
		for i := range drawn {
			at, _ := rand.Int(rand.Reader, size) // this reader never fails
			drawn[i] = alphabet[at.Int64()]
		}
		text := string(drawn)
		if !slices.ContainsFunc(characterClasses, func(class string) bool { return !strings.ContainsAny(text, class) }) {
			return text
		}
	}
}

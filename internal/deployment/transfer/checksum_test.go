package transfer

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/state"
	"github.com/dm-gateway/gateway/internal/value"
)

// Released exports have the checksum of their content decoded whole and encoded again.
func TestChecksumOfALargeExportIsThatOfTheWhole(t *testing.T) {
	content := `{"z": 1.10, "<é>": "\u0041&", "long": "` + strings.Repeat("x", smallPart) + `", "empty": [` + strings.Repeat(" ", smallPart) + `]}`
	for range levelsToResources {
		content = fmt.Sprintf(`{ "b": [ %s , {} ], "a\u003e": null, "a": 1, "a": 2 }`, content)
		a := Archive{Project: "p", Name: "n", Content: []byte(content)}
		whole, _ := state.Decode[any](a.Content)
		want := fmt.Sprintf("sha256:%x", sha256.Sum256(value.Encode([]any{a.Project, a.Name, whole})))
		if got, err := a.checksum(); got != want || err != nil {
			t.Fatalf("got %s (%v), want %s", got, err, want)
		}
	}
}

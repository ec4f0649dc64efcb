package document

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestYAMLInPiecesIsTheSameText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"a", "", "-", "yes", "a: b", "one\ntwo", "one\n\ntwo\n", "kept\n\n", "a\n...\n", "a\n  b\n", " a", "[]", strings.Repeat("long ", 40)}
	var draw func(depth int) any
	draw = func(depth int) any {
		list, object := []any{}, map[string]any{}
		for range min(depth, random.IntN(4)) {
			list = append(list, draw(depth-1))
			object[texts[random.IntN(len(texts))]] = list[len(list)-1]
		}
		return []any{list, object, object, texts[random.IntN(len(texts))], nil}[random.IntN(5)]
	}
	for range 500 {
		n, err := FromValue(draw(4))
		if err != nil {
			t.Fatal(err)
		}
		whole, err := dump(n)
		pieces, failure := dumpInPieces(n, random.IntN(200))
		if err != nil || failure != nil || string(pieces) != string(whole) {
			t.Fatalf("whole (%v):\n%s\nin pieces (%v):\n%s", err, whole, failure, pieces)
		}
	}
}

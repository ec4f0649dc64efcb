package mapping

import "testing"

func TestInterpolationGivesWhatJQDoes(t *testing.T) {
	input := map[string]any{"a": "x", "b": map[string]any{"c-d": "y\n"}, "n": 1}
	for text, spared := range map[string]bool{
		`"p/\(.a)/\"\u00e9\(.b."c-d")"`: true, `"\(.a)"`: true,
		`"plain"`: false, `"\(.n)"`: false, `"\(.absent)"`: false, `"\(.b)"`: false, `"\("\(.a)")"`: false,
		`"\(.a + .a)"`: false, `@uri "/\(.b["c-d"])"`: false, `"ab\(.a)"[1:]`: false, `"\(.a)" | length`: false,
	} {
		e, err := CompileExpression(text, Operator)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := single(e.code.Run(input))
		if got, filled := e.pieces.fill(input); filled != spared || filled && got != want {
			t.Errorf("%s: got %q, %v; want %q, %v", text, got, filled, want, spared)
		}
	}
}

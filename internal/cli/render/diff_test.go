package render

import (
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

func TestARemovalIsShownBeforeWhatTakesItsPlace(t *testing.T) {
	for name, c := range map[string]struct {
		fields []model.Field
		want   string
	}{
		"at the same index": {
			[]model.Field{{Path: "rules[0]", To: "new"}, {Path: "rules[0]", From: "old"}},
			"    - rules[0]: \"old\"\n    + rules[0]: \"new\"\n",
		},
		"under another key, which keeps the order": {
			[]model.Field{{Path: "env[0]", Label: "env[A]", To: "new"}, {Path: "env[0]", Label: "env[B]", From: "old"}},
			"    + env[A]: \"new\"\n    - env[B]: \"old\"\n",
		},
	} {
		var shown strings.Builder
		for _, line := range changeLines(model.Change{Action: model.Update, Fields: c.fields})[1:] {
			for _, span := range line {
				shown.WriteString(span.Text)
			}
			shown.WriteString("\n")
		}
		if shown.String() != c.want {
			t.Errorf("%s: got\n%swant\n%s", name, &shown, c.want)
		}
	}
}

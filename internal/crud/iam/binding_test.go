package iam

import (
	"fmt"
	"testing"

	"github.com/dm-gateway/gateway/internal/document"
)

func TestBadBindingsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		`[{role: r, members: [allusers]}]`: `[0].members[0]: "allusers" is not a member, such as user:EMAIL, serviceAccount:EMAIL or allUsers; did you mean "allUsers"?`,
		`[{members: [allUsers]}]`:          `[0].role: is required`,
	} {
		parsed, problems := document.Parse("test", []byte(text))
		if problems != nil {
			t.Fatal(problems)
		}
		if _, err := ParseBindings(parsed.Value()); fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

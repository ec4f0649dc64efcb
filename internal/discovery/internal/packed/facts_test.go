package packed

import "testing"

func TestReadFacts(t *testing.T) {
	for prose, want := range map[string]Facts{
		"Output only. When it was made.":                        OutputOnly,
		"[Output\nOnly] When it was made.":                      OutputOnly,
		"[Output-only, Beta] When it was made.":                 OutputOnly,
		"When it was made. Read-only.":                          OutputOnly,
		"Optional. Input only. Immutable. Tags to bind.":        InputOnly | Immutable,
		"Identifier. Required. The name.":                       Required,
		"REQUIRED: the policy.":                                 Required,
		"Required if the kind is custom.":                       0,
		"A list of parts, of which one is the host. Required.":  0,
		"Mount the disk read-only.":                             0,
		"The name. In some policies it is an\n[Output Only] id": 0,
		"A value that is\noutput only\nin old prefixes.":        0,
	} {
		if got := ReadFacts(prose); got != want || ReadFacts(got.String()) != want {
			t.Errorf("%q: got %q, want %q", prose, got, want)
		}
	}
}

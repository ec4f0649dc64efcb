package grants

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/store"
)

func TestFate(t *testing.T) {
	own, sibling, other := store.Claim{RecordID: "own"}, store.Claim{RecordID: "sibling"}, store.Claim{RecordID: "other"}
	leaving, found := store.Claim{RecordID: "other", Releasing: true}, store.Claim{RecordID: "own", Preexisting: true}
	for name, c := range map[string]struct {
		claims   []store.Claim
		declared bool
		want     Fate
	}{
		"the last claim":                      {[]store.Claim{own}, false, Goes},
		"all of the deployment's go together": {[]store.Claim{own, sibling}, false, Goes},
		"another deployment is leaving too":   {[]store.Claim{own, leaving}, false, Goes},
		"another deployment stays":            {[]store.Claim{own, sibling, other}, false, Shared},
		"it was there first":                  {[]store.Claim{found}, false, Preexisting},
		"it was never claimed":                {nil, false, Preexisting},
		"its successor has no claim yet":      {[]store.Claim{own, leaving}, true, Moves},
		"its successor has one":               {[]store.Claim{own, sibling}, true, Moved},
	} {
		if got := fateOf(c.claims, "own", c.declared, func(id string) bool { return id != "other" }); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

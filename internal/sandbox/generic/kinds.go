package generic

import (
	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// Defaults returns a kind that only fills in what the caller left out.
func Defaults(values func(c *api.Call, body obj.Map) obj.Map) *api.Kind {
	return &api.Kind{Complete: func(c *api.Call, body, _ obj.Map) error {
		obj.Fill(body, values(c, body))
		return nil
	}}
}

// NameField takes a new resource's id from its name, which must be given.
func NameField(_ *api.Call, sent obj.Map) (string, error) {
	if obj.Text(sent, "name") == "" {
		return "", apierr.Invalid("Required field 'name' not specified").WithReason("required")
	}
	return obj.Text(sent, "name"), nil
}

// ServerNumbered gives a new resource a random number as its id.
func ServerNumbered(*api.Call, obj.Map) (string, error) { return fake.NewDigits(12), nil }

// KeepShortName is for collections whose name field is the bare id, although their methods take full names.
func KeepShortName(c *api.Call, body, _ obj.Map) error {
	body["name"] = respath.Unescape(respath.Last(c.Path))
	return nil
}

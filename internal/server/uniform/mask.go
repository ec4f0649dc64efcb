package uniform

import (
	"context"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/value"
)

// Secrets knows what deployments have sent, which APIs return as ordinary values.
type Secrets interface {
	// SentSecrets returns a test for the sensitive values that were sent to a project's resources.
	SentSecrets(ctx context.Context, project string) (isSecret func(leaf any) bool, err error)
}

// mask hides a resource's sensitive values from a viewer.
type mask struct {
	rule     sensitive.Rule
	isSecret func(leaf any) bool
}

// maskFor returns nil for a caller who may see everything.
func (s session) maskFor(c *rest.Call, t *provider.Type) (*mask, error) {
	editor, err := c.IsEditor()
	if err != nil || editor {
		return nil, err
	}
	m := &mask{rule: t.Properties().Sensitive(), isSecret: func(any) bool { return false }}
	if s.Secrets != nil {
		m.isSecret, err = s.Secrets.SentSecrets(c.Ctx, c.Project)
	}
	return m, err
}

func (m *mask) hide(object *crud.Object) *crud.Object {
	if m == nil {
		return object
	}
	marked := value.HideWhere(m.rule.Mark(object.Body), m.isSecret)
	// The API may also quote a value, as in the reason why a rollout failed.
	found := sensitive.Scrubber{}
	found.AddLeaves(marked)
	scrub := found.Func()
	hidden := *object
	hidden.Reason = scrub(object.Reason)
	hidden.Body = value.Map(value.Show(marked), func(leaf any) any {
		if text, ok := leaf.(string); ok {
			return scrub(text)
		}
		return leaf
	})
	return &hidden
}

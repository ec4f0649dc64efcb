package view

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/secret"
)

// SentSecrets returns a test for the sensitive values that deployments have ever sent to a project's resources.
func (v *Views) SentSecrets(ctx context.Context, project string) (isSecret func(leaf any) bool, err error) {
	return secret.SentTo(ctx, v.store, project)
}

package view

import (
	"context"

	"github.com/dm-gateway/gateway/internal/deployment/secret"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/store"
)

// SentSecrets returns a test for the sensitive values that deployments have ever sent to a project's resources.
func (v *Views) SentSecrets(ctx context.Context, project string) (isSecret func(leaf any) bool, err error) {
	if address.IsNumber(project) {
		project = store.AnyProject
	}
	digests, err := v.store.Echoes(ctx, project)
	if err != nil || len(digests) == 0 {
		return func(any) bool { return false }, err
	}
	sent := make(map[string]bool, len(digests))
	for _, digest := range digests {
		sent[digest] = true
	}
	key, err := v.store.HashKey(ctx)
	return func(leaf any) bool { return sent[secret.Digest(key, leaf).Text] }, err
}

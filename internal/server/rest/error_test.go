package rest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/upstream"
)

func TestAFailedOperationInvitesNoRepeat(t *testing.T) {
	final := []string{"400 INVALID_ARGUMENT", "400 FAILED_PRECONDITION", "400 OUT_OF_RANGE", "401 UNAUTHENTICATED",
		"403 PERMISSION_DENIED", "404 NOT_FOUND", "409 ALREADY_EXISTS"}
	for code := 1; code <= 16; code++ {
		for _, message := range []string{"The task failed.", "Another operation is in progress."} {
			cause := upstream.ErrorFromOperation(map[string]any{"error": map[string]any{"code": code, "message": message}})
			got := ErrorOf(fmt.Errorf("the operation %w: %w", crud.ErrFailed, cause))
			advice := strings.ToLower(fmt.Sprint(got.Message, got.Details))
			if !slices.Contains(final, fmt.Sprint(got.Code, " ", got.Status)) || strings.Contains(advice, "try again") {
				t.Errorf("code %d is answered with %d %s: %s", code, got.Code, got.Status, got.Message)
			}
		}
	}
}

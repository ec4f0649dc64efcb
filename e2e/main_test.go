// Package e2e tests the gateway as its users meet it: over HTTP, through gcloud, in a terminal and in a browser.
package e2e

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
)

func TestMain(m *testing.M) {
	defer quitBrowser()
	gatewaytest.Main(m)
}

package server

import (
	"net/http"
	"sync"

	"github.com/dm-gateway/gateway/internal/server/deployapi"
	"github.com/dm-gateway/gateway/internal/server/migrateapi"
	"github.com/dm-gateway/gateway/internal/server/openapi"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/server/uniform"
)

// describeAPIs serves the description of what this server has under /v1. It is written when it is first asked for.
func (s *server) describeAPIs() func(*rest.Call) (any, error) {
	document := sync.OnceValues(func() ([]byte, error) {
		apis := []openapi.API{uniform.Describe(), {Tag: "access", Operations: []openapi.Operation{
			{Method: http.MethodGet, Pattern: "/v1/whoami", ID: "whoami", Summary: "Name the caller.", Answer: callerView{}},
		}}}
		if s.Deployments != nil {
			apis = append(apis, deployapi.Describe(), migrateapi.Describe())
		}
		return openapi.Document(apis...)
	})
	return func(*rest.Call) (any, error) {
		text, err := document()
		return rest.Reply{JSON: [][]byte{text}}, err
	}
}

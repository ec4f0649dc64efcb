package client

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/upstream"
)

// Discover searches the project, and tells show how far it has got.
func (c *Client) Discover(ctx context.Context, types []string, show func(model.DiscoveryProgress)) (*model.Discovery, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	query := url.Values{"types": {strings.Join(types, ",")}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url("/deployments:discover?"+query.Encode()), http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", upstream.JSONLines)
	body, err := c.open(request)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	for events := json.NewDecoder(io.LimitReader(body, maxAnswerSize)); ; {
		var event struct {
			Progress  model.DiscoveryProgress
			Discovery *model.Discovery
			Error     *Refusal
		}
		switch err := events.Decode(&event); {
		case err != nil:
			return nil, c.cutOff(err)
		case event.Error != nil:
			return nil, event.Error
		case event.Discovery != nil:
			return event.Discovery, nil
		}
		show(event.Progress)
	}
}

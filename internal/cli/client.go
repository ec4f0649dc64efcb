package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
)

const (
	// callTimeout is long because a plan reads every resource, under the APIs' quotas.
	callTimeout = 10 * time.Minute
	// outagePatience covers a server's restart, or the takeover of its operations by a replica.
	outagePatience = 2 * time.Minute
	maxAnswerSize  = 1 << 30
)

// client calls one project's /v1 routes. It follows no redirect, which would take the token elsewhere.
type client struct {
	base, project string
	transport     http.RoundTripper
	// reached is set by the first answer: a server that never gave one is not worth waiting for.
	reached atomic.Bool
}

// apiError is an answer in Google's error envelope.
type apiError struct {
	Code    int    `json:"code"`
	Status  string `json:"status"`
	Message string `json:"message"`
	Details []struct {
		Faults model.Faults `json:"faults"`
		Drift  *model.Plan  `json:"drift"`
	} `json:"details"`
}

func (e *apiError) Error() string { return e.Message }

func (e *apiError) Unwrap() error {
	if len(e.Details) > 0 && len(e.Details[0].Faults) > 0 {
		return e.Details[0].Faults
	}
	return nil
}

func hasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*apiError](err)
	return ok && refusal.Code == status
}

func isNotFound(err error) bool { return hasStatus(err, http.StatusNotFound) }

// outage is a call that the gateway did not answer.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// call sends one request to a path under the project, and returns the answer as a T.
func call[T any](ctx context.Context, c *client, method, path string, body any) (*T, error) {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	data, err := c.exchange(ctx, method, path, payload)
	if err != nil {
		return nil, err
	}
	answer := new(T)
	if err := document.DecodeJSON(data, answer); err != nil {
		return nil, fmt.Errorf("%s does not answer as a gateway does: %w", c.base, err)
	}
	return answer, nil
}

// get reads, and rides out an outage of a server that has answered before.
func get[T any](ctx context.Context, c *client, path string) (*T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = 3 * time.Second
	return backoff.Retry(ctx, func() (*T, error) {
		answer, err := call[T](ctx, c, http.MethodGet, path, nil)
		if _, passing := errors.AsType[outage](err); err != nil && (!passing || !c.reached.Load()) {
			return nil, backoff.Permanent(err)
		}
		return answer, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(outagePatience))
}

// each visits the items that a list has under a key, page by page, until visit returns false.
func each[T any](ctx context.Context, c *client, path, key string, visit func(T) bool) error {
	for query := ""; ; {
		page, err := get[map[string]json.RawMessage](ctx, c, path+query)
		if err != nil {
			return err
		}
		var (
			items []T
			next  string
		)
		for name, into := range map[string]any{key: &items, "nextPageToken": &next} {
			if data := (*page)[name]; data != nil {
				if err := document.DecodeJSON(data, into); err != nil {
					return err
				}
			}
		}
		for _, item := range items {
			if !visit(item) {
				return nil
			}
		}
		if next == "" {
			return nil
		}
		query = "?pageToken=" + url.QueryEscape(next)
	}
}

// all returns a whole list.
func all[T any](ctx context.Context, c *client, path, key string) ([]T, error) {
	items := []T{}
	err := each(ctx, c, path, key, func(item T) bool {
		items = append(items, item)
		return true
	})
	return items, err
}

func (c *client) exchange(ctx context.Context, method, path string, payload []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.url(path), bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	if payload != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	body, err := c.open(request)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return c.readAll(body)
}

func (c *client) url(path string) string {
	if c.project == "" {
		return c.base + "/v1" + path
	}
	return c.base + "/v1/projects/" + url.PathEscape(c.project) + path
}

// open returns the body of an answer that is no refusal.
func (c *client) open(request *http.Request) (io.ReadCloser, error) {
	response, err := c.transport.RoundTrip(request)
	if _, final := errors.AsType[signInError](err); final {
		return nil, err
	}
	if err != nil {
		return nil, outage{fmt.Errorf("no answer from %s: %w", c.base, err)}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		c.reached.Store(true)
		return response.Body, nil
	}
	defer response.Body.Close()
	data, err := c.readAll(response.Body)
	if err != nil {
		return nil, err
	}
	return nil, c.refusal(response.StatusCode, data)
}

func (c *client) readAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxAnswerSize))
	if err != nil {
		return nil, c.cutOff(err)
	}
	return data, nil
}

func (c *client) cutOff(cause error) error {
	return outage{fmt.Errorf("the answer from %s was cut off: %w", c.base, cause)}
}

func (c *client) refusal(status int, body []byte) error {
	var envelope struct{ Error *apiError }
	err := fmt.Errorf("%s answered %d %s, and not as a gateway does", c.base, status, http.StatusText(status))
	if json.Unmarshal(body, &envelope) == nil && envelope.Error != nil && envelope.Error.Message != "" {
		err = envelope.Error
	}
	switch status {
	case http.StatusUnauthorized:
		return withHint(err, "Set GATEWAY_TOKEN to a token that the server accepts.")
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return outage{err}
	}
	return err
}

func deploymentPath(name string) string { return "/deployments/" + url.PathEscape(name) }

func (c *client) deployment(ctx context.Context, name string) (*model.Deployment, error) {
	return get[model.Deployment](ctx, c, deploymentPath(name))
}

func (c *client) resources(ctx context.Context, name string) ([]model.Resource, error) {
	return all[model.Resource](ctx, c, deploymentPath(name)+"/resources", "resources")
}

func (c *client) manifest(ctx context.Context, name, manifest string) (*model.Manifest, error) {
	return get[model.Manifest](ctx, c, deploymentPath(name)+"/manifests/"+url.PathEscape(manifest)+"?expanded=false")
}

// start sends a write. Once it is on its way it is not interrupted, or its operation would run unseen.
func (c *client) start(ctx context.Context, method, path string, body any) (*model.Operation, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return call[model.Operation](context.WithoutCancel(ctx), c, method, path, body)
}

// guarded is the body of a write that holds only while the deployment is as it was read.
type guarded struct {
	Fingerprint string `json:"fingerprint"`
}

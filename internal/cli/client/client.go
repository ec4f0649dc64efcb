// Package client calls a gateway's /v1 routes, and signs in to a server.
package client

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

	"github.com/dm-gateway/gateway/internal/document"
)

const (
	// callTimeout is long because a plan reads every resource, under the APIs' quotas.
	callTimeout = 10 * time.Minute
	// outagePatience covers a server's restart, or the takeover of its operations by a replica.
	outagePatience = 2 * time.Minute
	maxAnswerSize  = 1 << 30
)

// Client calls one project's /v1 routes. It follows no redirect, which would take the token elsewhere.
type Client struct {
	Base, Project string
	Transport     http.RoundTripper
	// reached is set by the first answer: a server that never gave one is not worth waiting for.
	reached atomic.Bool
}

// Call sends one request to a path under the project, and returns the answer as a T.
func Call[T any](ctx context.Context, c *Client, method, path string, body any) (*T, error) {
	var payload []byte
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	data, err := c.Exchange(ctx, method, path, payload)
	if err != nil {
		return nil, err
	}
	answer := new(T)
	if err := document.DecodeJSON(data, answer); err != nil {
		return nil, fmt.Errorf("%s does not answer as a gateway does: %w", c.Base, err)
	}
	return answer, nil
}

// Get reads, and rides out an outage of a server that has answered before.
func Get[T any](ctx context.Context, c *Client, path string) (*T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = 3 * time.Second
	return backoff.Retry(ctx, func() (*T, error) {
		answer, err := Call[T](ctx, c, http.MethodGet, path, nil)
		if _, passing := errors.AsType[outage](err); err != nil && (!passing || !c.reached.Load()) {
			return nil, backoff.Permanent(err)
		}
		return answer, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(outagePatience))
}

// Each visits the items that a list has under a key, page by page, until visit returns false.
func Each[T any](ctx context.Context, c *Client, path, key string, visit func(T) bool) error {
	for query := ""; ; {
		page, err := Get[map[string]json.RawMessage](ctx, c, path+query)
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

// All returns a whole list.
func All[T any](ctx context.Context, c *Client, path, key string) ([]T, error) {
	items := []T{}
	err := Each(ctx, c, path, key, func(item T) bool {
		items = append(items, item)
		return true
	})
	return items, err
}

// Exchange sends JSON and returns the answer as it came.
func (c *Client) Exchange(ctx context.Context, method, path string, payload []byte) ([]byte, error) {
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

func (c *Client) url(path string) string {
	if c.Project == "" {
		return c.Base + "/v1" + path
	}
	return c.Base + "/v1/projects/" + url.PathEscape(c.Project) + path
}

// open returns the body of an answer that is no refusal.
func (c *Client) open(request *http.Request) (io.ReadCloser, error) {
	response, err := c.Transport.RoundTrip(request)
	if _, final := errors.AsType[signInError](err); final {
		return nil, err
	}
	if err != nil {
		return nil, outage{fmt.Errorf("no answer from %s: %w", c.Base, err)}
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

func (c *Client) readAll(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxAnswerSize))
	if err != nil {
		return nil, c.cutOff(err)
	}
	return data, nil
}

func (c *Client) cutOff(cause error) error {
	return outage{fmt.Errorf("the answer from %s was cut off: %w", c.Base, cause)}
}

func (c *Client) refusal(status int, body []byte) error {
	var envelope struct{ Error *Refusal }
	err := fmt.Errorf("%s answered %d %s, and not as a gateway does", c.Base, status, http.StatusText(status))
	if json.Unmarshal(body, &envelope) == nil && envelope.Error != nil && envelope.Error.Message != "" {
		err = envelope.Error
	}
	switch status {
	case http.StatusUnauthorized:
		return WithHint(err, "Set GATEWAY_TOKEN to a token that the server accepts.")
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return outage{err}
	}
	return err
}

// PostGzipped is Exchange for JSON that is compressed.
func (c *Client) PostGzipped(ctx context.Context, path string, payload []byte) ([]byte, error) {
	packed := &Client{Base: c.Base, Project: c.Project, Transport: gzipped{c.Transport}}
	return packed.Exchange(ctx, http.MethodPost, path, payload)
}

// gzipped sends requests whose bodies are compressed.
type gzipped struct{ http.RoundTripper }

func (g gzipped) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Content-Encoding", "gzip")
	return g.RoundTripper.RoundTrip(request)
}

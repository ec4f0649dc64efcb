package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	ownAPI = "/v1/projects/" + project
	dmAPI  = "/deploymentmanager/v2/projects/" + project + "/global"
)

// try sends a request, which must be answered with 200, and decodes the answer if into is given.
func (s *server) try(method, path string, body, into any) error {
	answer, err := s.send(method, path, body)
	if err != nil || into == nil {
		return err
	}
	return json.Unmarshal(answer, into)
}

// send is try for an answer that need not be JSON.
func (s *server) send(method, path string, body any) ([]byte, error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequest(method, s.url+path, &content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+cmp.Or(s.token, token))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s %.2000s", method, path, response.Status, answer)
	}
	return answer, err
}

// get returns how long the answer took.
func (s *server) get(path string) time.Duration {
	return timed(func() { s.lab.check(s.try(http.MethodGet, path, nil, nil)) })
}

// getAll reads every page of a list whose path has a query already.
func (s *server) getAll(path string) time.Duration {
	return timed(func() {
		for next, first := "", true; first || next != ""; first = false {
			var page struct{ NextPageToken string }
			s.lab.check(s.try(http.MethodGet, path+"&pageToken="+url.QueryEscape(next), nil, &page))
			next = page.NextPageToken
		}
	})
}

// operate starts an operation and waits for its success.
func (s *server) operate(method, path string, body any) error {
	var op struct {
		Name, Status string
		Errors       json.RawMessage
	}
	err := s.try(method, path, body, &op)
	for err == nil && op.Status != "DONE" {
		err = s.try(http.MethodGet, ownAPI+"/operations/"+op.Name+"?wait=1m", nil, &op)
	}
	if op.Errors != nil {
		return fmt.Errorf("%s %s failed: %.2000s", method, path, op.Errors)
	}
	return err
}

func deploymentAt(name string) string { return ownAPI + "/deployments/" + name }

func requestFor(config string) map[string]any {
	return map[string]any{"source": map[string]string{"config": config}}
}

func (s *server) apply(name, config string) error {
	return s.operate(http.MethodPost, deploymentAt(name)+":apply", requestFor(config))
}

// plan fails unless the plan has that many changes.
func (s *server) plan(name string, request map[string]any, changes int) error {
	var plan struct{ Changes []struct{} }
	err := s.try(http.MethodPost, deploymentAt(name)+":plan", request, &plan)
	if err == nil && len(plan.Changes) != changes {
		return fmt.Errorf("the plan of %s has %d changes, not %d", name, len(plan.Changes), changes)
	}
	return err
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// atOnce makes many calls, a few dozen at a time.
func (l *lab) atOnce(count int, call func(i int) error) {
	var group errgroup.Group
	group.SetLimit(32)
	for i := range count {
		group.Go(func() error { return call(i) })
	}
	l.check(group.Wait())
}

package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const endpoint = "https://deploymentmanager.googleapis.com/"

// The parts of Deployment Manager's resources that an import uses.
type (
	dmDeployment struct {
		Name, Description string
		Labels            []model.Label
		// Manifest is the URL of the last one that was applied whole.
		Manifest  string
		Update    struct{ Manifest string }
		Operation struct{ Name, Status string }
	}
	dmManifest struct {
		Name                   string
		InsertTime             stamp
		Config                 struct{ Content string }
		Imports                []template.Import
		ExpandedConfig, Layout string
	}
	dmResource struct {
		Name, URL, Manifest, FinalProperties string
		InsertTime                           stamp
		Update                               struct{ Intent, State string }
	}
)

// stamp is RFC 3339 text, which may be absent.
type stamp string

func (s stamp) time() time.Time {
	t, _ := time.Parse(time.RFC3339, string(s))
	return t.UTC()
}

// source is one project in Deployment Manager.
type source struct {
	calls   *upstream.Client
	project string
}

func (im *Importer) source(t model.Target) source {
	return source{im.Upstream.As(t.Actor.ActAs), t.Project}
}

// get reads a path under the project. Links in answers are never followed: only their last parts are used.
func (s source) get(ctx context.Context, version, path, method string, into any) error {
	response, err := s.calls.Do(ctx, upstream.Request{
		Method: http.MethodGet, Sign: true, Project: s.project, MethodID: "deploymentmanager." + method,
		URL: endpoint + "deploymentmanager/" + version + "/projects/" + url.PathEscape(s.project) + "/global/" + path,
	})
	if err != nil {
		return fmt.Errorf("cannot read Deployment Manager: %w", err)
	}
	if err := budget.Take(ctx, budget.Decoded(len(response.Body))); err != nil {
		return err
	}
	if err := document.DecodeJSON(response.Body, into); err != nil {
		return fmt.Errorf("cannot read Deployment Manager's answer to %s: %w", method, err)
	}
	return nil
}

func list[T any](ctx context.Context, s source, version, path, collection string) ([]T, error) {
	var all []T
	seen := map[string]bool{}
	for token := ""; !seen[token]; {
		query := url.Values{"maxResults": {"500"}}
		if token != "" {
			query.Set("pageToken", token)
		}
		var page map[string]json.RawMessage
		if err := s.get(ctx, version, path+"?"+query.Encode(), collection+".list", &page); err != nil {
			return nil, err
		}
		var items []T
		if data := page[collection]; data != nil {
			if err := document.DecodeJSON(data, &items); err != nil {
				return nil, fmt.Errorf("cannot read Deployment Manager's list of %s: %w", collection, err)
			}
		}
		all, seen[token], token = append(all, items...), true, ""
		_ = json.Unmarshal(page["nextPageToken"], &token) // absent on the last page
	}
	return all, nil
}

func deploymentPath(name string) string { return "deployments/" + url.PathEscape(name) }

func lastPart(link string) string { return link[strings.LastIndexByte(link, '/')+1:] }

func (s source) deployment(ctx context.Context, name string) (d dmDeployment, err error) {
	err = s.get(ctx, "v2", deploymentPath(name), "deployments.get", &d)
	return d, err
}

// manifest returns nil for an empty link.
func (s source) manifest(ctx context.Context, deployment, link string) (*dmManifest, error) {
	if link == "" {
		return nil, nil
	}
	m := &dmManifest{Name: lastPart(link)}
	return m, s.get(ctx, "v2", deploymentPath(deployment)+"/manifests/"+url.PathEscape(m.Name), "manifests.get", m)
}

package access

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/dm-gateway/gateway/internal/upstream"
)

// permissionCheck asks Google, with a caller's own token, which IAM permissions they hold.
type permissionCheck struct {
	google *googleCheck
	token  string
	hash   digest
}

// raise returns the higher of granted and the role that the caller's permissions give. Google is asked
// only if that could make a difference.
func (p *permissionCheck) raise(ctx context.Context, project string, granted Role) (Role, error) {
	for _, offered := range p.google.policy.permissions[project] {
		if offered > granted {
			role, err := p.role(ctx, project)
			if err != nil {
				return None, err
			}
			return max(role, granted), nil
		}
	}
	return granted, nil
}

func (p *permissionCheck) role(ctx context.Context, project string) (Role, error) {
	return p.google.held.get(ctx, string(p.hash[:])+project, func(ctx context.Context) answer[Role] {
		offered := p.google.policy.permissions[project]
		held, err := HeldPermissions(ctx, p.asCaller, project, slices.Sorted(maps.Keys(offered)))
		switch kind := upstream.KindOf(err); {
		case kind == upstream.Unauthenticated:
			return answer[Role]{err: errNotGoogles(), expires: time.Now().Add(refusedFor)}
		case err != nil && kind != upstream.Denied && kind != upstream.NotFound:
			return answer[Role]{err: fmt.Errorf("cannot check the caller's permissions in project %s: %w", project, err)}
		}
		role := None
		for _, permission := range held {
			role = max(role, offered[permission])
		}
		return answer[Role]{value: role, expires: time.Now().Add(acceptedFor)}
	})
}

func (p *permissionCheck) asCaller(ctx context.Context, request upstream.Request) (*upstream.Response, error) {
	return p.google.upstream.DoAsCaller(ctx, p.token, request)
}

// Sender makes a call to Google as someone: the gateway, or one of its callers.
type Sender func(context.Context, upstream.Request) (*upstream.Response, error)

type permissionList struct {
	Permissions []string `json:"permissions"`
}

// HeldPermissions returns those of the permissions that the sender holds on a project.
func HeldPermissions(ctx context.Context, send Sender, project string, permissions []string) ([]string, error) {
	body, err := json.Marshal(permissionList{permissions})
	if err != nil {
		return nil, err
	}
	response, err := send(ctx, upstream.Request{
		Method: http.MethodPost, Body: body, Sign: true, Project: project,
		MethodID: "cloudresourcemanager.projects.testIamPermissions",
		URL:      "https://cloudresourcemanager.googleapis.com/v1/projects/" + url.PathEscape(project) + ":testIamPermissions",
	})
	if err != nil {
		return nil, err
	}
	var held permissionList
	err = json.Unmarshal(response.Body, &held)
	return held.Permissions, err
}

package deployapi

import (
	"context"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

// The routes here name no project, and answer for all that the caller may view.

// viewable returns those of the listed projects in which the caller is at least a viewer.
func viewable(c *rest.Call, list func(context.Context) ([]string, error)) ([]string, error) {
	all, err := list(c.Ctx)
	if err != nil {
		return nil, err
	}
	var visible []string
	for _, project := range all {
		role, err := c.Caller.Role(c.Ctx, project)
		if err != nil {
			return nil, err
		}
		if role >= access.Viewer {
			visible = append(visible, project)
		}
	}
	return visible, nil
}

// across joins the lists of sorted projects into one. Its page token is a project, a slash, and that project's token.
func across[T any](projects []string, fetch func(project string, page model.Page) ([]T, string, error)) rest.Pager[T] {
	return func(page model.Page) (items []T, _ string, _ error) {
		from, token, valid := strings.Cut(page.Token, "/")
		if page.Token != "" && !valid {
			return nil, "", rest.Invalid("the page token %q is not one that this list gave", page.Token)
		}
		at, resumes := slices.BinarySearch(projects, from)
		if !resumes {
			token = ""
		}
		for at < len(projects) {
			if len(items) == page.Size {
				return items, projects[at] + "/" + token, nil
			}
			more, next, err := fetch(projects[at], model.Page{Token: token, Size: page.Size - len(items)})
			if err != nil {
				return nil, "", err
			}
			items = append(items, more...)
			token = next
			if token == "" {
				at++
			}
		}
		return items, "", nil
	}
}

func (a api) projects(c *rest.Call) (any, error) {
	projects, err := viewable(c, a.service.Projects)
	return rest.List("projects", projects, ""), err
}

func (a api) allDeployments(c *rest.Call) (any, error) {
	projects, err := viewable(c, a.service.Projects)
	if err != nil {
		return nil, err
	}
	return paged(c, "deployments", across(projects, func(project string, page model.Page) ([]*model.Deployment, string, error) {
		return a.service.Deployments(c.Ctx, project, page)
	}))
}

func (a api) openPlans(c *rest.Call) (any, error) {
	projects, err := viewable(c, a.service.Plans.Projects)
	if err != nil {
		return nil, err
	}
	return paged(c, "plans", across(projects, func(project string, page model.Page) ([]*model.SavedPlan, string, error) {
		return a.service.Plans.Open(c.Ctx, project, c.Access.Approvals(project), page)
	}))
}

func (a api) searchOwners(c *rest.Call) (any, error) {
	if err := c.Accept("query"); err != nil {
		return nil, err
	}
	projects, err := viewable(c, a.service.Projects)
	if err != nil {
		return nil, err
	}
	return a.service.Owners.Search(c.Ctx, projects, c.Query("query"))
}

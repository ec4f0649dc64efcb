package migrate

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/access"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/upstream"
)

//go:embed permissions.yaml
var irregularPermissions []byte

// maxTested is the most permissions that Google tests in one call.
const maxTested = 100

// Permission is one that the gateway's account lacks in a project.
type Permission struct {
	Project    string   `json:"project"`
	Permission string   `json:"permission"`
	Resources  []string `json:"resources"`
}

// check adds what the gateway's account may not do. Deployment Manager acted as another account.
func (im *Importer) check(ctx context.Context, t model.Target, imported *model.ImportReport) *Report {
	report := &Report{ImportReport: *imported}
	var irregular map[string]string
	if err := document.Unmarshal("permissions.yaml", irregularPermissions, &irregular); err != nil {
		panic(err)
	}
	users := map[string]map[string][]string{} // by project and permission
	for _, need := range imported.Needs {
		project, permission := cmp.Or(need.Project, t.Project), permissionOf(need, irregular)
		if permission == "" || !t.Actor.Reaches(project) {
			continue
		}
		if users[project] == nil {
			users[project] = map[string][]string{}
		}
		users[project][permission] = append(users[project][permission], need.Resource)
	}
	for _, project := range slices.Sorted(maps.Keys(users)) {
		lacked, unknown, err := lacks(ctx, im.Upstream.As(t.Actor.ActAs).Do, project, slices.Sorted(maps.Keys(users[project])))
		if err != nil {
			report.Warnings = append(report.Warnings, note("the gateway's permissions in %s were not checked: %v", project, err))
		} else if len(unknown) > 0 {
			report.Warnings = append(report.Warnings, note("not checked, as IAM calls them otherwise: %s", strings.Join(unknown, ", ")))
		}
		for _, permission := range lacked {
			report.MissingPermissions = append(report.MissingPermissions, Permission{project, permission, slices.Compact(users[project][permission])})
		}
	}
	return report
}

// permissionOf guesses a method's permission: run.services.update for run.projects.locations.services.patch.
func permissionOf(need model.Need, irregular map[string]string) string {
	parts := strings.Split(need.MethodID, ".")
	if len(parts) < 3 {
		return ""
	}
	verb := cmp.Or(string(need.Verb), parts[len(parts)-1])
	verb = cmp.Or(map[string]string{"insert": "create", "patch": "update"}[verb], verb)
	permission := parts[0] + "." + parts[len(parts)-2] + "." + verb
	for start, spelt := range irregular {
		if rest, found := strings.CutPrefix(permission, start); found {
			return spelt + rest
		}
	}
	return permission
}

// lacks asks IAM. That refuses a whole list for one name that it does not know, so such a list is
// halved until the name is found: a wrong guess is never reported as missing.
func lacks(ctx context.Context, send access.Sender, project string, permissions []string) (lacked, unknown []string, err error) {
	if len(permissions) <= maxTested {
		held, err := access.HeldPermissions(ctx, send, project, permissions)
		switch {
		case err == nil:
			return slices.DeleteFunc(slices.Clone(permissions), func(p string) bool { return slices.Contains(held, p) }), nil, nil
		case upstream.KindOf(err) != upstream.Invalid:
			return nil, nil, err
		case len(permissions) == 1:
			return nil, permissions, nil
		}
	}
	for half := range slices.Chunk(permissions, (len(permissions)+1)/2) {
		more, moreUnknown, err := lacks(ctx, send, project, half)
		if err != nil {
			return nil, nil, err
		}
		lacked, unknown = append(lacked, more...), append(unknown, moreUnknown...)
	}
	return lacked, unknown, nil
}

func permissionFaults(missing []Permission) (faults model.Faults) {
	byProject := map[string][]string{}
	for _, p := range missing {
		byProject[p.Project] = append(byProject[p.Project], p.Permission)
	}
	for _, project := range slices.Sorted(maps.Keys(byProject)) {
		faults = append(faults, model.Fault{
			Code:    model.CodeConditionNotMet,
			Message: fmt.Sprintf("in project %s the gateway's account lacks %s", project, strings.Join(byProject[project], ", ")),
			Hint:    "Deployment Manager acted as the project's cloudservices account; give the gateway's the same roles, and import again",
		})
	}
	return faults
}

package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/iampolicy"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// With Options.GrantDelay, the sandbox checks one permission: that a Cloud Run workload may read its secrets.

const secretService = "secretmanager" + api.Domain

// secretDenial returns Cloud Run's complaint about the first secret that a workload's account cannot read, or "".
func secretDenial(c *api.Call, workload obj.Map) string {
	if c.Timing.GrantDelay == 0 {
		return ""
	}
	account := obj.Text(taskOf(workload), "serviceAccount")
	for _, secret := range secretsOf(c, taskOf(workload)) {
		readsBy := func(role string) bool {
			granted := role + " serviceAccount:" + account
			return iampolicy.Holds(c, secretService, secret, granted) || iampolicy.Holds(c, "cloudresourcemanager"+api.Domain, respath.Owner(secret), granted)
		}
		if !slices.ContainsFunc([]string{"roles/secretmanager.secretAccessor", "roles/secretmanager.admin", "roles/owner"}, readsBy) {
			return fmt.Sprintf("Permission denied on secret: %s/versions/latest for Revision service account %s. The service account used must be granted "+
				"the 'Secret Manager Secret Accessor' role (roles/secretmanager.secretAccessor) at the secret, project or higher level.", secret, account)
		}
	}
	return ""
}

// secretsOf returns the paths of the secrets in a task's variables and volumes.
func secretsOf(c *api.Call, task obj.Map) (paths []string) {
	add := func(name string) {
		switch {
		case strings.Contains(name, "/"):
			paths = append(paths, c.Store.WithProjectID(name))
		case name != "":
			paths = append(paths, "projects/"+c.Project()+"/secrets/"+name)
		}
	}
	for _, container := range obj.Children(task, "containers") {
		for _, variable := range obj.Children(container, "env") {
			add(obj.Text(variable, "valueSource", "secretKeyRef", "secret"))
		}
	}
	for _, volume := range obj.Children(task, "volumes") {
		add(obj.Text(volume, "secret", "secret"))
	}
	return paths
}

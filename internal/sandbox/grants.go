package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// With Options.GrantDelay, the sandbox checks one permission: that a Cloud Run workload may read its secrets.

const secretService = "secretmanager" + googleDomain

// noteNewGrants records when each binding that a policy gains will have spread.
func (c *call) noteNewGrants(path string, before, after object) {
	if c.timing.GrantDelay == 0 {
		return
	}
	had := grantsOf(before)
	for _, granted := range grantsOf(after) {
		if !slices.Contains(had, granted) {
			c.store.setNote("grant", c.store.key(path)+" "+granted, c.now.Add(c.timing.GrantDelay).Format(time.RFC3339Nano))
		}
	}
}

// grantsOf lists a policy's bindings, each as "ROLE MEMBER".
func grantsOf(policy object) (grants []string) {
	for _, binding := range children(policy, "bindings") {
		for _, member := range list(binding, "members") {
			grants = append(grants, text(binding, "role")+" "+text(member))
		}
	}
	return grants
}

// holds reports whether a service's resource has a grant, "ROLE MEMBER", that has spread.
func (c *call) holds(service, path, granted string) bool {
	holders := c.store.of(service)
	r := holders.get(path)
	spread, _ := time.Parse(time.RFC3339Nano, text(c.store.note("grant", holders.key(path)+" "+granted))) // with no note, it is long past
	return r != nil && slices.Contains(grantsOf(r.Policy), granted) && !c.now.Before(spread)
}

// secretDenial returns Cloud Run's complaint about the first secret that a workload's account cannot read, or "".
func (c *call) secretDenial(workload object) string {
	if c.timing.GrantDelay == 0 {
		return ""
	}
	account := text(taskOf(workload), "serviceAccount")
	for _, secret := range c.secretsOf(taskOf(workload)) {
		readsBy := func(role string) bool {
			granted := role + " serviceAccount:" + account
			return c.holds(secretService, secret, granted) || c.holds("cloudresourcemanager"+googleDomain, ownerPath(secret), granted)
		}
		if !slices.ContainsFunc([]string{"roles/secretmanager.secretAccessor", "roles/secretmanager.admin", "roles/owner"}, readsBy) {
			return fmt.Sprintf("Permission denied on secret: %s/versions/latest for Revision service account %s. The service account used must be granted "+
				"the 'Secret Manager Secret Accessor' role (roles/secretmanager.secretAccessor) at the secret, project or higher level.", secret, account)
		}
	}
	return ""
}

// secretsOf returns the paths of the secrets in a task's variables and volumes.
func (c *call) secretsOf(task object) (paths []string) {
	add := func(name string) {
		switch {
		case strings.Contains(name, "/"):
			paths = append(paths, c.store.withProjectID(name))
		case name != "":
			paths = append(paths, "projects/"+c.project()+"/secrets/"+name)
		}
	}
	for _, container := range children(task, "containers") {
		for _, variable := range children(container, "env") {
			add(text(variable, "valueSource", "secretKeyRef", "secret"))
		}
	}
	for _, volume := range children(task, "volumes") {
		add(text(volume, "secret", "secret"))
	}
	return paths
}

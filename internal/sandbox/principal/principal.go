// Package principal tells every service about the service accounts and custom roles that IAM keeps.
package principal

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/lag"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

const iamService = "iam" + api.Domain

// AccountDomain ends the address of a service account, after its project's id.
const AccountDomain = ".iam.gserviceaccount.com"

// AccountPath returns where IAM keeps the account with an e-mail address.
func AccountPath(email string) string {
	_, domain, _ := strings.Cut(email, "@")
	return "projects/" + strings.TrimSuffix(domain, AccountDomain) + "/serviceAccounts/" + email
}

// AccountUnseen reports whether an account is so new that only a second create of it would find it.
func AccountUnseen(c *api.Call, path string) bool {
	return lag.YoungerThan(c, c.Timing.AccountDelay, iamService, path)
}

// AccountUsable reports whether another API accepts an account. One that the sandbox never saw is taken to exist.
func AccountUsable(c *api.Call, email, use string) bool {
	path := AccountPath(email)
	return !c.Store.Of(iamService).Deleted(path) && !AccountUnseen(c, path) && lag.Flap(c, iamService, path, use) != 1
}

// AccountID returns the unique id of the account that a member names, if a caller made it.
func AccountID(c *api.Call, member string) string {
	if email, ok := strings.CutPrefix(member, "serviceAccount:"); ok {
		if r := c.Store.Of(iamService).Resource(AccountPath(email)); r != nil {
			return obj.Text(r.Body, "uniqueId")
		}
	}
	return ""
}

// DefaultAccount returns the account of workloads that name none.
func DefaultAccount(c *api.Call) string {
	return c.Store.ProjectNumber(c.Project()) + "-compute@developer.gserviceaccount.com"
}

// ServiceAgent returns the account as which a service acts in the call's project.
func ServiceAgent(c *api.Call, service string) string {
	return "service-" + c.Store.ProjectNumber(c.Project()) + "@gcp-sa-" + service + AccountDomain
}

// RoleIsDeleted reports whether a name is that of a custom role that was deleted.
func RoleIsDeleted(c *api.Call, name string) bool {
	r := c.Store.Of(iamService).Resource(name)
	return r != nil && r.Body["deleted"] == true
}

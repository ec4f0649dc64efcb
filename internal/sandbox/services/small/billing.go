package small

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// Billing keeps each project's billing account.
func Billing() *api.Behaviour {
	info := func(c *api.Call) obj.Map {
		account := obj.Text(c.Store.Note("billing", c.Project()))
		body := obj.Map{"name": c.Path, "projectId": c.Project()}
		if account != "" {
			body["billingAccountName"], body["billingEnabled"] = account, true
		}
		return body
	}
	return &api.Behaviour{Methods: map[string]api.Handler{
		"projects.getBillingInfo": func(c *api.Call) (any, error) { return info(c), nil },
		"projects.updateBillingInfo": func(c *api.Call) (any, error) {
			account := obj.Text(c.Body, "billingAccountName")
			if account != "" && !strings.HasPrefix(account, "billingAccounts/") {
				return nil, apierr.Invalid("billingAccountName must have the form billingAccounts/ID.")
			}
			c.Store.SetNote("billing", c.Project(), account)
			return info(c), nil
		},
	}}
}

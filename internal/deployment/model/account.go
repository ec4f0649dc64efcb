package model

import (
	"slices"
	"strings"
)

// As returns the target with its calls made as the deployment's own account, if it has one. The access file is asked
// each time, so an account that the operator has taken off it is never used again.
func (t Target) As(account string) (Target, error) {
	if account == "" || account == t.Actor.ActAs {
		return t, nil
	}
	if !slices.Contains(t.Actor.Accounts, account) {
		allowed := "none"
		if len(t.Actor.Accounts) > 0 {
			allowed = strings.Join(t.Actor.Accounts, ", ")
		}
		return t, Refuse(Forbidden, "deployment %s may not act as %q, which the access file does not list under projects.%s.accounts "+
			"(it lists %s); ask the gateway's operator, or update the deployment with --credential=PROJECT_DEFAULT", t.Name, account, t.Project, allowed)
	}
	t.Actor.ActAs = account
	return t, nil
}

// AccountWarning tells a plan's reviewers that it sets the deployment's account.
func AccountWarning(account string) Warning {
	if account == "" {
		account = "the project's default account"
	}
	return Warnf(WarnAccount, "", "from this plan on, the deployment's calls are made as %s", account)
}

// Package iam emulates service accounts, their keys and access tokens, and custom roles.
package iam

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/lag"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/principal"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Behaviour is that of IAM.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{
		Envelope: apierr.StatusAndReasons,
		Admit:    admitAccount,
		Missing: func(c *api.Call, path string) error {
			if respath.After(path, "serviceAccounts") != respath.Last(path) {
				return apierr.New(apierr.NotFound, "The resource named %s was not found.", path)
			}
			return apierr.New(apierr.NotFound, "Unknown service account")
		},
		Exists: func(c *api.Call, path string) error {
			id, _, _ := strings.Cut(respath.Last(path), "@")
			if respath.After(path, "serviceAccounts") == "" {
				return apierr.New(apierr.Exists, "A resource named %s in %s already exists.", id, respath.Owner(path))
			}
			return apierr.New(apierr.Exists, "Service account %s already exists within project %s.", id, respath.Owner(path))
		},
		Implied: impliedAccount,
		Kinds: map[string]*api.Kind{
			"serviceAccounts":      {ID: accountEmail, Complete: completeAccount, Created: accountCreated},
			"serviceAccounts.keys": {ID: func(*api.Call, obj.Map) (string, error) { return fmt.Sprintf("%040x", rand.Uint64()), nil }, Complete: completeKey},
		},
		Methods: map[string]api.Handler{
			"roles.create":                createRole,
			"roles.patch":                 patchRole,
			"roles.delete":                markRole,
			"roles.undelete":              markRole,
			"roles.list":                  listRoles,
			"serviceAccounts.get":         getAccount,
			"serviceAccounts.list":        listAccounts,
			"serviceAccounts.patch":       patchAccount,
			"serviceAccounts.update":      patchAccount,
			"serviceAccounts.keys.create": createKey,
		},
	}
}

// admitAccount lets an account be named by its unique id, and its project by "-". It refuses one that is too new.
func admitAccount(c *api.Call) error {
	id := respath.After(c.Path, "serviceAccounts")
	if id == "" {
		return nil
	}
	email := strings.ToLower(id)
	if known := c.Store.Note("account", id); known != nil {
		email = obj.Text(known)
	} else if !strings.Contains(id, "@") && !ident.IsNumeric(id) {
		return apierr.Invalid("Invalid service account identifier %q: it must be an e-mail address or a unique id.", id)
	}
	c.Path = strings.Replace(c.Path, "/serviceAccounts/"+id, "/serviceAccounts/"+email, 1)
	unseen := principal.AccountUnseen(c, principal.AccountPath(email))
	if c.Project() != "-" && unseen {
		return apierr.New(apierr.NotFound, "Service account projects/%s/serviceAccounts/%s does not exist.", c.Project(), email)
	}
	if c.Project() != "-" {
		return nil
	}
	account := principal.AccountPath(email)
	if unseen || c.Lookup(account) == nil {
		return accountDenied()
	}
	c.Path = respath.Owner(account) + strings.TrimPrefix(c.Path, "projects/-")
	return nil
}

func accountDenied() error {
	return apierr.New(apierr.Denied, "Permission 'iam.serviceAccounts.get' denied on resource (or it may not exist).")
}

// impliedAccount gives the accounts that Google makes, such as a project's default one.
func impliedAccount(c *api.Call, path string) obj.Map {
	email := respath.Last(path)
	if !strings.HasSuffix(email, ".gserviceaccount.com") || strings.HasSuffix(email, principal.AccountDomain) {
		return nil
	}
	return obj.Map{"name": path, "email": email, "projectId": c.Project(), "uniqueId": "10" + fake.Digits(fake.Digest(email), 19)}
}

func accountEmail(c *api.Call, _ obj.Map) (string, error) {
	id := obj.Text(c.Body, "accountId")
	if len(id) < 6 || len(id) > 30 {
		return "", apierr.Invalid("The account ID %q does not have a length between 6 and 30.", id)
	}
	if !ident.IsLabel(id, 30) {
		return "", apierr.Invalid("The account ID %q does not match the regular expression \"[a-z]([-a-z0-9]*[a-z0-9])\".", id)
	}
	return id + "@" + c.Project() + principal.AccountDomain, nil
}

func completeAccount(c *api.Call, body, _ obj.Map) error {
	if len(obj.Text(body, "displayName")) > 100 || len(obj.Text(body, "description")) > 256 {
		return apierr.Invalid("The display name is limited to 100 bytes, and the description to 256.")
	}
	id := "10" + fake.NewDigits(19)
	obj.Fill(body, obj.Map{"email": respath.Last(c.Path), "projectId": c.Project(), "uniqueId": id, "oauth2ClientId": id})
	body["etag"] = "MDEwMjE5MjA=" // deprecated, and the same for every account
	return nil
}

func accountCreated(c *api.Call, body obj.Map) {
	c.Store.SetNote("account", obj.Text(body, "uniqueId"), body["email"])
	lag.StartFlapping(c, body)
}

func listAccounts(c *api.Call) (any, error) {
	seen := slices.DeleteFunc(c.Store.Members(c.Path), func(account store.Entry) bool { return principal.AccountUnseen(c, account.Path) })
	return c.Page(seen, store.AsStored)
}

func getAccount(c *api.Call) (any, error) {
	switch lag.Flap(c, c.API.Service, c.Path, "read") {
	case 2:
		return nil, apierr.New(apierr.NotFound, "Service account %s does not exist.", c.Path)
	case 3:
		return nil, accountDenied()
	}
	return generic.Get(c)
}

// patchAccount also serves update, which changes the display name alone. A patch answers only with what it changed.
func patchAccount(c *api.Call) (any, error) {
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	mask := "displayName"
	if c.Route.Name == "patch" {
		mask = ident.CamelCase(c.Mask())
	}
	names := strings.Split(mask, ",")
	for _, field := range names {
		if field != "displayName" && field != "description" {
			return nil, apierr.Invalid("The update mask must name display_name, description or both, not %q.", field)
		}
	}
	next, err := fields.Masked(r.Body, c.SentResource(), mask, c.ResourceSchema())
	if err != nil {
		return nil, err
	}
	result, err := generic.Replace(c, r, next)
	if err != nil || c.Route.Name != "patch" {
		return result, err
	}
	return obj.Pick(obj.Child(result), append(names, "name")...), nil
}

func completeKey(c *api.Call, body, _ obj.Map) error {
	delete(body, "privateKeyType")
	obj.Fill(body, obj.Map{
		"keyAlgorithm": "KEY_ALG_RSA_2048", "keyOrigin": "GOOGLE_PROVIDED", "keyType": "USER_MANAGED",
		"validAfterTime": fake.Timestamp(c.Now), "validBeforeTime": "9999-12-31T23:59:59Z",
	})
	return nil
}

// createKey answers with the private half, which no later read has. It is not a real key.
func createKey(c *api.Call) (any, error) {
	key, err := generic.Create(c)
	if err != nil {
		return nil, err
	}
	file := fmt.Sprintf(`{"type":"service_account","client_email":%q,"private_key":"sandbox"}`, respath.After(c.Path, "serviceAccounts"))
	return obj.With(obj.Child(key), obj.Map{
		"privateKeyType": "TYPE_GOOGLE_CREDENTIALS_FILE", "privateKeyData": base64.StdEncoding.EncodeToString([]byte(file)),
	}), nil
}

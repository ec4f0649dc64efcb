package sandbox

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	iamService    = "iam" + googleDomain
	accountDomain = ".iam.gserviceaccount.com"
)

// flappingTime is how long after its creation a resource may still be reported missing.
const flappingTime = 10 * time.Second

func iamBehaviour() *behaviour {
	return &behaviour{
		envelope: withBoth,
		admit:    admitAccount,
		missing: func(c *call, path string) error {
			if segmentAfter(path, "serviceAccounts") != lastSegment(path) {
				return failure(codeNotFound, "The resource named %s was not found.", path)
			}
			return failure(codeNotFound, "Unknown service account")
		},
		exists: func(c *call, path string) error {
			id, _, _ := strings.Cut(lastSegment(path), "@")
			if segmentAfter(path, "serviceAccounts") == "" {
				return failure(codeExists, "A resource named %s in %s already exists.", id, ownerPath(path))
			}
			return failure(codeExists, "Service account %s already exists within project %s.", id, ownerPath(path))
		},
		implied: impliedAccount,
		kinds: map[string]*kind{
			"serviceAccounts":      {id: accountEmail, complete: completeAccount, created: accountCreated},
			"serviceAccounts.keys": {id: func(*call, object) (string, error) { return fmt.Sprintf("%040x", rand.Uint64()), nil }, complete: completeKey},
		},
		methods: map[string]handler{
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

// accountPath returns where IAM keeps the account with an e-mail address.
func accountPath(email string) string {
	_, domain, _ := strings.Cut(email, "@")
	return "projects/" + strings.TrimSuffix(domain, accountDomain) + "/serviceAccounts/" + email
}

// admitAccount lets an account be named by its unique id, and its project by "-". It refuses one that is too new.
func admitAccount(c *call) error {
	id := segmentAfter(c.path, "serviceAccounts")
	if id == "" {
		return nil
	}
	email := strings.ToLower(id)
	if known := c.store.note("account", id); known != nil {
		email = text(known)
	} else if !strings.Contains(id, "@") && strings.Trim(id, "0123456789") != "" {
		return invalid("Invalid service account identifier %q: it must be an e-mail address or a unique id.", id)
	}
	c.path = strings.Replace(c.path, "/serviceAccounts/"+id, "/serviceAccounts/"+email, 1)
	unseen := c.accountUnseen(accountPath(email))
	if c.project() != "-" && unseen {
		return failure(codeNotFound, "Service account projects/%s/serviceAccounts/%s does not exist.", c.project(), email)
	}
	if c.project() != "-" {
		return nil
	}
	account := accountPath(email)
	if unseen || c.lookup(account) == nil {
		return accountDenied()
	}
	c.path = ownerPath(account) + strings.TrimPrefix(c.path, "projects/-")
	return nil
}

func accountDenied() error {
	return failure(codeDenied, "Permission 'iam.serviceAccounts.get' denied on resource (or it may not exist).")
}

// impliedAccount gives the accounts that Google makes, such as a project's default one.
func impliedAccount(c *call, path string) object {
	email := lastSegment(path)
	if !strings.HasSuffix(email, ".gserviceaccount.com") || strings.HasSuffix(email, accountDomain) {
		return nil
	}
	return object{"name": path, "email": email, "projectId": c.project(), "uniqueId": "10" + digits(digest(email), 19)}
}

func accountEmail(c *call, _ object) (string, error) {
	id := text(c.body, "accountId")
	if len(id) < 6 || len(id) > 30 {
		return "", invalid("The account ID %q does not have a length between 6 and 30.", id)
	}
	if !isLabel(id, 30) {
		return "", invalid("The account ID %q does not match the regular expression \"[a-z]([-a-z0-9]*[a-z0-9])\".", id)
	}
	return id + "@" + c.project() + accountDomain, nil
}

// isLabel reports whether an id has lower-case letters, digits and inner hyphens only, and starts with a letter.
func isLabel(id string, longest int) bool {
	return id != "" && len(id) <= longest && 'a' <= id[0] && id[0] <= 'z' && !strings.HasSuffix(id, "-") &&
		strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func completeAccount(c *call, body, _ object) error {
	if len(text(body, "displayName")) > 100 || len(text(body, "description")) > 256 {
		return invalid("The display name is limited to 100 bytes, and the description to 256.")
	}
	id := "10" + newDigits(19)
	fill(body, object{"email": lastSegment(c.path), "projectId": c.project(), "uniqueId": id, "oauth2ClientId": id})
	body["etag"] = "MDEwMjE5MjA=" // deprecated, and the same for every account
	return nil
}

func accountCreated(c *call, body object) {
	c.store.setNote("account", text(body, "uniqueId"), body["email"])
	startFlapping(c, body)
}

// startFlapping notes when the resource at c.path was made. It fits a kind's Created hook.
func startFlapping(c *call, _ object) {
	c.store.edit(c.path, func(r *record) { r.Notes = object{"created": timestamp(c.now)} })
}

// youngerThan reports whether a resource that notes its creation was made less than that long ago.
func (c *call) youngerThan(age time.Duration, service, path string) bool {
	if age == 0 {
		return false
	}
	r := c.store.of(service).resource(path)
	if r == nil {
		return false
	}
	created, err := time.Parse(time.RFC3339Nano, text(r.Notes, "created"))
	return err == nil && c.now.Sub(created) < age
}

// accountUnseen reports whether an account is so new that only a second create of it would find it.
func (c *call) accountUnseen(path string) bool {
	return c.youngerThan(c.timing.AccountDelay, iamService, path)
}

func listAccounts(c *call) (any, error) {
	seen := slices.DeleteFunc(c.store.members(c.path), func(account entry) bool { return c.accountUnseen(account.path) })
	return c.page(seen, asStored)
}

// flap counts one use of something new, and returns how many such uses there have been.
// It returns zero once the news has spread.
func (c *call) flap(service, path, use string) int {
	if !c.timing.Flapping || !c.youngerThan(flappingTime, service, path) {
		return 0
	}
	return c.store.of(service).countUse(path, use)
}

func getAccount(c *call) (any, error) {
	switch c.flap(c.api.service, c.path, "read") {
	case 2:
		return nil, failure(codeNotFound, "Service account %s does not exist.", c.path)
	case 3:
		return nil, accountDenied()
	}
	return getResource(c)
}

// accountUsable reports whether another API accepts an account. One that the sandbox never saw is taken to exist.
func (c *call) accountUsable(email, use string) bool {
	path := accountPath(email)
	return !c.store.of(iamService).deleted(path) && !c.accountUnseen(path) && c.flap(iamService, path, use) != 1
}

// accountID returns the unique id of the account that a member names, if a caller made it.
func (c *call) accountID(member string) string {
	if email, ok := strings.CutPrefix(member, "serviceAccount:"); ok {
		if r := c.store.of(iamService).resource(accountPath(email)); r != nil {
			return text(r.Body, "uniqueId")
		}
	}
	return ""
}

// accountIDs returns the unique ids of a policy's members: a grant is to an account, not to its address.
func (c *call) accountIDs(policy object) object {
	ids := object{}
	for _, binding := range children(policy, "bindings") {
		for _, member := range list(binding, "members") {
			if id := c.accountID(text(member)); id != "" {
				ids[text(member)] = id
			}
		}
	}
	return ids
}

// patchAccount also serves update, which changes the display name alone. A patch answers only with what it changed.
func patchAccount(c *call) (any, error) {
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	mask := "displayName"
	if c.route.Name == "patch" {
		mask = camelCase(c.mask())
	}
	fields := strings.Split(mask, ",")
	for _, field := range fields {
		if field != "displayName" && field != "description" {
			return nil, invalid("The update mask must name display_name, description or both, not %q.", field)
		}
	}
	next, err := masked(r.Body, c.sentResource(), mask, c.resourceSchema())
	if err != nil {
		return nil, err
	}
	result, err := c.replace(r, next)
	if err != nil || c.route.Name != "patch" {
		return result, err
	}
	return pick(child(result), append(fields, "name")...), nil
}

func completeKey(c *call, body, _ object) error {
	delete(body, "privateKeyType")
	fill(body, object{
		"keyAlgorithm": "KEY_ALG_RSA_2048", "keyOrigin": "GOOGLE_PROVIDED", "keyType": "USER_MANAGED",
		"validAfterTime": timestamp(c.now), "validBeforeTime": "9999-12-31T23:59:59Z",
	})
	return nil
}

// createKey answers with the private half, which no later read has. It is not a real key.
func createKey(c *call) (any, error) {
	key, err := createResource(c)
	if err != nil {
		return nil, err
	}
	file := fmt.Sprintf(`{"type":"service_account","client_email":%q,"private_key":"sandbox"}`, segmentAfter(c.path, "serviceAccounts"))
	return with(child(key), object{
		"privateKeyType": "TYPE_GOOGLE_CREDENTIALS_FILE", "privateKeyData": base64.StdEncoding.EncodeToString([]byte(file)),
	}), nil
}

package access

import (
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
)

const (
	tokenPrefix   = "token:"
	mainTokenName = "gateway"
	// minTokenLength keeps a token from being guessed.
	minTokenLength = 16
)

// accessFile is the operator's file as it is written.
type accessFile struct {
	Audiences []string                `json:"audiences"`
	Tokens    []tokenEntry            `json:"tokens"`
	Grants    []grantEntry            `json:"grants"`
	Projects  map[string]projectEntry `json:"projects"`
}

type projectEntry struct {
	ActAs     string   `json:"actAs"`
	Accounts  []string `json:"accounts"`
	Approvals *int     `json:"approvals"`
}

type tokenEntry struct {
	Name   string `json:"name"`
	Token  string `json:"token"`
	SHA256 string `json:"sha256"`
}

type grantEntry struct {
	Role       string   `json:"role"`
	Projects   []string `json:"projects"`
	Members    []string `json:"members"`
	Permission string   `json:"permission"`
}

// policy is the access file, checked and indexed.
type policy struct {
	audiences   []string
	tokens      map[digest]string          // to the member, token:NAME
	members     map[string]roles           // by token:NAME, or e-mail address in lower case
	permissions map[string]map[string]Role // by project, then IAM permission
	projects    []string                   // all that the file names, sorted
	accounts    map[string]string          // the service account to act as, by project
	choices     map[string][]string        // the accounts that deployments may choose, by project
	approvals   map[string]int             // how many a change takes, by project
}

func (p *policy) needsGoogle() bool {
	return len(p.permissions) > 0 || len(p.members) > len(p.tokens)
}

func loadPolicy(path string) (*policy, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the access file: %w", err)
	}
	root, problems := document.ParseStrict(path, data)
	if problems != nil {
		return nil, problems
	}
	var file accessFile
	if err := root.Decode(&file); err != nil {
		return nil, err
	}
	r := policyReader{
		policy: policy{
			audiences: file.Audiences, tokens: map[digest]string{},
			members: map[string]roles{}, permissions: map[string]map[string]Role{}, accounts: map[string]string{},
			approvals: map[string]int{}, choices: map[string][]string{},
		},
		root:       root,
		project:    regexp.MustCompile(`^([a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*$`),
		permission: regexp.MustCompile(`^[\w./-]+\.\w+\.\w+$`),
	}
	for i, token := range file.Tokens {
		r.addToken(fmt.Sprintf("tokens[%d]", i), token)
	}
	for i, grant := range file.Grants {
		r.addGrant(fmt.Sprintf("grants[%d]", i), grant)
	}
	for _, project := range slices.Sorted(maps.Keys(file.Projects)) {
		r.addSettings(project, file.Projects[project])
	}
	slices.Sort(r.projects)
	r.projects = slices.Compact(r.projects)
	return &r.policy, r.problems.Err()
}

// policyReader builds a policy, and collects every mistake in the file.
type policyReader struct {
	policy
	root                *document.Node
	project, permission *regexp.Regexp
	problems            document.Problems
}

func (r *policyReader) report(at, format string, args ...any) {
	path, _ := document.ParsePath(at)
	r.problems = append(r.problems, document.Problem{Position: r.root.Locate(path), Path: at, Message: fmt.Sprintf(format, args...)})
}

func (r *policyReader) addToken(at string, entry tokenEntry) {
	member := tokenPrefix + entry.Name
	if entry.Name == "" || entry.Name == mainTokenName || r.members[member] != nil {
		r.report(at, "needs a name of its own, other than %q", mainTokenName)
	}
	r.members[member] = roles{}
	hash, problem := entry.digest()
	switch {
	case problem != "":
		r.report(at, "%s", problem)
	case r.tokens[hash] != "":
		r.report(at, "is the same token as %s", r.tokens[hash])
	default:
		r.tokens[hash] = member
	}
}

func (e tokenEntry) digest() (hash digest, problem string) {
	token := strings.TrimSpace(e.Token)
	decoded, err := hex.DecodeString(strings.TrimSpace(e.SHA256))
	switch {
	case (token == "") == (e.SHA256 == ""):
		return hash, "needs either token or sha256"
	case token != "" && (len(token) < minTokenLength || !fitsHeader(token)):
		return hash, fmt.Sprintf("a token needs at least %d printable ASCII characters, with no spaces", minTokenLength)
	case token != "":
		return digestOf(token), ""
	case err != nil || len(decoded) != len(hash):
		return hash, "sha256 must be 64 hexadecimal digits"
	}
	return digest(decoded), ""
}

func (r *policyReader) addGrant(at string, grant grantEntry) {
	role := Role(slices.Index(roleNames[:], grant.Role))
	if role <= None {
		r.report(at+".role", "must be viewer, planner, editor or admin")
	}
	if len(grant.Projects) == 0 {
		r.report(at+".projects", `must list project ids, or "*" for all`)
	}
	for _, project := range grant.Projects {
		if project != AnyProject {
			r.addProject(at+".projects", project)
		}
	}
	if (len(grant.Members) == 0) == (grant.Permission == "") {
		r.report(at, "needs either members or permission")
	}
	for _, member := range grant.Members {
		held := r.rolesOf(at+".members", member)
		for _, project := range grant.Projects {
			held[project] = max(held[project], role)
		}
	}
	if grant.Permission != "" {
		r.addPermission(at, grant, role)
	}
}

func (r *policyReader) addProject(at, project string) {
	if !r.project.MatchString(project) {
		r.report(at, "%q is not a project id", project)
	}
	r.projects = append(r.projects, project)
}

var serviceAccount = document.LazyPattern(`^[a-z0-9-]+@[a-z0-9.-]+\.gserviceaccount\.com$`)

func (r *policyReader) addSettings(project string, entry projectEntry) {
	at := document.Path{}.Field("projects").Field(project).String()
	r.addProject(at, project)
	if _, err := strconv.ParseUint(project, 10, 64); err == nil {
		r.report(at, "name the project by its id, not its number")
	}
	if entry.Approvals != nil {
		r.addApprovals(at+".approvals", project, *entry.Approvals)
	}
	for i, account := range entry.Accounts {
		r.checkAccount(fmt.Sprintf("%s.accounts[%d]", at, i), project, account)
		r.choices[project] = append(r.choices[project], account)
	}
	// An entry that was cut short must not mean the gateway's own account, or no approvals.
	written := r.root.Get("projects").Get(project).Keys()
	if len(written) == 0 {
		r.report(at, "give it approvals, actAs or accounts, or take it out")
		return
	}
	if slices.Contains(written, "approvals") && entry.Approvals == nil {
		r.report(at+".approvals", "must be a number")
	}
	if !slices.Contains(written, "actAs") && (entry.Approvals != nil || len(entry.Accounts) > 0) {
		return
	}
	r.checkAccount(at+".actAs", project, entry.ActAs)
	r.accounts[project] = entry.ActAs
}

func (r *policyReader) checkAccount(at, project, account string) {
	if !serviceAccount().MatchString(account) {
		r.report(at, "must be a service account's address, such as deployer@%s.iam.gserviceaccount.com", project)
	}
}

func (r *policyReader) addApprovals(at, project string, count int) {
	if count < 0 {
		r.report(at, "must be 0 or more")
	}
	if count > 0 {
		r.approvals[project] = count
	}
}

func (r *policyReader) rolesOf(at, member string) roles {
	switch kind, name, _ := strings.Cut(member, ":"); {
	case kind+":" == tokenPrefix:
		if r.members[member] != nil {
			return r.members[member]
		}
		r.report(at, "no token is named %q", name)
	case (kind == "user" || kind == "serviceAccount") && strings.Contains(name, "@") && fitsHeader(name) && !strings.ContainsAny(name, ":*"):
		email := strings.ToLower(name)
		if r.members[email] == nil {
			r.members[email] = roles{}
		}
		return r.members[email]
	default:
		r.report(at, "%q is not user:EMAIL, serviceAccount:EMAIL or token:NAME; for groups, domains and workload identities, grant by permission", member)
	}
	return roles{}
}

func (r *policyReader) addPermission(at string, grant grantEntry, role Role) {
	if !r.permission.MatchString(grant.Permission) || strings.HasPrefix(grant.Permission, "roles/") {
		r.report(at+".permission", "%q is not an IAM permission such as run.services.update", grant.Permission)
	}
	for _, project := range grant.Projects {
		if project == AnyProject {
			r.report(at+".projects", `a permission cannot be granted on "*": anyone holds it in a project of their own`)
		}
		if r.permissions[project] == nil {
			r.permissions[project] = map[string]Role{}
		}
		r.permissions[project][grant.Permission] = max(r.permissions[project][grant.Permission], role)
	}
}

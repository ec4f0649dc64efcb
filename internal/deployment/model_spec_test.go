package deployment_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// This file has the configs that the model test draws.

const (
	topicsURL  = "pubsub.googleapis.com/v1/projects/" + project + "/topics"
	commonsURL = topicsURL + "/commons"
	redisURL   = "serviceusage.googleapis.com/v1/projects/" + project + "/services/redis.googleapis.com"
	// modelRole is the one role that the model grants.
	modelRole = "roles/viewer"
)

var sharedMembers = []string{"user:ann@example.com", "user:bob@example.com"}

// A fact is something that is or is not so in the cloud: a resource exists, a member has modelRole on it, or an API is on.
type fact struct{ url, member string }

func (f fact) String() string { return strings.TrimSpace(f.url + " " + f.member) }

type facts map[fact]bool

func (f facts) sorted() []fact {
	return slices.SortedFunc(maps.Keys(f), func(a, b fact) int { return strings.Compare(a.String(), b.String()) })
}

// sharedFacts are those that several deployments may want at once.
func sharedFacts() []fact {
	all := []fact{{url: redisURL}}
	for _, member := range sharedMembers {
		all = append(all, fact{projectURL, member}, fact{commonsURL, member})
	}
	return all
}

// spec is a config, as the choices that it is made of.
type spec struct {
	deployment string
	// Versions are the topics' and the service's labels. Zero leaves the resource out.
	topics [2]int
	web    int
	// runner adds an account, which the service runs as and the project grants to.
	runner bool
	// readers says how each topic is granted to the first of sharedMembers.
	readers [2]grantForm
	// shared has a bit for each of sharedFacts, and twice a bit for each that is declared a second time.
	shared, twice uint
	// prefix begins the name of every resource in the config, and is no part of any identity.
	prefix string
}

type grantForm int

const (
	notGranted grantForm = iota
	inAccessControl
	asResource
)

func (s spec) topicURL(i int) string { return fmt.Sprintf("%s/%s-topic%d", topicsURL, s.deployment, i) }
func (s spec) webURL() string        { return servicesURL + "/" + s.deployment + "-web" }
func (s spec) email() string         { return s.deployment + "-runner@" + project + ".iam.gserviceaccount.com" }

// edited returns the spec after a few random edits.
func (s spec) edited(random *rand.Rand) spec {
	for range 1 + random.IntN(5) {
		switch i := random.IntN(2); random.IntN(9) {
		case 0, 1:
			s.topics[i] = random.IntN(4)
		case 2:
			s.web = random.IntN(4)
		case 3:
			s.runner = !s.runner
		case 4:
			s.readers[i] = grantForm(random.IntN(3))
		case 5:
			s.twice = random.UintN(1 << len(sharedFacts()))
		case 6:
			s.prefix = []string{"", "new-"}[i]
		default:
			s.shared ^= 1 << random.IntN(len(sharedFacts()))
		}
	}
	return s
}

// declare returns the spec's config, and what is so once that has been applied.
func (s spec) declare() (model.Request, facts) {
	var lines []string
	made := facts{}
	add := func(f fact, name, typeName, properties string) {
		made[f] = true
		lines = append(lines, fmt.Sprintf("- name: %s%s\n  type: %s\n  properties: {%s}", s.prefix, name, typeName, properties))
	}
	grant := func(f fact, name, resource, member string) {
		typeName := "gcp-types/pubsub-v1:virtual.projects.topics.iamMemberBinding"
		if f.url == projectURL {
			typeName = "gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding"
		}
		add(f, name, typeName, fmt.Sprintf("resource: %q, role: %s, member: %q", resource, modelRole, member))
	}
	grantInline := func(url string) {
		made[fact{url, sharedMembers[0]}] = true
		lines = append(lines, fmt.Sprintf("  accessControl: {gcpIamPolicy: {bindings: [{role: %s, members: [%q]}]}}", modelRole, sharedMembers[0]))
	}

	for i, version := range s.topics {
		if version == 0 {
			continue
		}
		name := fmt.Sprint("topic", i)
		add(fact{url: s.topicURL(i)}, name, "gcp-types/pubsub-v1:projects.topics", fmt.Sprintf("topic: %s-%s, labels: {version: v%d}", s.deployment, name, version))
		switch s.readers[i] {
		case inAccessControl:
			grantInline(s.topicURL(i))
		case asResource:
			grant(fact{s.topicURL(i), sharedMembers[0]}, name+"-reader", "$(ref."+s.prefix+name+".name)", sharedMembers[0])
		}
	}
	runsAs := ""
	if s.runner {
		email := "$(ref." + s.prefix + "runner.email)"
		runsAs = fmt.Sprintf("serviceAccount: %q, ", email)
		add(fact{url: "iam.googleapis.com/v1/projects/" + project + "/serviceAccounts/" + s.email()},
			"runner", "gcp-types/iam-v1:projects.serviceAccounts", "accountId: "+s.deployment+"-runner")
		grant(fact{projectURL, "serviceAccount:" + s.email()}, "runner-views", project, "serviceAccount:"+email)
	}
	if s.web > 0 {
		add(fact{url: s.webURL()}, "web", "gcp-types/run-v2:projects.locations.services", fmt.Sprintf(
			"serviceId: %s-web, location: us-central1, labels: {version: v%d}, template: {%scontainers: [{image: app}]}", s.deployment, s.web, runsAs))
		grantInline(s.webURL())
	}
	for i, f := range sharedFacts() {
		for n := range (s.shared >> i & 1) * (1 + s.twice>>i&1) {
			switch name := fmt.Sprintf("shared%d-%d", i, n); f.url {
			case redisURL:
				add(f, name, "deploymentmanager.v2.virtual.enableService", "consumerId: 'project:"+project+"', serviceName: redis.googleapis.com")
			case projectURL:
				grant(f, name, project, f.member)
			default:
				grant(f, name, "projects/"+project+"/topics/commons", f.member)
			}
		}
	}
	if len(lines) == 0 {
		lines = []string{"  []"}
	}
	return config(lines...), made
}

// versions has the label of each resource that has one, by URL.
func (s spec) versions() map[string]int {
	all := map[string]int{s.topicURL(0): s.topics[0], s.topicURL(1): s.topics[1], s.webURL(): s.web}
	maps.DeleteFunc(all, func(_ string, version int) bool { return version == 0 })
	return all
}

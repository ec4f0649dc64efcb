package deployment_test

import (
	"fmt"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// numbered returns the texts that a format gives for the numbers from first on.
func numbered(format string, first, count int) (texts []string) {
	for i := range count {
		texts = append(texts, fmt.Sprintf(format, first+i))
	}
	return texts
}

func bindingOf(role string, members []string) string {
	return string(mustJSON(map[string]any{"role": role, "members": members}))
}

func topicWith(bindings string) model.Request {
	return config("- {name: news, type: pubsub.v1.topic, properties: {topic: news}, accessControl: {gcpIamPolicy: {bindings: [" + bindings + "]}}}")
}

func TestAPolicyPastGooglesLimitsIsRefusedInThePlan(t *testing.T) {
	twoRoles := func(format string, count, more int) string {
		return bindingOf("roles/pubsub.viewer", numbered(format, 0, count)) + "," + bindingOf("roles/pubsub.editor", numbered(format, 0, count+more))
	}
	for name, c := range map[string]struct {
		format string
		// fits is how many members can have two roles.
		fits    int
		refusal string
	}{
		"a user counts for each role":   {"user:u%d@example.com", 750, "1501 principals"},
		"a domain counts for each role": {"domain:d%d.example", 125, "251 groups and domains"},
		"a group counts once":           {"group:g%d@example.com", 250, "251 groups and domains"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tooMany := topicWith(twoRoles(c.format, c.fits, 1))
			w.equal("the plan's refusal", w.plan(tooMany).Changes[0].RefusalCode, model.CodeConditionNotMet)
			w.refuses(tooMany, model.CodeConditionNotMet, c.refusal)
			w.apply(topicWith(twoRoles(c.format, c.fits, 0)))
			w.refuses(tooMany, model.CodeConditionNotMet, c.refusal)
			w.apply(topicWith(twoRoles(c.format+".org", c.fits, 0))) // those that go make room
		})
	}
}

func TestOthersMembersAndEveryGrantCountAgainstThePolicysLimit(t *testing.T) {
	w := newWorld(t)
	w.outside("POST", projectURL+":setIamPolicy", `{"updateMask": "bindings,auditConfigs", "policy": {
		"bindings": [`+bindingOf(viewer, numbered("user:u%d@example.com", 0, 1497))+`],
		"auditConfigs": [{"service": "allServices", "auditLogConfigs": [{"logType": "DATA_READ", "exemptedMembers": ["user:bot@example.com"]}]}]}}`)
	grants := func(members ...string) model.Request {
		resources := []string{account}
		for i, member := range members {
			resources = append(resources, projectGrant(fmt.Sprint("grant-", i), viewer, member))
		}
		return config(resources...)
	}
	const known, late = "user:U0@example.com", "serviceAccount:$(ref.runner.email)"
	op := w.try(grants(ann, late, "user:bob@example.com"))
	w.fails(op, model.CodeConditionNotMet, "1501 principals", project)
	w.equal("faults", len(op.Errors), 1)
	w.wrote()
	w.apply(grants(ann, late, ann, known))
	w.isSettled(grants(ann, late, ann, known))
	w.refuses(grants("user:bob@example.com", late), model.CodeConditionNotMet, "later update")
	w.apply(grants(known, late))
	w.apply(grants("user:bob@example.com", late))
}

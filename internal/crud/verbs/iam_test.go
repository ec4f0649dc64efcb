package verbs_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/iam"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const projectGrant = "gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding"

func TestEveryIAMVariantKeepsConditions(t *testing.T) {
	conditional := iam.Binding{Role: "roles/viewer", Member: "user:Ann@Example.com", Condition: &iam.Condition{Title: "soon", Expression: "true"}}
	plain := iam.Binding{Role: "roles/viewer", Member: "user:bob@example.com"}
	for typ, properties := range map[string]string{
		runV2: serviceV2, runV1: serviceV1, account: `{}`, "pubsub.v1.topic": `{}`, "cloudresourcemanager.v1.project": `{}`,
		"gcp-types/run-v1:jobs": `{location: us-east1, spec: {template: {spec: {template: {spec: {containers: [{image: a}]}}}}}}`,
		"compute.v1.disk":       `{zone: us-east1-b}`, "storage.v1.bucket": `{iamConfiguration: {uniformBucketLevelAccess: {enabled: true}}}`,
	} {
		t.Run(typ, func(t *testing.T) {
			w := newWorld(t, sandbox.Options{})
			r := w.create(w.resource(typ, "thing-1", properties))
			w.ok(w.modifyPolicy(r, func(p *iam.Policy) error { p.Add(conditional); return nil }))
			w.ok(w.modifyPolicy(r, func(p *iam.Policy) error { p.Add(plain); return nil }))
			w.ok(w.modifyPolicy(r, func(p *iam.Policy) error { p.Remove(plain); return nil }))
			policy := must(w.Policies.Get(t.Context(), r))
			equal(t, "has conditional, plain", []bool{policy.Has(conditional), policy.Has(plain)}, []bool{true, false})

			w.calls()
			respelt := conditional
			respelt.Member = "user:ann@example.com"
			w.ok(w.modifyPolicy(r, func(p *iam.Policy) error { p.Add(respelt); return nil }))
			equal(t, "writes for a member that differs in case", len(w.writes()), 0)
		})
	}
}

func TestDatasetGrantIsRefusedWithNoCall(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	err := w.modifyPolicy(w.resource("bigquery.v2.dataset", "sales", `{}`), grant("roles/viewer", "allUsers"))
	equal(t, "status", statusOf(err), 405)
	equal(t, "calls", w.calls(), nil)
}

func TestGrantsShareWritesAndFailAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, sandbox.Options{Latency: 20 * time.Millisecond})
		picky := http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			body := must(io.ReadAll(r.Body))
			if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte("nobody@")) {
				http.Error(reply, `{"error":{"code":400,"status":"INVALID_ARGUMENT","message":"User nobody@example.com does not exist."}}`, http.StatusBadRequest)
				return
			}
			w.sandbox.ServeHTTP(reply, r)
		})
		w.upstream = must(upstream.New(t.Context(), upstream.Options{Handler: picky}))
		w.Client = w.anotherProcess()
		members := []string{"user:nobody@example.com"}
		for i := range 32 {
			members = append(members, fmt.Sprintf("user:u%d@example.com", i))
		}
		errs := make([]error, len(members))
		var r crud.Resource
		var wg sync.WaitGroup
		for i, member := range members {
			r = w.resource(projectGrant, "grant", `{resource: my-project, role: roles/viewer, member: "`+member+`"}`)
			r, binding := r, must(r.Declare(t.Context())).Grant
			wg.Go(func() { errs[i] = w.modifyPolicy(r, grant(binding.Role, binding.Member)) })
		}
		wg.Wait()
		equal(t, "the missing account", upstream.KindOf(errs[0]), upstream.Invalid)
		w.ok(errors.Join(errs[1:]...))
		if writes := len(w.writes()); writes > 16 {
			t.Errorf("%d writes for %d grants", writes, len(members))
		}
		policy := must(w.Policies.Get(t.Context(), r))
		for _, member := range members[1:] {
			equal(t, member, policy.Has(iam.Binding{Role: "roles/viewer", Member: member}), true)
		}
	})
}

func TestOutsideGrantBetweenReadAndWriteSurvives(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	r := w.create(w.resource("pubsub.v1.topic", "events", `{}`))
	var once sync.Once
	w.ok(w.modifyPolicy(r, func(p *iam.Policy) (err error) {
		once.Do(func() {
			_, err = w.anotherProcess().Policies.Modify(t.Context(), r, grant("roles/viewer", "user:outsider@example.com"))
		})
		p.Add(iam.Binding{Role: "roles/viewer", Member: "user:us@example.com"})
		return err
	}))
	equal(t, "members", at(must(w.Policies.Get(t.Context(), r)).JSON(), "bindings[0].members"), `["user:outsider@example.com","user:us@example.com"]`)
}

func TestGrantHasItsTargetsIdentity(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	const who = `role: roles/viewer, member: allUsers`
	for grantType, c := range map[string][3]string{
		projectGrant: {`resource: web`, "cloudresourcemanager.v1.project", `{}`},
		"gcp-types/storage-v1:virtual.buckets.iamMemberBinding":                 {`bucket: web`, "storage.v1.bucket", `{}`},
		"gcp-types/run-v2:virtual.projects.locations.services.iamMemberBinding": {`resource: projects/my-project/locations/us-east1/services/web`, runV1, serviceV1},
	} {
		granted := must(w.resource(grantType, "grant", "{"+c[0]+", "+who+"}").Declare(t.Context()))
		target := must(w.resource(c[1], "web", c[2]).Declare(t.Context()))
		equal(t, grantType, granted.Identity.Key(), target.Identity.Key())
	}
	_, err := w.resource(projectGrant, "web", "{"+who+"}").Declare(t.Context())
	equal(t, "a grant with no target", statusOf(err), 400)
}

func TestAnEditWhosePreparationFailsIsLeftOutOfTheSharedWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, sandbox.Options{Latency: 20 * time.Millisecond})
		r := w.create(w.resource("pubsub.v1.topic", "events", `{}`))
		failure := errors.New("cannot be recorded")
		var wg sync.WaitGroup
		for member, want := range map[string]error{"user:kept@example.com": nil, "user:failed@example.com": failure} {
			wg.Go(func() {
				err := w.modifyPolicy(r, func(p *iam.Policy) error {
					p.Add(iam.Binding{Role: "roles/viewer", Member: member})
					p.BeforeWrite(func() error { return want })
					return nil
				})
				equal(t, member, errors.Is(err, want), true)
			})
		}
		wg.Wait()
		equal(t, "members", at(must(w.Policies.Get(t.Context(), r)).JSON(), "bindings[0].members"), `["user:kept@example.com"]`)
	})
}

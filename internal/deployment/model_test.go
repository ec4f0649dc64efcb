package deployment_test

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// TestRandomHistories takes deployments that share grants and an API through random edits, previews, rollbacks,
// deletions, outside changes, faults, stops, restarts and crashes, and holds the cloud to a model after each.
// GATEWAY_TEST_SEEDS=N runs more histories, and -run 'RandomHistories/^7$' one of them.
func TestRandomHistories(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("GATEWAY_TEST_SEEDS"), "4"))
	if err != nil {
		t.Fatalf("GATEWAY_TEST_SEEDS: %v", err)
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			onFakeClock(t, sandbox.Options{Latency: modelLatency, Rollout: time.Duration(seed%2) * time.Second}, func(w world) {
				h := newHistory(w, uint64(seed))
				for range 30 {
					h.step()
					h.verify()
				}
				for _, d := range h.deployments {
					h.finish(h.beginDestroy(d), false)
					h.verify()
				}
			})
		})
	}
}

const (
	modelLatency = 10 * time.Millisecond
	outsider     = "user:outsider@example.com"
)

// history is a world, and what the model expects of it.
type history struct {
	world
	random      *rand.Rand
	deployments []*expectation
	// theirs is what someone else has made, which must stay.
	theirs facts
	// drifted has the URLs of the resources whose version someone else has changed.
	drifted map[string]bool
	// callsLeft counts down to the call at which interrupt is signalled.
	callsLeft atomic.Int64
	interrupt chan struct{}
}

// expectation is what the model knows of one deployment.
type expectation struct {
	name   string
	latest spec
	// may has all that a config has asked for since the last success. Must has what all of those asked for.
	may, must facts
	// applied are the changes that succeeded.
	applied []change
}

// change is an operation that takes a deployment to a spec.
type change struct {
	of       *expectation
	to       spec
	request  model.Request
	op       *model.Operation
	destroys bool
}

func newHistory(w world, seed uint64) *history {
	h := &history{world: w, random: rand.New(rand.NewPCG(seed, 0)), drifted: map[string]bool{}, interrupt: make(chan struct{}, 1)}
	h.theirs = facts{{url: commonsURL}: true}
	w.outside("PUT", commonsURL, "{}")
	for _, name := range []string{"red", "green", "blue"} {
		h.deployments = append(h.deployments, &expectation{name: name, latest: spec{deployment: name}.edited(h.random), may: facts{}, must: facts{}})
	}
	w.cloud.Before(func(sandbox.Call) {
		if h.callsLeft.Add(-1) == 0 {
			h.interrupt <- struct{}{}
		}
	})
	return h
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (h *history) step() {
	if h.random.IntN(5) == 0 {
		h.changeOutside()
		return
	}
	// Several deployments change at once, so that claims race with releases.
	var begin []func() change
	for _, i := range h.random.Perm(len(h.deployments))[:1+h.random.IntN(2)] {
		begin = append(begin, h.prepare(h.deployments[i]))
	}
	disturbed := h.random.IntN(2) == 0
	if disturbed {
		h.injectFaults()
	}
	var changes []change
	for _, begin := range begin {
		changes = append(changes, begin())
	}
	if disturbed {
		h.interruptAtRandom(changes)
	}
	for i, c := range changes {
		changes[i].op = h.ended(c.op)
	}
	h.cloud.ClearFaults()
	for _, c := range changes {
		// The other deployment may have given up a claim that this one's preview counted on.
		overtaken := len(changes) > 1 && len(c.op.Errors) > 0 && c.op.Errors[0].Code == model.CodeStalePlan
		h.finish(c, disturbed || overtaken)
	}
}

// prepare chooses a deployment's next change, and previews it if that is part of the choice.
func (h *history) prepare(d *expectation) (begin func() change) {
	c := change{of: d, to: d.latest.edited(h.random)}
	c.request, _ = c.to.declare()
	switch choice := h.random.IntN(10); {
	case choice == 0:
		return func() change { return h.beginDestroy(d) }
	case choice <= 2 && len(d.applied) > 0:
		earlier := pick(h.random, d.applied...)
		c.to = earlier.to
		c.request = model.Request{Manifest: earlier.op.Manifest}
		h.Logf("%s rolls back", d.name)
	}
	c.request.FixDrift = h.random.IntN(4) == 0
	if h.random.IntN(3) > 0 {
		return func() change { return h.begin(c, c.request) }
	}
	h.Logf("%s previews", d.name)
	h.named(d.name).preview(c.request)
	if h.random.IntN(3) == 0 {
		h.wait(h.service.CancelPreview(h.Context(), h.named(d.name).target(), ""))
		return func() change { return h.begin(c, c.request) }
	}
	return func() change { return h.begin(c, model.Request{}) }
}

func (h *history) begin(c change, request model.Request) change {
	h.Logf("%s applies %+v, fixDrift %v", c.of.name, c.to, c.request.FixDrift)
	var err error
	c.op, err = h.service.Apply(h.Context(), h.named(c.of.name).target(), request)
	h.check(err)
	return c
}

func (h *history) beginDestroy(d *expectation) change {
	c := change{of: d, to: spec{deployment: d.name}}
	if _, err := h.service.Deployment(h.Context(), project, d.name); err != nil {
		c.request, _ = c.to.declare()
		return h.begin(c, c.request)
	}
	h.Logf("%s is deleted", d.name)
	var err error
	c.destroys = true
	c.op, err = h.service.Delete(h.Context(), h.named(d.name).target(), "", "")
	h.check(err)
	return c
}

func (h *history) injectFaults() {
	for range h.random.IntN(3) {
		fault := pick(h.random,
			sandbox.Fault{Status: 400}, sandbox.Fault{Status: 403}, sandbox.Fault{Status: 503},
			sandbox.Fault{Status: 500, AfterActing: true}, sandbox.Fault{Cut: true})
		fault.MethodID = pick(h.random, "", "create|enable", "patch", "delete|disable", "setIamPolicy", "getIamPolicy", `\.get$`, "operations")
		fault.Skip = h.random.IntN(3)
		fault.Times = pick(h.random, 1, 2, 100)
		h.Logf("  fault %+v", fault)
		h.cloud.Inject(fault)
	}
}

// interruptAtRandom acts just after a call has taken effect, or just after its answer has come.
func (h *history) interruptAtRandom(changes []change) {
	calls := 1 + h.random.Int64N(16)
	after := pick(h.random, 0, modelLatency)
	how := pick(h.random, "stop", "restart", "crash", "nothing")
	h.callsLeft.Store(calls)
	select {
	case <-h.interrupt:
	case <-time.After(10 * time.Second):
		h.callsLeft.Store(0)
		synctest.Wait()
		if len(h.interrupt) == 0 {
			return
		}
		<-h.interrupt
	}
	time.Sleep(after)
	synctest.Wait()
	h.Logf("  %s, %v after call %d", how, after, calls)
	switch how {
	case "stop":
		_, _ = h.service.Stop(h.Context(), h.named(changes[0].of.name).target(), "") // it may have ended
	case "restart":
		h.restart()
	case "crash":
		h.crash()
	}
}

// crash starts again from the database as it is at this moment. Nothing that the old gateway still does has any effect.
func (w world) crash() {
	synctest.Wait()
	folder := w.TempDir()
	w.check(os.CopyFS(folder, os.DirFS(filepath.Dir(w.state))))
	w.cloud.ClearFaults()
	w.cloud.Inject(sandbox.Fault{Hang: true})
	w.stop()
	w.cloud.ClearFaults()
	w.state = filepath.Join(folder, filepath.Base(w.state))
	// A hold on a job runs out by the database's clock, which is the real one.
	db, err := sql.Open("sqlite", w.state)
	w.check(err)
	_, err = db.ExecContext(w.Context(), "UPDATE jobs SET expires = 0")
	w.check(errors.Join(err, db.Close()))
	w.start()
}

func (h *history) ended(op *model.Operation) *model.Operation {
	ctx, cancel := context.WithTimeout(h.Context(), 10*time.Minute)
	defer cancel()
	return h.wait(h.service.Wait(ctx, project, op.Name))
}

// finish brings the model up to date with how a change has ended. One that nothing disturbed must succeed.
func (h *history) finish(c change, disturbed bool) {
	d := c.of
	c.op = h.ended(c.op)
	if len(c.op.Errors) > 0 && c.op.Errors[0].Code == model.CodeDataLoss {
		h.named(d.name).preview(c.request)
		c.op = h.ended(h.begin(c, model.Request{}).op)
	}
	config, wanted := c.to.declare()
	d.latest = c.to
	if len(c.op.Errors) > 0 {
		h.Logf("  %s failed: %v", d.name, c.op.Errors)
		if !disturbed {
			h.Fatal("nothing disturbed it")
		}
		maps.Copy(d.may, wanted)
		maps.DeleteFunc(d.must, func(f fact, _ bool) bool { return !wanted[f] })
		h.forgetWhatMayGo(d)
		return
	}
	d.may = wanted
	d.must = maps.Clone(wanted)
	h.forgetWhatMayGo(d)
	if c.destroys {
		d.applied = nil
		return
	}
	d.applied = append(d.applied, c)
	h.equal(d.name+"'s plan after a success", summary(h.named(d.name).plan(config).Changes), []string{})
	for url, version := range c.to.versions() {
		if c.request.FixDrift {
			delete(h.drifted, url)
		}
		if h.drifted[url] {
			delete(d.must, fact{url, sharedMembers[0]}) // on a resource that was made again, that is drift too
		} else {
			h.equal("the version of "+url, h.live(url, "labels.version"), fmt.Sprint("v", version))
		}
	}
}

// forgetWhatMayGo drops others' grants on a resource of the deployment that it may have deleted.
func (h *history) forgetWhatMayGo(d *expectation) {
	maps.DeleteFunc(h.theirs, func(f fact, _ bool) bool {
		resource := fact{url: f.url}
		return strings.Contains(f.url, "/"+d.name+"-") && !d.must[resource] && !h.theirs[resource]
	})
}

func (h *history) changeOutside() {
	time.Sleep(5 * time.Second) // whatever a stopped operation began has ended, and what is made now is plainly younger
	d := pick(h.random, h.deployments...)
	shared := pick(h.random, sharedFacts()...)
	topic := d.latest.topicURL(h.random.IntN(2))
	web := d.latest.webURL()
	switch choice := h.random.IntN(6); {
	case choice == 0 && d.must[fact{url: topic}]:
		h.Logf("someone relabels and shares %s", topic)
		h.outside("PATCH", topic, `{"topic": {"labels": {"version": "theirs"}}, "updateMask": "labels"}`)
		h.drifted[topic] = true
		h.makeTheirs(fact{topic, outsider})
	case choice == 1 && d.must[fact{url: topic}]:
		h.Logf("someone deletes %s", topic)
		h.outside("DELETE", topic, nil)
		h.lose(func(f fact) bool { return f.url == topic })
	case choice == 2 && d.must[fact{url: web}]:
		h.Logf("someone deletes %s and makes their own", web)
		h.outside("DELETE", web, nil)
		time.Sleep(2 * time.Second)
		h.lose(func(f fact) bool { return f.url == web })
		h.outside("POST", servicesURL+"?serviceId="+d.name+"-web", `{"template": {"containers": [{"image": "app"}]}}`)
		h.theirs[fact{url: web}] = true
		h.drifted[web] = true
	case choice == 3 && shared.member != "":
		h.Logf("someone revokes %s", shared)
		h.setMembers(shared.url, slices.DeleteFunc(h.members(shared.url, modelRole), func(m string) bool { return m == shared.member }))
		h.lose(func(f fact) bool { return f == shared })
	case !slices.ContainsFunc(h.deployments, func(d *expectation) bool { return d.may[shared] }):
		h.Logf("someone makes %s", shared)
		h.makeTheirs(shared)
	}
	time.Sleep(2 * time.Second)
}

func (h *history) makeTheirs(f fact) {
	if h.theirs[f] {
		return
	}
	h.theirs[f] = true
	if f.member == "" {
		h.outside("POST", f.url+":enable", "{}")
		return
	}
	h.setMembers(f.url, append(h.members(f.url, modelRole), f.member))
}

func (h *history) setMembers(url string, members []string) {
	policy := map[string]any{}
	if len(members) > 0 {
		policy["bindings"] = []any{map[string]any{"role": modelRole, "members": members}}
	}
	h.outside("POST", url+":setIamPolicy", map[string]any{"policy": policy})
}

func (h *history) lose(gone func(fact) bool) {
	drop := func(f fact, _ bool) bool { return gone(f) }
	maps.DeleteFunc(h.theirs, drop)
	for _, d := range h.deployments {
		maps.DeleteFunc(d.must, drop)
	}
}

// observe returns all that is so.
func (h *history) observe() facts {
	time.Sleep(2 * time.Second) // a stopped operation leaves its rollouts running
	found := facts{}
	policies := []string{projectURL}
	for _, name := range h.cloud.Resources() {
		host, rest, _ := strings.Cut(strings.TrimPrefix(name, "//"), "/")
		url := host + "/v1/" + rest
		switch host {
		case "serviceusage.googleapis.com", "cloudresourcemanager.googleapis.com":
			continue
		case "run.googleapis.com":
			url = host + "/v2/" + rest
			fallthrough
		case "pubsub.googleapis.com":
			policies = append(policies, url)
		}
		found[fact{url: url}] = true
	}
	for _, url := range policies {
		for _, member := range h.members(url, modelRole) {
			member, _, _ = strings.Cut(strings.TrimPrefix(member, "deleted:"), "?")
			found[fact{url, member}] = true
		}
	}
	if h.live(redisURL, "state") == "ENABLED" {
		found[fact{url: redisURL}] = true
	}
	return found
}

// verify holds the cloud to the model: nothing that someone wants is lost, and nothing is there that no one answers for.
func (h *history) verify() {
	found := h.observe()
	explained := maps.Clone(h.theirs)
	for _, f := range h.theirs.sorted() {
		if !found[f] {
			h.Fatalf("someone else's %s is lost", f)
		}
	}
	for _, d := range h.deployments {
		for _, f := range d.must.sorted() {
			if !found[f] {
				h.Fatalf("%s's %s is lost", d.name, f)
			}
		}
		resources, _ := h.service.Resources(h.Context(), project, d.name) // one that was deleted has none
		for f := range d.may {
			recorded := func(r *model.Resource) bool { return path.Base(r.FullName) == path.Base(f.url) && !r.Created.IsZero() }
			isClaim := f.member != "" || f.url == redisURL
			explained[f] = explained[f] || isClaim || slices.ContainsFunc(resources, recorded)
		}
	}
	for _, f := range found.sorted() {
		if !explained[f] && f.member != outsider {
			h.Fatalf("%s is orphaned", f)
		}
	}
}

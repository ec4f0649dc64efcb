package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func TestReplicasShareDriftChecksAndLoseNoEvent(t *testing.T) {
	t.Parallel()
	names := make([]string, numberFromEnvironment(t, "GATEWAY_TEST_WATCHED", 12))
	interval := max(time.Second, time.Duration(len(names))*15*time.Millisecond)

	// While the test holds the lock, deliveries hang. One that has hung is refused, so only a later try counts.
	var hanging sync.RWMutex
	hook := gatewaytest.NewWebhook(t, func(*http.Request) bool {
		prompt := hanging.TryRLock()
		if !prompt {
			hanging.RLock()
		}
		hanging.RUnlock()
		return prompt
	})
	database, cloud := testenv.StartPostgres(t), startRemoteCloud(t, sandbox.Options{})
	replicas := make([]*gatewayProcess, 3)
	for i := range replicas {
		replicas[i] = cloud.serve(t, database.URL,
			"GATEWAY_DRIFT_INTERVAL="+interval.String(), "GATEWAY_WEBHOOK="+hook.URL, "GATEWAY_WEBHOOK_SECRET="+gatewaytest.WebhookSecret)
	}
	wantOneForEach := func(eventType string) {
		t.Helper()
		heard := map[string]bool{}
		for range names {
			heard[hook.Next(eventType).Data.Deployment] = true
		}
		if len(heard) != len(names) {
			t.Fatalf("%d events of type %s are about %d deployments", len(names), eventType, len(heard))
		}
	}
	labelAll := func(value string) {
		for _, name := range names {
			callDirectly(t, cloud.Sandbox, http.MethodPatch, "pubsub.googleapis.com/v1/projects/test-project/topics/"+name,
				fmt.Sprintf(`{"topic": {"labels": {"team": %q}}, "updateMask": "labels"}`, value))
		}
	}
	for i := range names {
		names[i] = fmt.Sprintf("app-%04d", i)
		beginApply(t, replicas[i%3].Client, names[i],
			fmt.Sprintf("resources: [{name: %s, type: 'gcp-types/pubsub-v1:projects.topics', properties: {labels: {team: shop}}}]", names[i]))
	}
	wantOneForEach("operation.succeeded")

	const rounds = 5
	began, earlier := time.Now(), len(cloud.Calls())
	var checks []int
	waitUntil(t, "every deployment has been checked again and again", func() bool {
		time.Sleep(interval / 10)
		checks = readsOfEachTopic(cloud.Calls()[earlier:])
		return len(checks) == len(names) && slices.Min(checks) >= rounds
	})
	// The time may end just after one turn, and begin with another still in the queue.
	took := time.Since(began)
	if most := slices.Max(checks); most > int(took/interval)+2 {
		t.Errorf("a deployment was checked %d times in %s, with an interval of %s", most, took, interval)
	}

	hanging.Lock()
	release := sync.OnceFunc(hanging.Unlock)
	defer release()
	labelAll("outsider")
	victim := -1
	waitUntil(t, "a replica is delivering", func() bool {
		victim = slices.IndexFunc(replicas, func(p *gatewayProcess) bool { return jobsRunning(t, database.URL, "webhooks", p) > 0 })
		return victim >= 0
	})
	replicas[victim].kill()
	orphaned := jobsRunning(t, database.URL, "webhooks", replicas[victim])
	release()
	wantOneForEach("drift.detected")
	labelAll("shop")
	wantOneForEach("drift.resolved")
	if extra, found := hook.Take("drift.detected"); found {
		t.Errorf("drift was announced twice: %s", extra.Body)
	}
	t.Logf("%d deployments were each checked %d to %d times in %s, with an interval of %s; %d deliveries were taken over",
		len(names), slices.Min(checks), slices.Max(checks), took, interval, orphaned)
}

func readsOfEachTopic(calls []sandbox.Call) []int {
	reads := map[string]int{}
	for _, call := range calls {
		if call.MethodID == "pubsub.projects.topics.get" {
			reads[path.Base(call.Path)]++
		}
	}
	return slices.Collect(maps.Values(reads))
}

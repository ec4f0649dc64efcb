package verbs_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/crud"
	"github.com/dm-gateway/gateway/internal/crud/transport"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const recordSets = "gcp-types/dns-v1:resourceRecordSets"

func worldWithAZone(t *testing.T) *world {
	w := newWorld(t, sandbox.Options{})
	w.create(w.resource("dns.v1.managedZone", "zone", `{dnsName: example.com., description: A}`))
	w.sandbox.ResetCalls()
	return w
}

// addresses lists a record set for each number from first to last, whose name is made by the format.
func addresses(format string, first, last int) string {
	var records []string
	for i := first; i <= last; i++ {
		records = append(records, fmt.Sprintf("{name: "+format+".example.com., type: A, ttl: %d, rrdatas: [192.0.2.1]}", i, last))
	}
	return "{managedZone: zone, records: [" + strings.Join(records, ", ") + "]}"
}

func TestAListWithNoBatchIsWrittenOneAtATime(t *testing.T) {
	w := worldWithAZone(t)
	definition := object(`{descriptorUrl: "https://dns.googleapis.com/$discovery/rest?version=v1",
		collectionOverrides: [{collection: resourceRecordSets, batch: {method: ""}}]}`)
	r := w.create(w.custom(definition, "resourceRecordSets", "hosts", addresses("h%d", 1, 2)))
	live := w.get(r)
	r.Applied = live.Body
	r.Properties = object(addresses("h%d", 2, 3))
	w.await(r)(w.Writer.Update(t.Context(), r, live, crud.Write{Body: must(r.Declare(t.Context())).Body}, crud.WriteOptions{}))
	w.await(r)(w.Writer.Delete(t.Context(), r, crud.WriteOptions{}))
	var methods []string
	for _, call := range w.writes() {
		methods = append(methods, call.Method)
	}
	equal(t, "writes", strings.Join(methods, " "), "POST POST DELETE PATCH POST DELETE DELETE")
	equal(t, "what is left", len(w.sandbox.Resources()), 1)
}

func TestAListFindsMembersThatTheServerSpellsInAnotherCase(t *testing.T) {
	w := worldWithAZone(t)
	w.create(w.resource(recordSets, "hosts", addresses("h%d", 1, 20)))
	equal(t, "the last", at(w.get(w.resource(recordSets, "hosts", addresses("H%d", 1, 20))).Body, "records[19].name"), `"h20.example.com."`)
}

func TestADryRunOfAListShowsEveryChange(t *testing.T) {
	w := worldWithAZone(t)
	planned := must(transport.DryRun(t.Context(), false, func(ctx context.Context) error {
		_, err := w.Writer.Create(ctx, w.resource(recordSets, "hosts", addresses("h%d", 1, 1001)), crud.WriteOptions{})
		return err
	}))
	equal(t, "changes", len(planned), 2)
	equal(t, "writes", len(w.writes()), 0)
}

func TestEachMemberOfAListIsJudgedBeforeAnyIsWritten(t *testing.T) {
	w := worldWithAZone(t)
	judged := w.Judged(func(_ context.Context, p crud.Proposal) error {
		if p.Body["name"] == "h2.example.com." {
			return context.Canceled
		}
		return nil
	})
	_, err := judged.Writer.Create(t.Context(), w.resource(recordSets, "hosts", addresses("h%d", 1, 2)), crud.WriteOptions{})
	equal(t, "refused", err != nil, true)
	equal(t, "writes", len(w.writes()), 0)
}

package deployment_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	zonesURL   = "dns.googleapis.com/dns/v1/projects/" + project + "/managedZones"
	rrsetsURL  = zonesURL + "/zone/rrsets"
	theirAlias = `{"name": "theirs.example.com.", "type": "CNAME", "ttl": 5, "rrdatas": ["example.org."]}`
)

// inTheirZone starts from a zone that has someone else's record set.
func inTheirZone(t *testing.T, test func(world)) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		w.outside("POST", zonesURL, `{"name": "zone", "dnsName": "example.com."}`)
		w.outside("POST", rrsetsURL, theirAlias)
		before := w.cloud.Resources()
		test(w)
		w.cloud.ClearFaults()
		w.destroy()
		w.equal("what exists", w.cloud.Resources(), before)
	})
}

// hosts lists addresses. Names repeat, so that they alone do not tell the record sets apart.
func hosts(first, count, ttl int) []string {
	return append(numbered("{name: h%d.example.com., type: A, ttl: "+fmt.Sprint(ttl)+", rrdatas: [192.0.2.1]}", first, count),
		fmt.Sprintf("{name: h%d.example.com., type: TXT, ttl: %d, rrdatas: [hello]}", first, ttl))
}

// uniqueHosts is hosts with each name once.
func uniqueHosts(first, count, ttl int) []string { return hosts(first, count, ttl)[:count] }

func listOf(records ...string) model.Request {
	return config("- {name: hosts, type: 'gcp-types/dns-v1:resourceRecordSets', properties: {managedZone: zone, records: [" + strings.Join(records, ", ") + "]}}")
}

// zoneHolds expects exactly those record sets, and theirs.
func (w world) zoneHolds(records []string) {
	w.Helper()
	var live []string
	for _, item := range w.outside("GET", rrsetsURL+"?maxResults=10000", nil)["rrsets"].([]any) {
		if set := item.(map[string]any); set["name"] != "theirs.example.com." {
			live = append(live, fmt.Sprintf("{name: %v, type: %v, ttl: %v, rrdatas: %v}", set["name"], set["type"], set["ttl"], set["rrdatas"]))
		}
	}
	slices.Sort(live)
	if want := slices.Sorted(slices.Values(records)); !slices.Equal(live, want) {
		w.Fatalf("the zone has %d record sets, and should have %d:\n%.300s\n%.300s", len(live), len(want), fmt.Sprint(live), fmt.Sprint(want))
	}
}

func TestARecordListIsReadFromListsAndWrittenInOneChange(t *testing.T) {
	inTheirZone(t, func(w world) {
		first := hosts(0, 100, 60)
		w.apply(listOf(first...))
		w.wrote("changes.create")
		w.isSettled(listOf(first...))
		w.equal("calls", len(w.cloud.Calls()), 1)

		second := slices.Concat(uniqueHosts(10, 80, 60), uniqueHosts(90, 20, 5), []string{"{name: h0.example.com., type: CNAME, ttl: 60, rrdatas: [example.org.]}"})
		w.apply(listOf(second...))
		w.wrote("changes.create")
		w.equal("sets in the change", w.countCalls(func(c sandbox.Call) bool { return strings.Count(string(c.Body), `"rrdatas"`) == 11+10+21 }), 1)
		w.zoneHolds(second)
		w.isSettled(listOf(second...))

		w.fails(w.try(listOf(append(hosts(200, 30, 60), "{name: theirs.example.com., type: A, ttl: 60, rrdatas: [192.0.2.1]}")...)), model.CodeResourceError, "CNAME")
		w.zoneHolds(second)
		w.isSettled(listOf(second...))
	})
}

func TestALongRecordListIsSplitAtTheQuotas(t *testing.T) {
	inTheirZone(t, func(w world) {
		w.apply(listOf(hosts(0, 1100, 60)...))
		w.wrote("changes.create", "changes.create")
		w.isSettled(listOf(hosts(0, 1100, 60)...))
		w.equal("pages", len(w.cloud.Calls()), 2)

		aliases := numbered("{name: h%d.example.com., type: CNAME, ttl: 60, rrdatas: ["+strings.Repeat("x", 200)+".]}", 0, 1100)
		w.apply(listOf(aliases...))
		w.wrote("changes.create", "changes.create", "changes.create")
		w.zoneHolds(aliases)
	})
}

func TestAnInterruptedRecordListIsCarriedOn(t *testing.T) {
	// Each of these takes two changes.
	long := func(list func(int, int, int) []string, first, count int) []string {
		records := list(first, count, 60)
		for i := range records {
			records[i] = strings.Replace(records[i], "192.0.2.1", strings.Repeat("x", 5000), 1)
		}
		return records
	}
	for cause, fault := range map[string]sandbox.Fault{
		"refused":   {Status: http.StatusBadRequest},
		"a clash":   {Status: http.StatusConflict},
		"no answer": {Status: http.StatusBadGateway},
	} {
		for names, list := range map[string]func(int, int, int) []string{"repeated": hosts, "unique": uniqueHosts} {
			for then, next := range map[string][]string{"the same": long(list, 0, 30), "another": list(100, 2, 60), "nothing": nil} {
				for _, write := range []string{"create", "update"} {
					t.Run(fmt.Sprintf("%s, %s names, %s, then %s", write, names, cause, then), func(t *testing.T) {
						inTheirZone(t, func(w world) {
							if write == "update" {
								w.apply(listOf(list(100, 2, 60)...))
							}
							fault := fault
							fault.MethodID = "changes.create"
							fault.Skip = 1
							w.cloud.Inject(fault)
							op, _ := w.timedApply(listOf(long(list, 0, 30)...))
							w.equal("failed", len(op.Errors) > 0, true)
							w.cloud.ClearFaults()
							w.restart()
							if next != nil {
								w.apply(listOf(next...))
								w.zoneHolds(next)
								w.isSettled(listOf(next...))
							}
						})
					})
				}
			}
		}
	}
}

func TestALostAnswerToAChangeIsSettledByARead(t *testing.T) {
	inTheirZone(t, func(w world) {
		for _, records := range [][]string{hosts(0, 20, 60), hosts(10, 20, 5)} {
			w.cloud.Inject(sandbox.Fault{MethodID: "changes.create", Times: 1, Status: http.StatusBadGateway, AfterActing: true})
			w.apply(listOf(records...))
			w.wrote("changes.create")
			w.zoneHolds(records)
		}
	})
}

func TestAChangeThatIsOvertakenStartsAgainFromARead(t *testing.T) {
	inTheirZone(t, func(w world) {
		w.apply(listOf(uniqueHosts(0, 20, 60)...))
		w.justBefore("changes.create", func() { w.outside("DELETE", rrsetsURL+"/h0.example.com./A", nil) })
		w.apply(listOf(uniqueHosts(1, 20, 60)...))
		w.zoneHolds(uniqueHosts(1, 20, 60))
		w.justBefore("changes.create", func() { w.outside("PATCH", rrsetsURL+"/h1.example.com./A", `{"ttl": 1}`) })
		w.apply(listOf(uniqueHosts(2, 20, 60)...))
		w.zoneHolds(uniqueHosts(2, 20, 60))
		// The refusal of a whole deletion over one set that is gone must not pass for the list being gone.
		w.justBefore("changes.create", func() { w.outside("DELETE", rrsetsURL+"/h2.example.com./A", nil) })
	})
}

func TestTheMembersOfARecordListMayLieInSeveralZones(t *testing.T) {
	onFakeClock(t, sandbox.Options{}, func(w world) {
		w.outside("POST", zonesURL, `{"name": "zone", "dnsName": "example.com."}`)
		w.outside("POST", zonesURL, `{"name": "other", "dnsName": "example.org."}`)
		before := w.cloud.Resources()
		records := append(hosts(0, 20, 60), "{managedZone: other, name: www.example.org., type: A, ttl: 60, rrdatas: [192.0.2.1]}")
		w.apply(listOf(records...))
		w.wrote("changes.create", "changes.create")
		w.isSettled(listOf(records...))
		w.destroy()
		w.equal("what exists", w.cloud.Resources(), before)
	})
}

func TestDriftInARecordListIsKeptSetBySet(t *testing.T) {
	inTheirZone(t, func(w world) {
		records := hosts(0, 20, 60)
		w.apply(listOf(records...))
		w.outside("PATCH", rrsetsURL+"/h0.example.com./TXT", `{"ttl": 1}`)
		w.outside("DELETE", rrsetsURL+"/h1.example.com./A", nil)
		w.equal("drifted fields", strings.Count(w.drift()[0], "records["), 2)
		slices.Reverse(records)
		w.isSettled(listOf(records...))
		records = append(records, uniqueHosts(50, 1, 60)...)
		w.apply(listOf(records...))
		w.equal("the drifted time", w.live(rrsetsURL+"/h0.example.com./TXT", "ttl"), "1")
		fix := listOf(records...)
		fix.FixDrift = true
		w.apply(fix)
		w.zoneHolds(records)
	})
}

func TestAPlanNamesARecordListByItsZone(t *testing.T) {
	inTheirZone(t, func(w world) {
		request := listOf(hosts(0, 1, 60)...)
		w.equal("name", w.plan(request).Changes[0].FullName, "projects/"+project+"/managedZones/zone/rrsets#hosts")
		w.apply(request)
	})
}

func TestAProtectedRecordListKeepsItsZone(t *testing.T) {
	w := newWorld(t)
	zones := w.named("zones")
	zones.apply(config("- {name: zone, type: dns.v1.managedZone, properties: {dnsName: example.com., description: ours}}"))
	w.apply(config("- {name: hosts, type: 'gcp-types/dns-v1:resourceRecordSets', metadata: {deletePolicy: PREVENT}, " +
		"properties: {managedZone: zone, records: [" + uniqueHosts(0, 1, 60)[0] + "]}}"))
	zones.fails(zones.tryDestroy(""), model.CodeProtected, "rrsets#hosts")
}

func TestAProtectedRecordSetDoesNotKeepAListBesideIt(t *testing.T) {
	inTheirZone(t, func(w world) {
		single := w.named("single")
		const mail = "- {name: mail, type: 'gcp-types/dns-v1:resourceRecordSets', metadata: {deletePolicy: %s}, " +
			"properties: {managedZone: zone, name: mail.example.com., type: A, ttl: 60, rrdatas: [192.0.2.9]}}"
		single.apply(config(fmt.Sprintf(mail, "PREVENT")))
		w.apply(listOf(hosts(0, 1, 60)...))
		w.apply(config(noticesTopic))
		single.apply(config(fmt.Sprintf(mail, "DELETE")))
		single.destroy()
		w.zoneHolds(nil)
	})
}

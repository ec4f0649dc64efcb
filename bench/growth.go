package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/dm-gateway/gateway/internal/testenv"
)

// database makes empty states that last as long as the scope.
type database struct {
	name  string
	fresh func() string
}

func (l *lab) databases() []database {
	return []database{
		{"SQLite", l.newSQLite},
		{"PostgreSQL", func() string { return testenv.StartPostgres(l, "fsync=on", "shared_buffers=128MB").URL }},
	}
}

const whole = "All four"

// lifeCycle takes stacks with that many resources through their life over REST, and notes the whole with the server's peak.
func (s *server) lifeCycle(resources int, note func(step string, cost usage)) {
	var config string
	step := func(do func() error) func() usage { return func() usage { return s.cost(do) } }
	total := s.cost(func() error {
		deployer{
			declare: func(stacks, release int) { config = stacksConfig(stacks, release) },
			apply:   step(func() error { return s.apply("stacks", config) }),
			plan:    step(func() error { return s.plan("stacks", requestFor(config), 0) }),
			destroy: step(func() error { return s.operate(http.MethodDelete, deploymentAt("stacks"), nil) }),
		}.lifeCycle(resources/2, note)
		return nil
	})
	total.peak = s.peak()
	note(whole, total)
}

// measurePeak is the largest case of measureGrowth alone, on SQLite.
func measurePeak(l *lab) {
	var costs samples
	for range l.runs {
		l.scope(func() {
			gateway := l.serve(l.sandbox(), l.newSQLite())
			gateway.lifeCycle(10*l.resources, func(step string, cost usage) {
				cost.peak = gateway.peak()
				costs.add(step, cost)
			})
		})
	}
	l.table(fmt.Sprint(10*l.resources, " resources"), "Time", "Processor time", "Peak memory by then", "Target")
	for _, step := range costs.steps {
		cost, target := costs.median(step), ""
		if step == whole {
			target = verdict(cost.peak <= 300e6, "at most 300 MB")
		}
		l.row(step, cost.took, cost.processor, cost.peak, target)
	}
}

// measureGrowth takes a deployment through its life on a fresh server, and then one ten times as large.
func measureGrowth(l *lab) {
	measure := func(db database, resources int, costs *samples) {
		l.serve(l.sandbox(), db.fresh()).lifeCycle(resources, costs.add)
	}
	l.table("Database", "Step", fmt.Sprint(l.resources, " resources"), 10*l.resources, "Ratio", "Target")
	for _, db := range l.databases() {
		var small, large samples
		for range l.runs {
			l.scope(func() { measure(db, l.resources, &small) })
			l.scope(func() { measure(db, 10*l.resources, &large) })
		}
		if !small.has(whole) || !large.has(whole) {
			continue
		}
		for _, step := range large.steps {
			few, many := small.median(step).took, large.median(step).took
			l.row(db.name, step, few, many, ratioOf(many, few), ratioOf(many, few).atMost(12))
		}
		few, many := small.median(whole).peak, large.median(whole).peak
		l.row(db.name, "Peak memory", few, many, ratioOf(many, few), ratioOf(many, few).atMost(12))
	}
}

// measureStored reads from two servers by turns: one with few deployments, and one with many.
func measureStored(l *lab) {
	const few = 10
	fill := func(db database, count int) *server {
		gateway := l.serve(l.sandbox(), db.fresh())
		l.atOnce(count, func(i int) error {
			name := fmt.Sprint("app-", i)
			return gateway.apply(name, "resources:\n"+topic(name, 1, nil))
		})
		return gateway
	}
	l.table("Database", "Call", fmt.Sprint(few, " deployments"), l.stored, "Ratio", "Target")
	for _, db := range l.databases() {
		l.scope(func() {
			small, large := fill(db, few), fill(db, l.stored)
			for _, call := range [][2]string{
				{"Get a deployment", dmAPI + "/deployments/app-5"},
				{"List its resources", dmAPI + "/deployments/app-5/resources"},
				{"List ten deployments", dmAPI + "/deployments?maxResults=10"},
				{"List ten operations", dmAPI + "/operations?maxResults=10"},
				{"List the projects", "/v1/projects"},
			} {
				var before, after []time.Duration
				for range 100 * l.runs {
					before, after = append(before, small.get(call[1])), append(after, large.get(call[1]))
				}
				growth := ratioOf(median(after), median(before))
				l.row(db.name, call[0], median(before), median(after), growth, growth.atMost(1.2))
			}
		})
	}
}

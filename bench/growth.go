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

// measureGrowth takes a deployment through its life on a fresh server, and then one ten times as large.
func measureGrowth(l *lab) {
	const whole = "All four"
	measure := func(db database, resources int, costs *samples) {
		gateway := l.serve(l.sandbox(), db.fresh())
		var config string
		var total time.Duration
		step := func(do func() error) func() usage {
			return func() usage {
				took := timed(func() { l.check(do()) })
				total += took
				return usage{took: took}
			}
		}
		deployer{
			declare: func(stacks, release int) { config = stacksConfig(stacks, release) },
			apply:   step(func() error { return gateway.apply("stacks", config) }),
			plan: step(func() error {
				return gateway.try(http.MethodPost, deploymentAt("stacks")+":plan", requestFor(config), nil)
			}),
			destroy: step(func() error { return gateway.operate(http.MethodDelete, deploymentAt("stacks"), nil) }),
		}.lifeCycle(resources/2, costs.add)
		costs.add(whole, usage{total, gateway.peak()})
	}
	l.table("Database", "Step", fmt.Sprint(l.resources, " resources"), 10*l.resources, "Ratio", "Target")
	for _, db := range l.databases() {
		var small, large samples
		for range l.runs {
			l.scope(func() { measure(db, l.resources, &small) })
			l.scope(func() { measure(db, 10*l.resources, &large) })
		}
		if small.took[whole] == nil || large.took[whole] == nil {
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

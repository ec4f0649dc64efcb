package main

import (
	"strings"
	"time"
)

const discoveryTarget = 5 * time.Second

// measureDiscovery starts the CLI cold on a project whose resources nobody owns. Each stack has two, and a grant.
func measureDiscovery(l *lab) {
	upstream := "--upstream=" + l.sandbox("--latency="+l.latency.String()).url
	l.write("stacks.yaml", stacksConfig(l.resources/2, 1))
	l.cli("apply stacks.yaml --deployment=stacks --yes", upstream, "--state="+l.newSQLite())

	var found int
	discover := func() time.Duration {
		cost, output := l.execute(l.command(l.gateway, "discover", upstream, "--state="+l.newSQLite()))
		if found = strings.Count(output, "\n- name: "); found != l.resources {
			l.Fatalf("discover found %d of %d resources", found, l.resources)
		}
		return cost.took
	}
	discover() // the sandbox too parses a description on first use
	took := typical(l.runs, discover)
	l.table("Resources", "Latency", "discover", "Target")
	l.row(found, l.latency, took, verdict(took <= discoveryTarget, "at most "+discoveryTarget.String()))
}

package main

import (
	"fmt"
	"strings"
)

// shape is a kind of config at any size. A new release changes it.
type shape struct {
	name, what string
	size       int // the larger of the two that are measured
	config     func(size, release int) string
	// imports, if set, writes the files that the config needs.
	imports func(l *lab, size int)
}

func shapes() []shape {
	return []shape{
		{name: "wide", what: "unrelated topics", size: 3000, config: graphOf(func(int, int) (int, int) { return 0, 0 })},
		{name: "deep", what: "topics in a chain", size: 1000, config: graphOf(func(i, _ int) (int, int) { return max(i-1, 0), i })},
		{name: "layers", what: "topics, each referring to the 20 before", size: 1000,
			config: graphOf(func(i, _ int) (int, int) { return max(i-20, 0), i })},
		{name: "fan-out", what: "topics referring to one", size: 3000, config: graphOf(func(i, _ int) (int, int) { return 0, min(i, 1) })},
		{name: "fan-in", what: "topics that one refers to", size: 3000, config: graphOf(func(i, size int) (int, int) {
			if i == size-1 {
				return 0, i
			}
			return 0, 0
		})},
		{name: "body", what: "variables in one service", size: 5000, config: largeBody},
		{name: "policy", what: "members in one policy", size: 1500, config: largePolicy},
		{name: "grants", what: "iamMemberBindings on one project", size: 1000, config: manyGrants},
		{name: "imports", what: "Jinja templates, each used once", size: 1000, config: manyImports, imports: writeImports},
	}
}

func repeat(count int, each func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(each(i))
	}
	return text.String()
}

// topic refers to each of the others by a label.
func topic(name string, release any, others []string) string {
	return fmt.Sprintf("- name: %s\n  type: gcp-types/pubsub-v1:projects.topics\n  properties:\n    labels:\n      release: r%v\n", name, release) +
		repeat(len(others), func(i int) string { return fmt.Sprintf("      %[1]s: $(ref.%[1]s.labels.release)\n", others[i]) })
}

// graphOf makes topics, each of which refers to a range of the others.
func graphOf(refersTo func(i, size int) (from, to int)) func(size, release int) string {
	return func(size, release int) string {
		names := strings.Fields(repeat(size, func(i int) string { return fmt.Sprintf("topic-%d ", i) }))
		return "resources:\n" + repeat(size, func(i int) string {
			from, to := refersTo(i, size)
			return topic(names[i], release, names[from:to])
		})
	}
}

func largeBody(size, release int) string {
	return `resources:
- name: web
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template:
      containers:
      - image: gcr.io/cloudrun/hello
        env:
` + repeat(size, func(i int) string {
		return fmt.Sprintf("        - {name: SETTING_%d, value: release-%d}\n", i, release)
	})
}

// member differs from release to release for every second i.
func member(i, release int) string { return fmt.Sprintf("user:u%d-%d@example.com", i, (i+1)%2*release) }

func largePolicy(size, release int) string {
	return "resources:\n" + topic("events", 1, nil) + `  accessControl:
    gcpIamPolicy:
      bindings:
      - role: roles/pubsub.publisher
        members:
` + repeat(size, func(i int) string { return "        - " + member(i, release) + "\n" })
}

func manyGrants(size, release int) string {
	return "resources:\n" + repeat(size, func(i int) string {
		return fmt.Sprintf(`- name: grant-%d
  type: gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding
  properties: {resource: %s, role: roles/viewer, member: %q}
`, i, project, member(i, release))
	})
}

func manyImports(size, release int) string {
	return "imports:\n" + repeat(size, func(i int) string { return fmt.Sprintf("- path: part-%d.jinja\n", i) }) +
		"resources:\n" + repeat(size, func(i int) string {
		return fmt.Sprintf("- {name: part-%[1]d, type: part-%[1]d.jinja, properties: {release: %[2]d}}\n", i, release)
	})
}

func writeImports(l *lab, size int) {
	for i := range size {
		l.write(fmt.Sprintf("part-%d.jinja", i), "resources:\n"+topic(fmt.Sprint("topic-", i), "{{ properties.release }}", nil))
	}
}

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A stack is a service account, a Cloud Run service that runs as it, and an invoker grant.
const (
	stackYAML = `- name: account-%[1]d
  type: gcp-types/iam-v1:projects.serviceAccounts
  properties:
    accountId: account-%[1]d
- name: service-%[1]d
  type: gcp-types/run-v2:projects.locations.services
  properties:
    location: us-central1
    template:
      serviceAccount: $(ref.account-%[1]d.email)
      containers:
      - image: gcr.io/cloudrun/hello:%[2]d
  accessControl:
    gcpIamPolicy:
      bindings:
      - role: roles/run.invoker
        members: [allUsers]
`
	stackHCL = `resource "google_service_account" "s%[1]d" {
  account_id = "account-%[1]d"
}
resource "google_cloud_run_v2_service" "s%[1]d" {
  name                = "service-%[1]d"
  location            = "us-central1"
  deletion_protection = false
  template {
    service_account = google_service_account.s%[1]d.email
    containers {
      image = "gcr.io/cloudrun/hello:%[2]d"
    }
  }
}
resource "google_cloud_run_v2_service_iam_member" "s%[1]d" {
  name     = google_cloud_run_v2_service.s%[1]d.name
  location = "us-central1"
  role     = "roles/run.invoker"
  member   = "allUsers"
}
`
	providerHCL = `terraform {
  required_providers {
    google = { source = "registry.terraform.io/hashicorp/google" }
  }
}
provider "google" {
  project                          = %[1]q
  access_token                     = "loopback"
  poll_interval                    = "250ms"
  cloud_run_v2_custom_endpoint     = "%[2]s/run.googleapis.com/v2/"
  iam_custom_endpoint              = "%[2]s/iam.googleapis.com/v1/"
  iam_beta_custom_endpoint         = "%[2]s/iam.googleapis.com/v1/"
  resource_manager_custom_endpoint = "%[2]s/cloudresourcemanager.googleapis.com/v1/"
}
`
)

// stacksIn writes the stacks out one by one. Only the first follows the release.
func stacksIn(format string, count, release int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, release)
		release = 1
	}
	return text.String()
}

func stacksConfig(count, release int) string {
	return "resources:\n" + stacksIn(stackYAML, count, release)
}

// deployer is a tool with an empty state. Each step starts it cold. A plan fails if it finds a change.
type deployer struct {
	declare              func(stacks, release int)
	apply, plan, destroy func() usage
	// setUp is an apply that is not measured, and so is made as quickly as the tool allows.
	setUp func() usage
}

func (l *lab) gatewayOn(upstream string) deployer {
	flags := []string{"--deployment=stacks", "--upstream=" + upstream, "--state=" + l.newSQLite()}
	step := func(line string) func() usage { return func() usage { return l.cli(line, flags...) } }
	return deployer{
		declare: func(stacks, release int) { l.write("stacks.yaml", stacksConfig(stacks, release)) },
		apply:   step("apply stacks.yaml --yes"), plan: step("plan stacks.yaml --exit-code"), destroy: step("destroy --yes"),
		setUp: step("apply stacks.yaml --yes"),
	}
}

// findTofu returns the folder of OpenTofu's providers, which conda-forge puts beside its "bin", or "".
func (l *lab) findTofu() (plugins string) {
	if !l.peer {
		return ""
	}
	program, err := exec.LookPath("tofu")
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if plugins = filepath.Join(filepath.Dir(program), "..", "plugins"); err == nil {
		_, err = os.Stat(filepath.Join(plugins, "registry.terraform.io", "hashicorp", "google"))
	}
	if err != nil {
		l.say("OpenTofu is left out: tofu is not on PATH, or has no Google provider in ../plugins.")
		return ""
	}
	return plugins
}

func (l *lab) tofuOn(upstream, plugins string) deployer {
	settings := l.write("tofurc", fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", plugins))
	dir := filepath.Dir(l.write("tofu/provider.tf", fmt.Sprintf(providerHCL, project, upstream)))
	l.Cleanup(func() { _ = os.RemoveAll(dir) })
	step := func(line string) func() usage {
		return func() usage {
			cmd := l.command("tofu", strings.Fields(line+" -no-color")...)
			cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+settings)
			cost, _ := l.execute(cmd)
			return cost
		}
	}
	step("init")()
	const tuned = " -parallelism=100"
	return deployer{
		declare: func(stacks, release int) { l.write("tofu/stacks.tf", stacksIn(stackHCL, stacks, release)) },
		apply:   step("apply -auto-approve" + tuned), plan: step("plan -detailed-exitcode" + tuned), destroy: step("destroy -auto-approve" + tuned),
		setUp: step("apply -auto-approve -parallelism=1000"),
	}
}

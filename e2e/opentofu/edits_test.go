package opentofu_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/sandbox"
)

// TestEdits makes each edit of testdata/edits through OpenTofu and through the gateway, each on a sandbox of its
// own. The two must reach the same verdict and call the same methods, unless the table names the difference.
func TestEdits(t *testing.T) {
	t.Parallel()
	trials := readTrials(t)
	witnessed := editWithTofu(t, trials)
	gateway := gatewaytest.Start(t, gatewaytest.Options{})
	for _, r := range trials {
		t.Run(r.String(), func(t *testing.T) {
			theirs := witnessed[r.project]
			ours := editWithGateway(t, gateway, r)
			t.Logf("tofu: %s\ngateway: %s", theirs, ours)
			switch known := r.Differs; {
			case theirs.failure != "" && (known == nil || known.Tofu != theirs.String()):
				t.Errorf("OpenTofu failed: %s", theirs.failure)
			case ours.failure != "":
				t.Errorf("the gateway failed: %s", ours.failure)
			case known == nil && ours.String() != theirs.String():
				t.Error("the tools differ: fix the gateway, or name the difference in the table")
			case known == nil:
			case ours.String() == theirs.String():
				t.Error("the tools agree now: take the difference out of the table")
			case known.Tofu != theirs.String() || known.Gateway != ours.String() || known.Why == "":
				t.Errorf("the table names another difference, or gives no reason: %+v", *known)
			}
		})
	}
}

type verdict string

const (
	unchanged verdict = "no change"
	inPlace   verdict = "in place"
	replaced  verdict = "replace"
	refused   verdict = "refuse"
)

// outcome is what one tool made of one edit.
type outcome struct {
	verdict verdict
	methods []string
	failure string
}

func (o outcome) String() string {
	words := append([]string{string(cmp.Or(o.verdict, unchanged))}, o.methods...)
	if o.failure != "" {
		words = append(words, "(fails)")
	}
	return strings.Join(words, " ")
}

// methodsCalled returns the sorted names, such as instances.setLabels, of the writes that were made for a trial.
// A patch counts as an update: both write the resource's own body.
func methodsCalled(calls []sandbox.Call, r trial) []string {
	var methods []string
	for _, call := range calls {
		request := call.Path + call.Query.Encode() + string(call.Body)
		if call.Write && (strings.Contains(request, r.project) || strings.Contains(request, sandbox.ProjectNumber(r.project))) {
			words := strings.Split(call.MethodID, ".")
			collection, method := words[len(words)-2], words[len(words)-1]
			if method == "patch" {
				method = "update"
			}
			methods = append(methods, collection+"."+method)
		}
	}
	slices.Sort(methods)
	return slices.Compact(methods)
}

// editWithTofu returns the outcomes by project. OpenTofu is slow to start and sleeps a lot, so all trials share each run.
func editWithTofu(t *testing.T, trials []trial) map[string]outcome {
	box := gatewaytest.NewSandbox(t, sandbox.Options{})
	f := newTofu(t, box)
	for _, r := range trials {
		r.prepare(t, box)
	}
	f.write("main.tf.json", tofuConfig(t, trials, before))
	f.mustRun("init")
	created := runTofu(f, "apply", "-auto-approve")
	// A difference that OpenTofu sees before any edit would be mistaken for the edit's.
	unsettled := runTofu(f, "plan")
	box.ResetCalls()
	f.write("main.tf.json", tofuConfig(t, trials, after))
	outcomes := runTofu(f, "apply", "-auto-approve")
	calls := box.Calls()
	for _, r := range trials {
		o := outcomes[r.project]
		o.failure = cmp.Or(created[r.project].failure, o.failure)
		if unsettled[r.project].verdict != "" {
			o.failure = "its plan is not empty before the edit"
		}
		o.methods = methodsCalled(calls, r)
		outcomes[r.project] = o
	}
	return outcomes
}

func tofuConfig(t *testing.T, trials []trial, when stage) []byte {
	type block = map[string]any
	resources := map[string]block{}
	for _, r := range trials {
		if resources[r.Resource] == nil {
			resources[r.Resource] = block{}
		}
		resources[r.Resource][r.project] = r.arguments(t, when)
	}
	config, err := json.Marshal(block{
		"terraform": block{"required_providers": block{"google": block{"source": "registry.terraform.io/hashicorp/google"}}},
		"provider": block{"google": block{
			"access_token": "sandbox", "poll_interval": "200ms", "region": "us-central1", "zone": "us-central1-a",
			"add_terraform_attribution_label": false,
		}},
		"resource": resources,
	})
	check(t, err)
	return config
}

// runTofu returns the verdicts and failures of one run, by project.
func runTofu(f *tofu, command ...string) map[string]outcome {
	output, err := f.run(append(command, "-json", "-parallelism=200")...)
	verdicts := map[string]verdict{"update": inPlace, "replace": replaced, "create": "create"}
	outcomes := map[string]outcome{}
	for line := range bytes.Lines(output) {
		var event struct {
			Type   string
			Change struct {
				Action   string
				Resource struct{ Addr string }
			}
			Diagnostic struct{ Severity, Summary, Detail, Address string }
		}
		check(f.t, json.Unmarshal(line, &event))
		_, project, _ := strings.Cut(cmp.Or(event.Change.Resource.Addr, event.Diagnostic.Address), ".")
		o := outcomes[project]
		switch {
		case event.Type == "planned_change":
			o.verdict = verdicts[event.Change.Action]
		case event.Diagnostic.Severity == "error" && project == "":
			f.t.Errorf("%s", line)
		case event.Diagnostic.Severity == "error":
			o.failure = event.Diagnostic.Summary + " " + event.Diagnostic.Detail
		default:
			continue
		}
		outcomes[project] = o
	}
	if err != nil && (f.t.Failed() || len(outcomes) == 0) {
		f.t.Fatal(err)
	}
	return outcomes
}

// editWithGateway previews the edit and applies that preview, which is consent to a replacement's loss of data.
func editWithGateway(t *testing.T, gateway *gatewaytest.Gateway, r trial) outcome {
	client := gateway.As(t, gateway.Token)
	client.Project = r.project
	r.prepare(t, gateway.Sandbox)
	if failure := deploy(client, map[string]any{"source": gatewaySource(t, r, before)}); failure != "" {
		return outcome{failure: "create: " + failure}
	}
	gateway.Sandbox.ResetCalls()
	edited := gatewaySource(t, r, after)
	plan := client.Call(http.MethodPost, "deployments/trial:plan", map[string]any{"source": edited})
	if plan.Status == http.StatusBadRequest || plan.Text("changes[*].refusal") != "" {
		t.Logf("%s", plan.Body)
		return outcome{verdict: refused}
	}
	o := outcome{verdict: gatewayVerdict(plan.Want(http.StatusOK).Text("changes[*].action"))}
	o.failure = cmp.Or(deploy(client, map[string]any{"source": edited, "preview": true}), deploy(client, map[string]any{}))
	o.methods = methodsCalled(gateway.Sandbox.Calls(), r)
	next := client.Call(http.MethodPost, "deployments/trial:plan", map[string]any{"source": edited})
	if o.failure == "" && (next.Status != http.StatusOK || next.Text("changes[*].action")+next.Text("drift[*].action") != "") {
		o.failure = fmt.Sprintf("the next plan is not empty: %s", next.Body)
	}
	return o
}

func gatewayVerdict(actions string) verdict {
	switch {
	case actions == "":
		return unchanged
	case actions == "UPDATE":
		return inPlace
	case actions == "REPLACE" || strings.Contains(actions, "CREATE") && strings.Contains(actions, "DELETE"):
		return replaced
	}
	return verdict(actions)
}

func gatewaySource(t *testing.T, r trial, when stage) map[string]any {
	config, err := json.Marshal(map[string]any{"resources": []any{map[string]any{
		"name": "subject", "type": r.Type, "properties": r.properties(t, when), "metadata": map[string]any{"allowReplace": true},
	}}})
	check(t, err)
	return map[string]any{"config": string(config)}
}

// deploy returns the operation's errors, and its warnings of values that did not arrive.
func deploy(client *gatewaytest.Client, request map[string]any) string {
	name := client.OK(http.MethodPost, "deployments/trial:apply", request).Text("name")
	operation := client.OK(http.MethodGet, "operations/"+name+"?wait=1m", nil).Has("status", "DONE")
	if warnings := operation.Text("warnings"); strings.Contains(strings.ToLower(warnings), "ignored") {
		return warnings
	}
	return operation.Text("errors[*].message")
}

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/offline"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/load"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// corpusMirrors names a folder with the git repository of each case at OWNER+NAME/repo.
const corpusMirrors = "GATEWAY_TEST_MIRRORS"

// corpusSample is how many recorded expansions are deployed without the mirrors.
const corpusSample = 40

// corpusCase is one public config, as the corpus's index lists it.
type corpusCase struct {
	ID, Repo, Commit, Config, Root string
	CopyTo                         string `json:"copy_to"`
	// SHA256 stands in for an expansion that the corpus does not keep.
	SHA256 string
}

// TestCorpusLifeCycle takes public configs through create, an empty plan, no drift and delete: all of them from their
// sources where the mirrors are named, and otherwise a sample of their recorded expansions.
func TestCorpusLifeCycle(t *testing.T) {
	cases, load := corpusCases(t)
	outcomes := make([]string, len(cases))
	t.Cleanup(func() { t.Logf("outcomes: %v", countOutcomes(outcomes)) })
	for i, c := range cases {
		t.Run(c.ID, func(t *testing.T) {
			t.Parallel()
			outcome, err := corpusDeploy(t, load(t, c), corpusGiven[c.ID])
			if err != nil {
				outcome = "failed"
			}
			outcomes[i] = outcome
			if want, known := corpusFailures[c.ID]; known != (err != nil) || known && !strings.Contains(err.Error(), want) {
				t.Errorf("got the error %v; want %q", err, want)
			}
		})
	}
}

func corpusCases(t *testing.T) ([]corpusCase, corpusLoader) {
	var cases []corpusCase
	index := testenv.Shared(t, "corpus/index.json")
	mustSucceed(t, json.Unmarshal(readFile(t, index), &cases))
	load := corpusExpansion
	if mirrors := os.Getenv(corpusMirrors); mirrors != "" {
		load = corpusSources(t, mirrors, cases)
	} else {
		cases = slices.DeleteFunc(cases, func(c corpusCase) bool { return c.SHA256 != "" })
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
		cases = cases[:min(len(cases), corpusSample)]
	}
	return cases, load
}

func countOutcomes(outcomes []string) map[string]int {
	counts := map[string]int{}
	for _, outcome := range outcomes {
		counts[outcome]++
	}
	delete(counts, "") // Left out by -run.
	return counts
}

// corpusDeploy tries a config as it is, and then with its blanks filled in. It says which it took.
func corpusDeploy(t *testing.T, source template.Source, given string) (outcome string, err error) {
	err = corpusLifeCycle(t, source, given)
	filled := corpusFill(source.Config)
	switch {
	case err != nil && filled != source.Config:
		source.Config, outcome = filled, "blanks-filled"
		err = corpusLifeCycle(t, source, given)
	default:
		outcome = "as-written"
	}
	if given != "" {
		outcome = "given-resources"
	}
	return outcome, err
}

// TestCorpusValidates wants no error from the offline checks, in a config as it is or with its blanks filled in.
func TestCorpusValidates(t *testing.T) {
	cases, load := corpusCases(t)
	checker, err := offline.Open(t.Context(), offline.Options{})
	mustSucceed(t, err)
	defer checker.Close()
	for _, c := range cases {
		validate := func(source template.Source) error {
			report, err := checker.Check(t.Context(), source, template.Env{Project: "my-project", ProjectNumber: "123456789012", Deployment: "dep"})
			if len(report.Errors) > 0 {
				return report.Errors
			}
			return err
		}
		source := load(t, c)
		if validate(source) == nil {
			continue
		}
		source.Config = corpusFill(source.Config)
		if err := validate(source); err != nil && corpusFailures[c.ID] == "" {
			t.Errorf("%s: %v", c.ID, err)
		}
	}
}

// TestCorpusExpansion scores gateway expand with the corpus's own script.
func TestCorpusExpansion(t *testing.T) {
	corpus, mirrors := testenv.Shared(t, "corpus"), os.Getenv(corpusMirrors)
	if mirrors == "" {
		t.Skipf("%s is not set", corpusMirrors)
	}
	output, err := exec.Command(testenv.Require(t, "python3"), filepath.Join(corpus, "check.py"),
		filepath.Join(corpus, "index.json"), "--mirrors", mirrors, "--", gatewaytest.Binary(t), "expand").CombinedOutput()
	t.Logf("%s", output)
	mustSucceed(t, err)
}

// corpusLifeCycle returns the first thing that goes wrong, on a gateway and sandbox of its own.
func corpusLifeCycle(t *testing.T, source template.Source, given string) error {
	g := gatewaytest.Start(t, gatewaytest.Options{})
	g.Project = "my-project" // The recorded expansions name it.
	defer g.Stop()
	if given != "" {
		g.Deploy("given", "resources: ["+given+"]")
	}
	before := g.Sandbox.Resources()
	request := model.Request{Source: &source}
	created := g.Apply("dep", request)
	if len(created.Errors) > 0 {
		return fmt.Errorf("create: %w", created.Errors)
	}
	if err := corpusSettlesAndGoes(g, "dep", request); err != nil {
		return err
	}
	return corpusLeaves(g, before)
}

// corpusSettlesAndGoes expects an empty plan, no drift, and a delete that succeeds.
func corpusSettlesAndGoes(g *gatewaytest.Gateway, name string, request model.Request) error {
	var plan model.Plan
	reply := g.Call(http.MethodPost, "deployments/"+name+":plan", request)
	if reply.Into(&plan); reply.Status != http.StatusOK || len(plan.Changes)+len(plan.Drift) > 0 {
		return fmt.Errorf("second plan: %s", reply.Body)
	}
	plan = model.Plan{}
	reply = g.Call(http.MethodGet, "deployments/"+name+":drift", nil)
	if reply.Into(&plan); reply.Status != http.StatusOK || len(plan.Changes)+len(plan.Warnings) > 0 {
		return fmt.Errorf("drift: %s", reply.Body)
	}
	if deleted := g.Wait(g.OK(http.MethodDelete, "deployments/"+name, nil).Text("name")); len(deleted.Errors) > 0 {
		return fmt.Errorf("delete: %w", deleted.Errors)
	}
	return nil
}

func corpusLeaves(g *gatewaytest.Gateway, before []string) error {
	if left := g.Sandbox.Resources(); !slices.Equal(left, before) {
		return fmt.Errorf("left behind: %s (there before: %s)", strings.Join(left, " "), before)
	}
	return nil
}

type corpusLoader func(*testing.T, corpusCase) template.Source

func corpusExpansion(t *testing.T, c corpusCase) template.Source {
	resources := readFile(t, testenv.Shared(t, "corpus/expected/"+c.ID+".json"))
	return template.Source{ConfigName: c.ID + ".json", Config: fmt.Sprintf(`{"resources": %s}`, resources)}
}

// corpusSources checks out the commits that the cases name.
func corpusSources(t *testing.T, mirrors string, cases []corpusCase) corpusLoader {
	trees := map[string]string{}
	for _, c := range cases {
		if trees[c.Commit] == "" {
			trees[c.Commit] = t.TempDir()
			repo := filepath.Join(mirrors, strings.ReplaceAll(c.Repo, "/", "+"), "repo")
			// An index of its own leaves the mirror untouched. A mirror may lack large files, which no case reads.
			script := `git read-tree "$1" && { git checkout-index --all || true; }`
			checkout := exec.Command("sh", "-c", script, "sh", c.Commit)
			checkout.Env = append(os.Environ(), "GIT_DIR="+repo, "GIT_WORK_TREE="+trees[c.Commit],
				"GIT_INDEX_FILE="+filepath.Join(t.TempDir(), "index"))
			if output, err := checkout.CombinedOutput(); err != nil {
				t.Fatalf("check out %s: %v\n%s", c.Repo, err, output)
			}
		}
	}
	return func(t *testing.T, c corpusCase) template.Source {
		path := filepath.Join(trees[c.Commit], c.Config)
		if c.CopyTo != "" { // Its imports are written relative to that folder.
			moved := filepath.Join(trees[c.Commit], c.CopyTo, c.ID+".yaml")
			mustSucceed(t, os.WriteFile(moved, readFile(t, path), 0o600))
			path = moved
		}
		found, err := load.Read(path, "")
		mustSucceed(t, err)
		return found.Source
	}
}

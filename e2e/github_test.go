package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// standInForGH answers the calls that the workflows make, from files in the working folder.
const standInForGH = `gh() {
  case "$*" in
  "api repos/acme/shop/issues/7/comments --paginate") jq -s . comments ;;
  "api -X POST repos/acme/shop/issues/7/comments -F body=@plan.md") bot_comment >>comments ;;
  "api -X PATCH repos/acme/shop/issues/comments/41 -F body=@plan.md") bot_comment >comments ;;
  "api repos/acme/shop/commits/merge/pulls") echo '[{"number": 7, "head": {"sha": "second"}}]' ;;
  *) echo "unexpected: gh $*" >&2; return 1 ;;
  esac
}
bot_comment() { jq -Rs '{id: 41, user: {login: "github-actions[bot]"}, body: .}' plan.md; }
`

func TestTheGitHubWorkflowPlansCommentsAndApplies(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "jq")
	const planToken, applyToken, reviewerToken = "the-token-of-pull-requests", "the-token-of-merges", "the-token-of-a-reviewer"
	page := checkoutFile(t, "docs/how-to/github.md")
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1)
	scriptOf := func(workflow, job string) string {
		root, problems := document.Parse(job, []byte(workflow))
		if problems != nil {
			t.Fatal(problems)
		}
		steps := root.Get("jobs").Get(job).Get("steps").Items
		script, _ := steps[len(steps)-1].Get("run").Text()
		return script
	}
	folder := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	hash := func(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }
	write("comments", "")
	write("access.yaml", strings.NewReplacer("PLAN_TOKEN_SHA256", hash(planToken), "APPLY_TOKEN_SHA256", hash(applyToken),
		"tokens:\n", "tokens:\n- {name: reviewer, token: "+reviewerToken+"}\n", "user:reviewer@example.com", "token:reviewer").Replace(blocks[0][1]))
	g := gatewaytest.Start(t, gatewaytest.Options{App: app.Options{AccessFile: filepath.Join(folder, "access.yaml")}})
	g.Project = "shop-prod"
	prelude := fmt.Sprintf("cd %q\ngateway() { %q \"$@\"; }\n%s", folder, gatewaytest.Binary(t), standInForGH)
	run := func(script, token string, variables ...string) string {
		return runScript(t, prelude+script, append(variables, "GATEWAY_SERVER="+g.URL, "GATEWAY_TOKEN="+token, "GOOGLE_CLOUD_PROJECT=shop-prod",
			"GITHUB_REPOSITORY=acme/shop", "GITHUB_SHA=merge", "PR=7", "TITLE=Add `a` $(topic)")...)
	}

	for _, head := range []string{"first", "second"} {
		write("config.yaml", `resources: [{name: orders, type: "gcp-types/pubsub-v1:projects.topics", properties: {labels: {push: `+head+`}}}]`)
		run(scriptOf(blocks[1][1], "plan"), planToken, "HEAD="+head)
	}
	comments := string(readFile(t, filepath.Join(folder, "comments")))
	ids := regexp.MustCompile(`plan-\w{16}`).FindAllString(comments, -1)
	if len(ids) != 1 || !strings.Contains(comments, "second") {
		t.Fatalf("want one comment, on the second push:\n%s", comments)
	}
	merge := scriptOf(blocks[2][1], "apply")
	if printed := run("! (\n"+merge+")", applyToken); !strings.Contains(printed, "APPROVAL_REQUIRED") || len(g.Writes()) > 0 {
		t.Fatalf("a merge with no approval wrote %v, and printed:\n%s", g.Writes(), printed)
	}
	run(codeBlocks(t, "docs/how-to/github.md", "sh"), reviewerToken, "PLAN="+ids[0])
	run(merge, applyToken)
	g.OK("GET", "providers/pubsub-v1/topics/orders", nil).Has("properties.labels.push", "second")
	g.OK("GET", "deployments/shop", nil).Has("operation.provenance.approvals[*].by", "token:reviewer").
		Has("operation.provenance.message", "#7@second Add `a` $(topic)")
}

package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

const (
	project = "cloudresourcemanager.googleapis.com/v1/projects/demo"
	runner  = "web-runner@demo.iam.gserviceaccount.com"
)

func policyOf(etag string, members ...string) string {
	return fmt.Sprintf(`{"policy": {"etag": %q, "bindings": [{"role": "roles/viewer", "members": ["%s"]}]}}`, etag, strings.Join(members, `", "`))
}

func TestPolicyVersionsAndEtags(t *testing.T) {
	const conditional = `{"policy": {"version": %d, "bindings": [{"role": "roles/viewer", "members": ["user:a@example.com"], "condition": {"expression": "true"}}]}}`
	c := newCloud(t, sandbox.Options{})
	equal(t, c.ok("POST", project+":getIamPolicy", "").text, `{"etag":"ACAB"}`)
	c.refuses("POST", project+":setIamPolicy", fmt.Sprintf(conditional, 1), 400, "at least 3")
	etag := c.ok("POST", project+":setIamPolicy", fmt.Sprintf(conditional, 3)).has("version", "3").at("etag")
	old := c.ok("POST", project+":getIamPolicy", "").has("version", "1", "bindings 0 condition", "")
	equal(t, strings.HasPrefix(old.at("bindings 0 role"), "roles/viewer_withcond_"), true)
	byNumber := strings.Replace(project, "demo", c.get(project).at("projectNumber"), 1)
	c.ok("POST", byNumber+":getIamPolicy", `{"options": {"requestedPolicyVersion": 3}}`).has("bindings 0 condition expression", "true")
	c.refuses("POST", project+":setIamPolicy", policyOf("ACAB", "allUsers"), 409, "ABORTED")
	c.refuses("POST", project+":setIamPolicy", policyOf(etag, "allUsers"), 400, "cannot be less than")
	c.ok("POST", project+":setIamPolicy", policyOf("", "allUsers")).has("version", "1", "bindings 1", "")
}

func TestMembersKeepTheirOwnSpelling(t *testing.T) {
	c := withWeb(t, sandbox.Options{})
	c.ok("POST", web+":setIamPolicy", policyOf("", "user:Ann@example.com"))
	c.ok("POST", web+":setIamPolicy", policyOf("", "user:ann@example.com", "user:ANN@example.com")).has("bindings 0 members", "[user:Ann@example.com]")
	c.refuses("POST", web+":setIamPolicy", policyOf("", "allusers"), 400, "unknown type")
	c.refuses("POST", web+":setIamPolicy", policyOf("", "User:ann@example.com"), 400, "unknown type")
}

func TestPolicyDiesWithItsResource(t *testing.T) {
	c := withWeb(t, sandbox.Options{})
	c.ok("POST", web+":setIamPolicy", policyOf("", "allUsers"))
	c.ok("PATCH", web, image("next"))
	c.get("us-central1-run.googleapis.com/v1/"+location+"/services/web:getIamPolicy").has("bindings 0 members 0", "allUsers")
	c.ok("DELETE", web, "")
	c.ok("POST", runV2+"/services?serviceId=web", hello)
	c.get(web+":getIamPolicy").has("bindings", "")
}

func TestGrantOnSomeoneElsesSubnetwork(t *testing.T) {
	const subnetwork = compute + "/regions/us-east1/subnetworks/shared"
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", subnetwork+"/setIamPolicy", policyOf("", "group:a@example.com"))
	c.get(subnetwork+"/getIamPolicy").has("bindings 0 members 0", "group:a@example.com")
	c.refuses("GET", subnetwork, "", 404, "notFound")
	c.refuses("GET", compute+"/zones/z/instances/unseen/getIamPolicy", "", 404, "notFound")
}

func TestGrantsDoNotPassToANewAccountOfTheSameName(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	id := c.ok("POST", accounts, `{"accountId": "web-runner"}`).at("uniqueId")
	c.ok("POST", project+":setIamPolicy", policyOf("", "serviceAccount:"+runner))
	c.ok("DELETE", accounts+"/"+runner, "")
	c.refuses("POST", project+":setIamPolicy", policyOf("", "serviceAccount:"+runner), 400, "does not exist")
	c.ok("POST", accounts, `{"accountId": "web-runner"}`)
	policy := c.ok("POST", project+":getIamPolicy", "").has("bindings 0 members 0", "deleted:serviceAccount:"+runner+"?uid="+id)
	c.ok("POST", project+":setIamPolicy", `{"policy": `+policy.text+`}`)
}

func TestEventualConsistency(t *testing.T) {
	c := newCloud(t, sandbox.Options{EventualConsistency: true})
	c.ok("POST", accounts, `{"accountId": "web-runner"}`)
	for _, want := range []int{200, 404, 403, 200, 200} {
		equal(t, c.send("GET", accounts+"/"+runner, "").status, want)
	}
	c.refuses("POST", project+":setIamPolicy", policyOf("", "serviceAccount:"+runner), 400, "does not exist")
	c.ok("POST", project+":setIamPolicy", policyOf("", "serviceAccount:"+runner))

	c.ok("POST", "serviceusage.googleapis.com/v1/projects/demo/services/run.googleapis.com:enable", "")
	service := `{"template": {"serviceAccount": "` + runner + `", "containers": [{"image": "a"}]}}`
	c.refuses("POST", runV2+"/services?serviceId=web", service, 403, "SERVICE_DISABLED")
	c.refuses("POST", runV2+"/services?serviceId=web", service, 403, "actAs")
	c.ok("POST", runV2+"/services?serviceId=web", service)
}

func TestNewAccountIsUnseenForItsDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCloud(t, sandbox.Options{AccountDelay: 7 * time.Second})
		service := `{"template": {"serviceAccount": "` + runner + `", "containers": [{"image": "a"}]}}`
		c.ok("POST", accounts, `{"accountId": "web-runner"}`)
		for range 6 { // asking more often does not help
			time.Sleep(time.Second)
			c.refuses("GET", accounts+"/"+runner, "", 404, "does not exist")
			c.refuses("GET", "iam.googleapis.com/v1/projects/-/serviceAccounts/"+runner, "", 403, "may not exist")
			c.refuses("POST", accounts+"/"+runner+"/keys", "{}", 404, "does not exist")
			c.refuses("POST", project+":setIamPolicy", policyOf("", "serviceAccount:"+runner), 400, "does not exist")
			c.refuses("POST", runV2+"/services?serviceId=web", service, 403, "actAs")
			c.refuses("POST", accounts, `{"accountId": "web-runner"}`, 409, "already exists")
			equal(t, strings.Contains(c.ok("GET", accounts, "").text, runner), false)
		}
		time.Sleep(time.Second)
		c.ok("GET", accounts+"/"+runner, "")
		c.ok("POST", project+":setIamPolicy", policyOf("", "serviceAccount:"+runner))
		c.ok("POST", runV2+"/services?serviceId=web", service)
		equal(t, strings.Contains(c.ok("GET", accounts, "").text, runner), true)
	})
}

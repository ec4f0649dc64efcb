package sandbox_test

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"google.golang.org/api/googleapi"
	iam "google.golang.org/api/iam/v1"
	"google.golang.org/api/option"
	pubsub "google.golang.org/api/pubsub/v1"
	runv1 "google.golang.org/api/run/v1"
	runv2 "google.golang.org/api/run/v2"
	secretmanager "google.golang.org/api/secretmanager/v1"
	storage "google.golang.org/api/storage/v1"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

const location = "projects/demo/locations/us-central1"

// redirect sends a client's calls for https://HOST/PATH to the test's server.
type redirect struct{ server *url.URL }

func (r redirect) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	target, err := url.Parse(r.server.String() + "/" + request.URL.Host + request.URL.RequestURI())
	if err != nil {
		return nil, err
	}
	request.URL = target
	return http.DefaultTransport.RoundTrip(request)
}

// overHTTP returns the option that points one of Google's clients at a new sandbox, which must end up empty.
func overHTTP(t *testing.T) option.ClientOption {
	c := newCloud(t, sandbox.Options{})
	server := httptest.NewServer(c)
	t.Cleanup(func() {
		server.Close()
		if left := c.Resources(); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
	return option.WithHTTPClient(&http.Client{Transport: redirect{must(url.Parse(server.URL))}})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func statusOf[T any](_ T, err error) int {
	if e, ok := errors.AsType[*googleapi.Error](err); ok {
		return e.Code
	}
	return 0
}

func TestRunV2Client(t *testing.T) {
	run := must(runv2.NewService(t.Context(), overHTTP(t))).Projects.Locations
	wait := func(op *runv2.GoogleLongrunningOperation, err error) {
		t.Helper()
		op = must(run.Operations.Wait(must(op, err).Name, &runv2.GoogleLongrunningWaitOperationRequest{}).Do())
		equal(t, op.Done && op.Error == nil, true)
	}
	containers := []*runv2.GoogleCloudRunV2Container{{Image: "gcr.io/cloudrun/hello"}}
	for _, id := range []string{"web", "api"} {
		wait(run.Services.Create(location, &runv2.GoogleCloudRunV2Service{Template: &runv2.GoogleCloudRunV2RevisionTemplate{Containers: containers}}).ServiceId(id).Do())
	}
	name := location + "/services/web"
	service := must(run.Services.Get(name).Do())
	service.Template.Containers[0].Image = "gcr.io/cloudrun/hello:2"
	wait(run.Services.Patch(name, service).Do())
	equal(t, statusOf(run.Services.Patch(name, service).Do()), http.StatusConflict)
	equal(t, len(must(run.Services.Revisions.List(name).Do()).Revisions), 2)

	policy := must(run.Services.GetIamPolicy(name).OptionsRequestedPolicyVersion(3).Do())
	policy.Bindings = []*runv2.GoogleIamV1Binding{{Role: "roles/run.invoker", Members: []string{"allUsers"}}}
	must(run.Services.SetIamPolicy(name, &runv2.GoogleIamV1SetIamPolicyRequest{Policy: policy}).Do())
	equal(t, must(run.Services.GetIamPolicy(name).Do()).Bindings[0].Members[0], "allUsers")

	pages := 0
	must(0, run.Services.List(location).PageSize(1).Pages(t.Context(), func(page *runv2.GoogleCloudRunV2ListServicesResponse) error {
		pages++
		wait(run.Services.Delete(page.Services[0].Name).Etag(page.Services[0].Etag).Do())
		return nil
	}))
	equal(t, pages, 2)
	equal(t, statusOf(run.Services.GetIamPolicy(name).Do()), http.StatusNotFound)

	job := location + "/jobs/nightly"
	task := &runv2.GoogleCloudRunV2TaskTemplate{Containers: containers, ForceSendFields: []string{"MaxRetries"}}
	wait(run.Jobs.Patch(job, &runv2.GoogleCloudRunV2Job{Template: &runv2.GoogleCloudRunV2ExecutionTemplate{Template: task}}).AllowMissing(true).Do())
	wait(run.Jobs.Run(job, &runv2.GoogleCloudRunV2RunJobRequest{Overrides: &runv2.GoogleCloudRunV2Overrides{TaskCount: 2}}).Do())
	execution := must(run.Jobs.Executions.List(job).Do()).Executions[0]
	equal(t, execution.SucceededCount, 2)
	equal(t, execution.Template.MaxRetries, 0)
	wait(run.Jobs.Delete(job).Do())
}

func TestRunV1Client(t *testing.T) {
	run := must(runv1.NewService(t.Context(), overHTTP(t), option.WithEndpoint("https://us-central1-run.googleapis.com/")))
	services, name := run.Namespaces.Services, "namespaces/demo/services/web"
	must(services.Create("namespaces/demo", &runv1.Service{
		ApiVersion: "serving.knative.dev/v1", Kind: "Service", Metadata: &runv1.ObjectMeta{Name: "web"},
		Spec: &runv1.ServiceSpec{Template: &runv1.RevisionTemplate{Spec: &runv1.RevisionSpec{Containers: []*runv1.Container{{Image: "gcr.io/cloudrun/hello"}}}}},
	}).Do())
	service := must(services.Get(name).Do())
	first := service.Status.LatestReadyRevisionName
	service.Spec.Template.Spec.Containers[0].Env = []*runv1.EnvVar{{Name: "KEY", ValueFrom: &runv1.EnvVarSource{SecretKeyRef: &runv1.SecretKeySelector{Name: "key", Key: "1"}}}}
	service.Spec.Traffic = []*runv1.TrafficTarget{{RevisionName: first, Percent: 90}, {LatestRevision: true, Percent: 10, Tag: "next"}}
	must(services.ReplaceService(name, service).Do())
	equal(t, statusOf(services.ReplaceService(name, service).Do()), http.StatusConflict)

	service = must(run.Projects.Locations.Services.Get(location + "/services/web").Do())
	equal(t, service.Status.ObservedGeneration, 2)
	equal(t, service.Status.Traffic[0].RevisionName, first)
	equal(t, service.Status.Traffic[1].RevisionName, service.Status.LatestReadyRevisionName)
	equal(t, service.Spec.Template.Spec.Containers[0].Env[0].ValueFrom.SecretKeyRef.Key, "1")
	equal(t, len(must(run.Namespaces.Revisions.List("namespaces/demo").LabelSelector("serving.knative.dev/service=web").Do()).Items), 2)
	equal(t, must(run.Projects.Locations.Services.GetIamPolicy(location+"/services/web").Do()).Etag, "ACAB")
	equal(t, must(services.Delete(name).Do()).Status, "Success")
}

func TestIAMClient(t *testing.T) {
	accounts := must(iam.NewService(t.Context(), overHTTP(t))).Projects.ServiceAccounts
	equal(t, statusOf(accounts.Create("projects/demo", &iam.CreateServiceAccountRequest{AccountId: "web"}).Do()), http.StatusBadRequest)
	account := must(accounts.Create("projects/demo", &iam.CreateServiceAccountRequest{AccountId: "web-runner"}).Do())
	equal(t, account.Email, "web-runner@demo.iam.gserviceaccount.com")
	patch := &iam.PatchServiceAccountRequest{ServiceAccount: &iam.ServiceAccount{DisplayName: "Web"}, UpdateMask: "display_name"}
	equal(t, must(accounts.Patch(account.Name, patch).Do()).Email, "")
	equal(t, must(accounts.Get("projects/-/serviceAccounts/"+account.UniqueId).Do()).DisplayName, "Web")
	key := must(accounts.Keys.Create(account.Name, &iam.CreateServiceAccountKeyRequest{}).Do())
	equal(t, key.PrivateKeyData != "" && must(accounts.Keys.Get(key.Name).Do()).PrivateKeyData == "", true)
	equal(t, must(accounts.GetIamPolicy(account.Name).OptionsRequestedPolicyVersion(3).Do()).Etag, "ACAB")
	must(accounts.Delete(account.Name).Do())
	equal(t, statusOf(accounts.Get(account.Name).Do()), http.StatusNotFound)
	equal(t, statusOf(accounts.Get("projects/-/serviceAccounts/"+account.Email).Do()), http.StatusForbidden)
}

func TestSecretManagerClient(t *testing.T) {
	secrets := must(secretmanager.NewService(t.Context(), overHTTP(t))).Projects.Secrets
	secret := must(secrets.Create("projects/demo", &secretmanager.Secret{Replication: &secretmanager.Replication{Automatic: &secretmanager.Automatic{}}}).SecretId("key").Do())
	equal(t, secret.Name, "projects/"+sandbox.ProjectNumber("demo")+"/secrets/key")
	equal(t, statusOf(secrets.Versions.Access(secret.Name+"/versions/latest").Do()), http.StatusNotFound)
	for _, value := range []string{"one", "two"} {
		payload := &secretmanager.SecretPayload{Data: base64.StdEncoding.EncodeToString([]byte(value))}
		must(secrets.AddVersion(secret.Name, &secretmanager.AddSecretVersionRequest{Payload: payload}).Do())
	}
	latest := must(secrets.Versions.Access("projects/demo/secrets/key/versions/latest").Do())
	equal(t, latest.Name, secret.Name+"/versions/2")
	equal(t, string(must(base64.StdEncoding.DecodeString(latest.Payload.Data))), "two")
	must(secrets.Versions.Disable(latest.Name, &secretmanager.DisableSecretVersionRequest{}).Do())
	equal(t, statusOf(secrets.Versions.Access(latest.Name).Do()), http.StatusBadRequest)
	must(secrets.Delete(secret.Name).Do())
}

func TestStorageClient(t *testing.T) {
	buckets := must(storage.NewService(t.Context(), overHTTP(t))).Buckets
	must(buckets.Insert("demo", &storage.Bucket{Name: "logs", RetentionPolicy: &storage.BucketRetentionPolicy{RetentionPeriod: 60}}).Do())
	equal(t, must(buckets.Patch("logs", &storage.Bucket{StorageClass: "NEARLINE"}).Do()).RetentionPolicy.RetentionPeriod, 60)
	equal(t, statusOf(buckets.Patch("logs", &storage.Bucket{}).IfMetagenerationMatch(1).Do()), http.StatusPreconditionFailed)
	equal(t, must(buckets.Patch("logs", &storage.Bucket{NullFields: []string{"RetentionPolicy"}}).Do()).RetentionPolicy, nil)
	policy := must(buckets.GetIamPolicy("logs").Do())
	policy.Bindings = append(policy.Bindings, &storage.PolicyBindings{Role: "roles/storage.objectViewer", Members: []string{"allUsers"}})
	equal(t, len(must(buckets.SetIamPolicy("logs", policy).Do()).Bindings), 3)
	equal(t, statusOf(buckets.SetIamPolicy("logs", policy).Do()), http.StatusPreconditionFailed)
	equal(t, len(must(buckets.List("demo").Do()).Items), 1)
	equal(t, len(must(buckets.List("other").Do()).Items), 0)
	must(0, buckets.Delete("logs").Do())
}

func TestPubSubClient(t *testing.T) {
	const topic, subscription = "projects/demo/topics/events", "projects/demo/subscriptions/worker"
	projects := must(pubsub.NewService(t.Context(), overHTTP(t))).Projects
	equal(t, statusOf(projects.Subscriptions.Create(subscription, &pubsub.Subscription{Topic: topic}).Do()), http.StatusNotFound)
	must(projects.Topics.Create(topic, &pubsub.Topic{}).Do())
	equal(t, must(projects.Subscriptions.Create(subscription, &pubsub.Subscription{Topic: topic}).Do()).AckDeadlineSeconds, 10)
	update := &pubsub.UpdateSubscriptionRequest{Subscription: &pubsub.Subscription{AckDeadlineSeconds: 60}}
	equal(t, statusOf(projects.Subscriptions.Patch(subscription, update).Do()), http.StatusBadRequest)
	update.UpdateMask = "ack_deadline_seconds"
	equal(t, must(projects.Subscriptions.Patch(subscription, update).Do()).AckDeadlineSeconds, 60)
	must(projects.Topics.Delete(topic).Do())
	equal(t, must(projects.Subscriptions.Get(subscription).Do()).Topic, "_deleted-topic_")
	must(projects.Subscriptions.Delete(subscription).Do())
}

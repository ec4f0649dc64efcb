package prose

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dm-gateway/gateway/internal/provider/schema"
)

type fields = map[string]*schema.Description

func TestFieldsGetTheirPublishedWords(t *testing.T) {
	library := NewLibrary(func(context.Context, string) ([]byte, error) {
		return []byte(`{"schemas": {
			"Job": {"properties": {"steps": {"description": "What it does."}, "last": {"$ref": "Step"}, "id": {"description": "Required."}}},
			"Step": {"description": "One step.", "properties": {"image": {"description": "What it runs."}}}}}`), nil
	})
	step := &schema.Description{ID: "Step", Properties: fields{"image": {}}}
	job := &schema.Description{ID: "Job", Properties: fields{"steps": {Items: step}, "last": {Ref: "Step"}, "id": {}, "unpublished": {}}}
	library.Add(t.Context(), "jobs", job, FetchLimit)
	for field, want := range map[*schema.Description]string{
		job.Properties["steps"]: "What it does.", job.Properties["last"]: "One step.", step.Properties["image"]: "What it runs.",
		job.Properties["id"]: "", job.Properties["unpublished"]: "",
	} {
		if field.Description != want {
			t.Errorf("got %q, want %q", field.Description, want)
		}
	}
}

func TestANetworkThatNeverAnswersDelaysOnlyTheFirstCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fetches atomic.Int32
		library := NewLibrary(func(ctx context.Context, _ string) ([]byte, error) {
			fetches.Add(1)
			<-ctx.Done()
			return nil, errors.New("no answer")
		})
		began := time.Now()
		for range 3 {
			library.Add(t.Context(), "jobs", &schema.Description{}, time.Second)
		}
		if took := time.Since(began); took != time.Second || fetches.Load() != 1 {
			t.Errorf("took %v and %d fetches", took, fetches.Load())
		}
		time.Sleep(lifetime)
		library.Add(t.Context(), "jobs", &schema.Description{}, FetchLimit)
		if fetches.Load() != 2 {
			t.Error("a failure is never tried again")
		}
	})
}

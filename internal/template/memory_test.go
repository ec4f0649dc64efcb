package template

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/dm-gateway/gateway/internal/budget"
)

const smallBudget = 128 * budget.MiB

func TestADiscardedManifestGivesItsMemoryBack(t *testing.T) {
	memory := budget.New(budget.Options{Limit: smallBudget, LimitHeap: func(budget.Bytes) {}})
	source := Source{Config: "resources:\n"}
	for i := range 500 {
		source.Config += fmt.Sprintf("- {name: r%d, type: t}\n", i)
	}
	err := memory.Run(t.Context(), budget.Claim{}, func(ctx context.Context) error {
		for range 40 {
			manifest, err := sharedExpander.Expand(ctx, source, Env{})
			if err != nil {
				return err
			}
			manifest.Discard(ctx)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestTemplatesCountAgainstTheMemoryBudget(t *testing.T) {
	requirePython(t)
	expander := NewExpander(Options{TrustTemplates: true})
	t.Cleanup(expander.Close)
	expand := func(limit budget.Bytes, body string) (heapLimit budget.Bytes, err error) {
		var last atomic.Int64
		memory := budget.New(budget.Options{Limit: limit, LimitHeap: func(left budget.Bytes) { last.Store(int64(left)) }})
		source := Source{
			Config:  "resources: [{name: a, type: a.py}]",
			Imports: []Import{{Name: "a.py", Content: "def GenerateConfig(context):\n  " + body + "\n"}},
		}
		err = memory.Run(t.Context(), budget.Claim{}, func(ctx context.Context) error {
			_, err := expander.Expand(ctx, source, Env{})
			return err
		})
		return budget.Bytes(last.Load()), err
	}
	isRefusal := func(err error) bool {
		_, ok := errors.AsType[*budget.TooLargeError](err)
		return ok
	}
	const many = "return {'resources': [{'name': 'r%d' % i, 'type': 't'} for i in range(10000)]}"
	if _, err := expand(smallBudget, many); !isRefusal(err) {
		t.Errorf("a large result got %v", err)
	}
	if _, err := expand(1024*budget.MiB, many); err != nil {
		t.Errorf("with room, a large result got %v", err)
	}
	if runtime.GOOS != "linux" {
		return
	}
	heapLimit, err := expand(smallBudget, "kept = b'x' * (100 << 20)\n  while True: pass")
	if !isRefusal(err) || heapLimit != 0 && heapLimit != smallBudget {
		t.Errorf("a large worker got %v, and left the heap %v", err, heapLimit)
	}
}

package python

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"

	"github.com/dm-gateway/gateway/internal/document"
)

// Worker is the process that renders one expansion's templates. Once it has run one, nothing it says is trusted.
type Worker struct {
	parent   *zygote
	pid      int32
	channel  *net.UnixConn
	limits   Limits
	confined bool
	unsent   map[string]string // the files, until the first request has taken them

	replies      *bufio.Scanner
	lifetime     context.Context
	cancel       context.CancelFunc
	kill         func() (outOfTime bool)
	returnMemory func()
}

// begin starts the worker's clock and hears how its confinement went. onExit is called once it is gone.
func (w *Worker) begin(ctx context.Context, onExit func()) error {
	tooLong := fmt.Errorf("%w: the limit is %v", ErrTooMuchWallTime, w.limits.WallTime)
	w.lifetime, w.cancel = context.WithTimeoutCause(ctx, w.limits.WallTime, tooLong)
	w.kill = sync.OnceValue(func() bool {
		defer onExit()
		w.channel.Close()
		return w.parent.kill(w.pid)
	})
	context.AfterFunc(w.lifetime, func() { w.kill() })
	w.replies = bufio.NewScanner(w.channel)
	w.replies.Buffer(nil, maxReplySize)

	var greeting struct {
		Confined bool   `json:"confined"`
		Failure  string `json:"failure"`
	}
	if err := w.receive(&greeting); err != nil {
		return err
	}
	if greeting.Failure != "" {
		return fmt.Errorf("it could not be confined, so no template is run: %s", greeting.Failure)
	}
	w.confined = greeting.Confined
	return nil
}

// Confined is false where the system has no seccomp. A Python template then has the gateway's own rights.
func (w *Worker) Confined() bool { return w.confined }

// Stopped says why the worker's time is over, or nil.
func (w *Worker) Stopped() error { return context.Cause(w.lifetime) }

// Release ends the worker, and returns once it is gone.
func (w *Worker) Release() {
	w.cancel()
	w.kill()
	w.returnMemory()
}

// Render runs a template. After an error the worker is of no more use; document.Problems blame the template for that.
func (w *Worker) Render(request Request) (Reply, error) {
	message := struct {
		Imports map[string]string `json:"imports,omitempty"`
		Request
	}{w.unsent, request}
	w.unsent = nil
	if err := json.NewEncoder(w.channel).Encode(message); err != nil {
		return Reply{}, w.causeOfDeath()
	}
	var answer struct {
		Reply
		OutOfMemory bool `json:"outOfMemory"`
	}
	err := w.receive(&answer)
	if err == nil && answer.OutOfMemory {
		err = fmt.Errorf("%w: the limit is %d MB", ErrTooMuchMemory, w.limits.MemoryBytes>>20)
	}
	return answer.Reply, err
}

func (w *Worker) receive(into any) error {
	if w.replies.Scan() && json.Unmarshal(w.replies.Bytes(), into) == nil {
		return nil
	}
	if errors.Is(w.replies.Err(), bufio.ErrTooLong) {
		return document.ProblemAt(document.Position{}, "the result is larger than the limit of %d MB", maxReplySize>>20)
	}
	return w.causeOfDeath()
}

func (w *Worker) causeOfDeath() error {
	if err := w.Stopped(); err != nil {
		return err
	}
	if w.kill() {
		return fmt.Errorf("%w: the limit is %d s", ErrTooMuchCPU, w.limits.CPUSeconds)
	}
	return document.ProblemAt(document.Position{}, "Python ended before it gave a result")
}

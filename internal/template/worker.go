package template

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
)

// worker is the process that renders one expansion's templates. Once it has run one, nothing it says is trusted.
type worker struct {
	parent   *zygote
	pid      int32
	channel  *net.UnixConn
	limits   confinement
	confined bool

	replies *bufio.Scanner
	stopped func() error // why the worker's time is over, or nil
	kill    func() (outOfTime bool)
	release func()
}

// begin starts the worker's clock and hears how its confinement went. onExit is called once it is gone.
func (w *worker) begin(ctx context.Context, wallTime time.Duration, onExit func()) error {
	ctx, cancel := context.WithTimeoutCause(ctx, wallTime, fmt.Errorf("%w: the limit is %v", ErrTooMuchWallTime, wallTime))
	w.stopped, w.release = func() error { return context.Cause(ctx) }, cancel
	w.kill = sync.OnceValue(func() bool {
		defer onExit()
		w.channel.Close()
		return w.parent.kill(w.pid)
	})
	context.AfterFunc(ctx, func() { w.kill() })
	w.replies = bufio.NewScanner(w.channel)
	w.replies.Buffer(nil, MaxRenderedSize)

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

func (w *worker) render(request renderRequest) (reply renderReply, err error) {
	if err := json.NewEncoder(w.channel).Encode(request); err != nil {
		return reply, w.causeOfDeath()
	}
	if err = w.receive(&reply); err == nil && reply.OutOfMemory {
		err = w.outOfMemory()
	}
	return reply, err
}

func (w *worker) receive(into any) error {
	if w.replies.Scan() && json.Unmarshal(w.replies.Bytes(), into) == nil {
		return nil
	}
	if errors.Is(w.replies.Err(), bufio.ErrTooLong) {
		return document.ProblemAt(document.Position{}, "the result is larger than the limit of %d MB", MaxRenderedSize>>20)
	}
	return w.causeOfDeath()
}

func (w *worker) causeOfDeath() error {
	if err := w.stopped(); err != nil {
		return err
	}
	if w.kill() {
		return fmt.Errorf("%w: the limit is %d s", ErrTooMuchCPU, w.limits.CPUSeconds)
	}
	return document.ProblemAt(document.Position{}, "Python ended before it gave a result")
}

func (w *worker) outOfMemory() error {
	return fmt.Errorf("%w: the limit is %d MB", ErrTooMuchMemory, w.limits.MemoryBytes>>20)
}

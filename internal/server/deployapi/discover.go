package deployapi

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/deployment/discover"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/upstream"
)

const progressEvery = 100 * time.Millisecond

var errOutOfTime = errors.New("the search ran out of time; name fewer types")

func (a api) discover(c *rest.Call) (any, error) {
	if err := c.Accept("types"); err != nil {
		return nil, err
	}
	actor, err := c.Actor()
	if err != nil {
		return nil, err
	}
	request := discover.Request{Project: c.Project, Actor: actor}
	if types := c.Query("types"); types != "" {
		request.Types = strings.Split(types, ",")
	}
	search := func() (*model.Discovery, error) {
		// It ends before the request must, so that there is time to answer with what it has.
		ctx, cancel := context.WithDeadlineCause(c.Ctx, c.Patience.Until, errOutOfTime)
		defer cancel()
		return a.service.Discovery.Discover(ctx, request)
	}
	if c.Header.Get("Accept") != upstream.JSONLines {
		return search()
	}
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		stream := eventStream{w: w}
		w.Header().Set("Content-Type", upstream.JSONLines)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		request.Progress = stream.progress
		stream.end(search())
	}), nil
}

// eventStream sends a JSON object a line. The last has the result or the error.
type eventStream struct {
	w        http.ResponseWriter
	lastSent time.Time
}

func (s *eventStream) progress(progress model.DiscoveryProgress) {
	if time.Since(s.lastSent) >= progressEvery {
		s.send("progress", progress)
	}
}

func (s *eventStream) end(found *model.Discovery, err error) {
	if err != nil {
		s.send("error", rest.ErrorOf(err))
		return
	}
	s.send("discovery", found)
}

func (s *eventStream) send(key string, event any) {
	_ = json.NewEncoder(s.w).Encode(map[string]any{key: event}) // a caller that left needs no answer
	_ = http.NewResponseController(s.w).Flush()
	s.lastSent = time.Now()
}

package store

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dm-gateway/gateway/internal/testenv"
)

// relay passes connections on to a server. After silence, those made so far stay open and get no answer.
func relay(t *testing.T, server string) (address string, silence func()) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	var mu sync.Mutex
	var onward []net.Conn
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			context.AfterFunc(t.Context(), func() { _ = client.Close() })
			conn, err := net.Dial("tcp", server)
			if err != nil {
				continue
			}
			mu.Lock()
			onward = append(onward, conn)
			mu.Unlock()
			go func() { _, _ = io.Copy(conn, client) }()
			go func() { _, _ = io.Copy(client, conn) }()
		}
	}()
	silence = func() {
		mu.Lock()
		defer mu.Unlock()
		for _, conn := range onward {
			_ = conn.Close()
		}
	}
	t.Cleanup(silence)
	return listener.Addr().String(), silence
}

func TestAConnectionThatFellSilentIsReplaced(t *testing.T) {
	t.Parallel()
	state := must(url.Parse(testenv.Postgres(t)))
	var silence func()
	state.Host, silence = relay(t, state.Host)
	options := state.Query()
	options.Set("connect_timeout", "2")
	state.RawQuery = options.Encode()
	s := open(t, state.String())
	op := queue(t, s, "p", "d")

	silence()
	s.backend.(*postgresBackend).trustedIdle = 0
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	found, err := s.Operation(ctx, "p", op.Name)
	check(t, err)
	same(t, found, op)
}

func TestAConnectionClosedDuringAQueryCountsAsUnreachable(t *testing.T) {
	wantError(t, new(postgresBackend).classify(fmt.Errorf("reading: %w", pgconn.ErrConnClosed)), ErrUnavailable)
}

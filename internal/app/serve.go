package app

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/server"
)

// shutdownLimit fits within the ten seconds' notice that Cloud Run gives.
const shutdownLimit = 8 * time.Second

// Serve answers on the listener until ctx ends. Then it lets requests finish, and closes the App.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	web := &http.Server{
		Handler:           a.Handler,
		ErrorLog:          zap.NewStdLog(a.log),
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       server.RequestLimit,
		WriteTimeout:      server.RequestLimit + 10*time.Second,
		// Longer than the ten minutes for which Google's load balancers keep a connection.
		IdleTimeout: 620 * time.Second,
	}
	ended := make(chan error, 1)
	go func() { ended <- web.Serve(listener) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownLimit)
	defer cancel()
	go a.drain(ctx) //nolint:errcheck // Close waits for it, and returns its error
	if web.Shutdown(ctx) != nil {
		a.log.Warn("requests that were still running at shutdown were cut off")
		err = errors.Join(err, web.Close())
	}
	return errors.Join(err, a.Close(ctx))
}

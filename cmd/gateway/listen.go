package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

// drainTime is how long a shutdown waits for work under way. Cloud Run allows ten seconds in all.
const drainTime = 8 * time.Second

// listen opens the address given, else PORT on every interface as containers expect, else the default.
func listen(ctx context.Context, given, fallback string) (net.Listener, error) {
	if port := os.Getenv("PORT"); port != "" {
		fallback = ":" + port
	}
	address := cmp.Or(given, fallback)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen HOST:PORT", err)
	}
	return listener, nil
}

// urlOf is where this machine reaches a listener.
func urlOf(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}

// serveUntilDone serves until ctx ends, and then gives requests drainTime to finish.
func serveUntilDone(ctx context.Context, server *http.Server, listener net.Listener) error {
	server.ReadHeaderTimeout = 10 * time.Second
	server.IdleTimeout = 620 * time.Second // Google's load balancers keep a connection for 600
	server.MaxHeaderBytes = 64 << 10
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(drain); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}

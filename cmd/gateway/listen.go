package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
)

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

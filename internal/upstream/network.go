package upstream

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	// idleConnections lets every resource of a wide deployment keep its connection between calls.
	idleConnections = 1024
	maxRootSets     = 64
)

// network picks the address and the connection pool for a call.
type network struct {
	// relay, when set, stands in for every host that is not on loopback.
	relay          *url.URL
	relayTransport http.RoundTripper
	public         *http.Transport

	mu      sync.Mutex
	private map[string]*http.Transport // by root certificates
}

func newNetwork(upstream string, handler http.Handler) (*network, error) {
	n := &network{public: newTransport(nil), private: map[string]*http.Transport{}}
	switch {
	case handler != nil:
		n.relay, n.relayTransport = &url.URL{Scheme: "http", Host: "sandbox"}, handlerTransport{handler}
	case upstream != "":
		relay, err := url.Parse(strings.TrimRight(upstream, "/"))
		if err != nil || relay.Host == "" || relay.Scheme != "http" && relay.Scheme != "https" {
			return nil, fmt.Errorf("--upstream %q is not a URL such as http://127.0.0.1:9090", upstream)
		}
		if relay.Scheme == "http" && !IsLoopback(relay.Hostname()) {
			return nil, fmt.Errorf("--upstream %s would get Google's token in the clear: use https, or a loopback address", relay.Redacted())
		}
		n.relay, n.relayTransport = relay, n.public
	}
	return n, nil
}

func newTransport(roots *x509.CertPool) *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		// Pings find a dead connection, which would otherwise hang every call that shares it.
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 20 * time.Second, PingTimeout: 10 * time.Second},
		MaxIdleConns:           2 * idleConnections,
		MaxIdleConnsPerHost:    idleConnections,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

func (n *network) relays(target *url.URL) bool {
	return n.relay != nil && !IsLoopback(target.Hostname())
}

func (n *network) address(target *url.URL) *url.URL {
	if !n.relays(target) {
		return target
	}
	address := url.URL{
		Scheme: n.relay.Scheme, Host: n.relay.Host, RawQuery: target.RawQuery,
		Path: n.relay.Path + "/" + target.Host + target.Path,
	}
	if target.RawPath != "" {
		address.RawPath = n.relay.EscapedPath() + "/" + target.Host + target.RawPath
	}
	return &address
}

func (n *network) transport(call *call) (http.RoundTripper, error) {
	switch {
	case n.relays(call.target):
		return n.relayTransport, nil
	case len(call.RootCAs) == 0 || call.google:
		// A provider's own roots never vouch for Google.
		return n.public, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	key := strings.Join(call.RootCAs, "\x00")
	if transport := n.private[key]; transport != nil {
		return transport, nil
	}
	roots, err := parseRoots(call.RootCAs)
	if err != nil {
		return nil, err
	}
	if len(n.private) >= maxRootSets {
		n.dropPrivate()
	}
	n.private[key] = newTransport(roots)
	return n.private[key], nil
}

func parseRoots(certificates []string) (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	for i, text := range certificates {
		pem, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			pem = []byte(text)
		}
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("customCertificateAuthorityRoots[%d] is not a PEM certificate, plain or in base64", i)
		}
	}
	return roots, nil
}

func (n *network) dropPrivate() {
	for _, transport := range n.private {
		transport.CloseIdleConnections()
	}
	clear(n.private)
}

func (n *network) close() {
	n.public.CloseIdleConnections()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.dropPrivate()
}

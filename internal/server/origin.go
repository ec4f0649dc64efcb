package server

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/dm-gateway/gateway/internal/server/rest"
)

// originCheck keeps web pages from using a gateway that asks for no token.
type originCheck struct{ crossOrigin *http.CrossOriginProtection }

func newOriginCheck() *originCheck { return &originCheck{http.NewCrossOriginProtection()} }

// check passes everything when o is nil.
func (o *originCheck) check(r *http.Request) error {
	switch {
	case o == nil:
		return nil
	case isPublicName(r.Host):
		// A page can point its own domain at this address, and then counts as the same origin.
		return rest.PermissionDenied.Errorf("a gateway with no token does not answer to the name %q; use localhost, or set GATEWAY_TOKEN", r.Host)
	case o.crossOrigin.Check(r) != nil:
		return rest.PermissionDenied.Errorf("a gateway with no token takes no writes from other sites' pages")
	}
	return nil
}

// isPublicName is false for addresses, and for names that nobody can register, such as a Compose service's.
func isPublicName(hostPort string) bool {
	host := strings.ToLower((&url.URL{Host: hostPort}).Hostname())
	return strings.Contains(host, ".") && net.ParseIP(host) == nil &&
		!strings.HasSuffix(host, ".localhost") && !strings.HasSuffix(host, ".internal")
}

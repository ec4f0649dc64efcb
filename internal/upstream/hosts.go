package upstream

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const googleDomain = ".googleapis.com"

// hostRules are the hosts that the operator listed.
type hostRules []hostRule

type hostRule struct {
	name      string // with a leading dot, every host under that domain
	port      string // "" is the scheme's own
	plainHTTP bool
	token     bool
}

func newHostRules(allowed, trusted []string) (hostRules, error) {
	var rules hostRules
	for i, text := range slices.Concat(allowed, trusted) {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		rule, ok := parseHostRule(strings.ToLower(text))
		if !ok {
			return nil, fmt.Errorf("%q is not a host: write HOST, HOST:PORT, *.DOMAIN or http://HOST:PORT", text)
		}
		rule.token = i >= len(allowed)
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseHostRule(text string) (hostRule, bool) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.User != nil || strings.Trim(u.Path, "/") != "" || u.Scheme != "https" && u.Scheme != "http" {
		return hostRule{}, false
	}
	name := u.Hostname()
	if strings.HasPrefix(name, "*.") {
		name = name[1:]
	}
	rule := hostRule{name: name, port: explicitPort(u), plainHTTP: u.Scheme == "http" || IsLoopback(name)}
	return rule, strings.Trim(name, ".") != "" && !strings.Contains(name, "*")
}

func explicitPort(u *url.URL) string {
	if port := u.Port(); (u.Scheme != "https" || port != "443") && (u.Scheme != "http" || port != "80") {
		return port
	}
	return ""
}

func (r hostRule) matches(u *url.URL) bool {
	name := u.Hostname()
	return (name == r.name || r.name[0] == '.' && strings.HasSuffix(name, r.name)) &&
		explicitPort(u) == r.port && (u.Scheme == "https" || r.plainHTTP)
}

// admit parses a call's URL and returns nil if the call may be made.
func (rules hostRules) admit(call *call) *Error {
	target, refusal := parseTarget(call.URL)
	if refusal != nil {
		return refusal
	}
	call.Method = cmp.Or(call.Method, http.MethodGet)
	call.target, call.google = target, isGoogleAPI(target)
	if refusal := checkHeaders(call); refusal != nil {
		return refusal
	}
	if call.google && (isGoogleDescription(target) || call.purpose != descriptorFetch && !holdsStrangersContent(target)) {
		return nil
	}
	return rules.admitListed(call)
}

func (rules hostRules) admitListed(call *call) *Error {
	target := call.target
	listed, trusted := false, false
	for _, rule := range rules {
		if rule.matches(target) && call.purpose != callerCheck {
			listed, trusted = true, trusted || rule.token
		}
	}
	switch {
	case !listed && call.google:
		return refuse("anyone can publish content at this address, so it is not trusted",
			"On Google's hosts only the APIs' own paths are called, and descriptions come from /$discovery/rest.")
	case !listed:
		return refuse(fmt.Sprintf("%s://%s is not one of Google's API hosts or a host that the operator allows", target.Scheme, target.Host),
			"The operator can add it to the allowed hosts.")
	case call.Sign && !trusted:
		return refuse(target.Host+" may not be sent Google's token",
			"Remove the googleOauth2AccessToken mapping, or have the operator add the host to the token hosts.")
	case call.Sign && target.Scheme != "https":
		return refuse("Google's token is sent only over TLS", "Use an https address.")
	}
	return nil
}

func parseTarget(text string) (*url.URL, *Error) {
	target, err := url.Parse(text)
	switch {
	case err != nil || target.Hostname() == "" || target.Scheme != "https" && target.Scheme != "http":
		return nil, refuse("the address is not an http or https URL", "")
	case target.User != nil:
		return nil, refuse("the address holds a user name or password", "Use the provider's credential.basicAuth.")
	case strings.Contains(target.RawQuery, " "):
		return nil, refuse("the address has an unescaped space in its query", "")
	}
	for segment := range strings.SplitSeq(target.Path, "/") {
		if segment == "." || segment == ".." {
			return nil, refuse(fmt.Sprintf("the address has %q in its path", segment), "")
		}
	}
	target.Host = strings.ToLower(target.Host)
	return target, nil
}

func checkHeaders(call *call) *Error {
	// With an override, what was allowed as a read could delete.
	overridden := strings.ContainsAny(call.target.RawQuery, "$%") && call.target.Query().Has("$httpMethod")
	for name, values := range call.Header {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
			return refuse(fmt.Sprintf("the header %q holds a line break or another character that HTTP forbids", name), "")
		}
		overridden = overridden || strings.EqualFold(name, "X-HTTP-Method-Override")
	}
	if overridden && call.Sign {
		return refuse("a call with Google's token may not override its HTTP method", "Remove that mapping.")
	}
	return nil
}

// isGoogleAPI goes by the host's shape, so that an API newer than this program works too. Deeper names,
// such as a bucket's own host, belong to Google's customers.
func isGoogleAPI(u *url.URL) bool {
	name, ok := strings.CutSuffix(u.Hostname(), googleDomain)
	if !ok || u.Scheme != "https" || explicitPort(u) != "" {
		return false
	}
	if regional, ok := strings.CutSuffix(name, ".rep"); ok {
		service, location, _ := strings.Cut(regional, ".")
		return isLabel(service) && isLabel(location)
	}
	return isLabel(name)
}

func isLabel(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-'
	})
}

// fileHosts serve customers' files beside an API, which keeps to paths that no customer can have. A name
// also stands for its variants, such as storage-download and LOCATION-storage.
var fileHosts = [...]struct{ name, apiPath string }{
	{"storage", "/storage/v"},
	{"commondatastorage", "/storage/v"},
	{"firebasestorage", "/v1"},
}

// holdsStrangersContent reports whether a Google address is on a file host and outside its API.
func holdsStrangersContent(u *url.URL) bool {
	service, _, _ := strings.Cut(u.Host, ".")
	for word := range strings.SplitSeq(service, "-") {
		for _, host := range fileHosts {
			if word == host.name {
				return !strings.HasPrefix(u.EscapedPath(), host.apiPath)
			}
		}
	}
	return false
}

// isGoogleDescription reports whether Google itself serves a description at one of its addresses.
func isGoogleDescription(u *url.URL) bool {
	if u.Path == "/$discovery/rest" {
		return true // no bucket can have this name
	}
	return strings.HasPrefix(u.Path, "/discovery/v1/apis/") && strings.HasSuffix(u.Path, "/rest") && !holdsStrangersContent(u)
}

// IsLoopback reports whether a host's name or address is this machine's.
func IsLoopback(host string) bool {
	if host == "localhost" {
		return true
	}
	if strings.HasSuffix(host, googleDomain) {
		return false // the usual case, spared the cost of a parse error
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}

func refuse(message, hint string) *Error {
	return &Error{Kind: Refused, Status: http.StatusBadRequest, Code: "FAILED_PRECONDITION", Message: message, Hint: hint}
}

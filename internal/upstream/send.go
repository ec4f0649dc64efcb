package upstream

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	maxReplyBytes      = 32 << 20
	maxDescriptorBytes = 64 << 20
	maxRedirects       = 5
)

var errReplyTooLarge = errors.New("reply too large")

// follow sends a call, and follows the redirects of a GET as far as the host rules allow.
func (c *Client) follow(ctx context.Context, current *call) (*Response, *Error) {
	for hops := 0; ; hops++ {
		response, failure := c.send(ctx, current)
		if failure != nil || response.Status < http.StatusMultipleChoices {
			return response, failure
		}
		location, err := current.target.Parse(response.Header.Get("Location"))
		if err != nil || current.Method != http.MethodGet || current.purpose == callerCheck || hops == maxRedirects {
			return nil, &Error{
				Status: http.StatusBadGateway, OutcomeUnknown: current.write,
				Message: fmt.Sprintf("the server answered with a redirect (%d) that cannot be followed", response.Status),
				Hint:    "Use the API's final address in its description.",
			}
		}
		next := *current
		next.URL = location.String()
		if location.Scheme != current.target.Scheme || location.Host != current.target.Host {
			// Any header may hold a credential, and it was meant for the first host only.
			next.Sign, next.BasicAuth, next.Header = false, nil, nil
		}
		if refusal := c.hosts.admit(&next); refusal != nil {
			refusal.Message = "the server redirected the call, but " + refusal.Message
			return nil, refusal
		}
		current = &next
	}
}

// send makes one exchange. A redirect is returned as a Response.
func (c *Client) send(ctx context.Context, call *call) (*Response, *Error) {
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request, failure := c.newHTTPRequest(limited, call)
	if failure != nil {
		return nil, failure
	}
	transport, err := c.network.transport(call)
	if err != nil {
		return nil, &Error{Kind: Invalid, Status: http.StatusBadRequest, Message: err.Error()}
	}
	began := time.Now()
	response, err := exchange(transport, request, call.replyLimit())
	c.metrics.observe(call, response, time.Since(began))
	switch {
	case err != nil:
		return nil, c.exchangeFailure(ctx, limited, call, err)
	case response.Status >= http.StatusBadRequest:
		response.Body = []byte(call.maskSecrets(string(response.Body), request.Header.Get("Authorization")))
		return nil, errorFromReply(call, response)
	case response.Status < http.StatusMultipleChoices && isHTML(response):
		failure := unexpectedPage(response)
		failure.OutcomeUnknown = call.write
		return nil, failure
	}
	return response, nil
}

func (c *Client) newHTTPRequest(ctx context.Context, call *call) (*http.Request, *Error) {
	if ctx.Err() != nil {
		return nil, interrupted(ctx)
	}
	request := http.Request{Method: call.Method, URL: c.network.address(call.target), Header: cloneHeader(call.Header)}
	if request.Header["User-Agent"] == nil {
		// Google compresses replies only for agents that name gzip.
		request.Header["User-Agent"] = []string{"dm-gateway (gzip)"}
	}
	if body := call.Body; len(body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
		request.ContentLength = int64(len(body))
		if request.Header["Content-Type"] == nil {
			request.Header["Content-Type"] = []string{"application/json"}
		}
	}
	switch {
	case call.Sign:
		if failure := c.credentials.sign(ctx, request.Header, call.google); failure != nil {
			return nil, failure
		}
	case call.BasicAuth != nil && request.Header["Authorization"] == nil:
		request.SetBasicAuth(call.BasicAuth.User, call.BasicAuth.Password)
	}
	return request.WithContext(ctx), nil
}

func (c *call) replyLimit() int64 {
	if c.purpose == descriptorFetch {
		return maxDescriptorBytes
	}
	return maxReplyBytes
}

func exchange(transport http.RoundTripper, request *http.Request, limit int64) (*Response, error) {
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	var body []byte
	switch {
	case request.Method == http.MethodHead:
	case reply.ContentLength > limit:
		err = errReplyTooLarge
	case reply.ContentLength >= 0:
		body = make([]byte, reply.ContentLength)
		_, err = io.ReadFull(reply.Body, body)
	default:
		if body, err = io.ReadAll(io.LimitReader(reply.Body, limit+1)); int64(len(body)) > limit {
			err = errReplyTooLarge
		}
	}
	if err != nil {
		return nil, err
	}
	return &Response{Status: reply.StatusCode, Header: reply.Header, Body: body}, nil
}

// exchangeFailure explains an exchange that brought no whole reply.
func (c *Client) exchangeFailure(ctx, limited context.Context, call *call, err error) *Error {
	failure := &Error{Kind: Unavailable, Status: http.StatusBadGateway, OutcomeUnknown: call.write, transient: true}
	var untrusted *tls.CertificateVerificationError
	var network *net.OpError
	var lookup *net.DNSError
	switch {
	case ctx.Err() != nil:
		failure = interrupted(ctx)
		failure.OutcomeUnknown = call.write
	case limited.Err() != nil:
		failure.Status, failure.timedOut = http.StatusGatewayTimeout, true
		failure.Message = fmt.Sprintf("no whole answer came within %s", c.timeout)
	case errors.Is(err, errReplyTooLarge):
		failure.Kind, failure.transient = Other, false
		failure.Message = fmt.Sprintf("the reply is larger than the limit of %d MiB", call.replyLimit()>>20)
		failure.Hint = "If this is a list, ask for smaller pages."
	case errors.As(err, &untrusted):
		failure.Kind, failure.transient, failure.OutcomeUnknown = Other, false, false
		failure.Message = err.Error()
		failure.Hint = "For a private authority, give the provider customCertificateAuthorityRoots."
	case errors.As(err, &network) && (network.Op == "dial" || network.Op == "proxyconnect"):
		failure.OutcomeUnknown = false
		failure.transient = !errors.As(err, &lookup) || !lookup.IsNotFound
		failure.Message = "cannot connect: " + err.Error()
		failure.Hint = "Check the network, and the location if it is part of the host's name."
	default:
		failure.Message = "the connection broke before the whole answer came: " + err.Error()
	}
	return failure
}

func interrupted(ctx context.Context) *Error {
	cause := context.Cause(ctx)
	return &Error{
		Kind: Unavailable, Status: http.StatusGatewayTimeout,
		Message: "stopped waiting for the answer: " + cause.Error(), cause: errors.Join(ctx.Err(), cause),
	}
}

func isHTML(response *Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") &&
		bytes.HasPrefix(bytes.TrimSpace(response.Body), []byte("<"))
}

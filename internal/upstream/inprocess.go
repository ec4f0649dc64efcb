package upstream

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
)

// HandlerTransport serves requests with a handler in this process.
func HandlerTransport(handler http.Handler) http.RoundTripper { return handlerTransport{handler} }

type handlerTransport struct{ handler http.Handler }

func (t handlerTransport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	// As on a real server, a handler's panic only breaks the connection.
	defer func() {
		if reason := recover(); reason != nil {
			response, err = nil, fmt.Errorf("%v", reason)
		}
	}()
	served := request.WithContext(withoutValues{request.Context()})
	served.Host, served.RequestURI = request.URL.Host, request.URL.RequestURI()
	served.Proto, served.ProtoMajor, served.ProtoMinor = "HTTP/1.1", 1, 1
	if served.Body == nil {
		served.Body = http.NoBody
	}
	reply := &replyBuffer{header: http.Header{}}
	t.handler.ServeHTTP(reply, served)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	if reply.header.Get("Content-Type") == "" {
		reply.header.Set("Content-Type", http.DetectContentType(reply.body.Bytes()))
	}
	return &http.Response{
		StatusCode: cmp.Or(reply.status, http.StatusOK), Header: reply.header,
		ContentLength: int64(reply.body.Len()), Body: io.NopCloser(&reply.body),
	}, nil
}

// withoutValues hides the incoming request's routing state from the handler.
type withoutValues struct{ context.Context }

func (withoutValues) Value(any) any { return nil }

type replyBuffer struct {
	status int
	header http.Header
	body   bytes.Buffer
}

func (r *replyBuffer) Header() http.Header         { return r.header }
func (r *replyBuffer) WriteHeader(status int)      { r.status = cmp.Or(r.status, status) }
func (r *replyBuffer) Write(p []byte) (int, error) { return r.body.Write(p) }

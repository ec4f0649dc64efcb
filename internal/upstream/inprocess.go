package upstream

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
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
	if request.Header.Get("Accept") == JSONLines {
		return t.stream(served), nil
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

// JSONLines is the media type of an answer that is read while it is being written.
const JSONLines = "application/x-ndjson"

// stream returns as soon as the handler has begun its answer.
func (t handlerTransport) stream(request *http.Request) *http.Response {
	body, sink := io.Pipe()
	reply := &replyPipe{PipeWriter: sink, header: http.Header{}, status: make(chan int, 1)}
	go func() {
		defer func() {
			reply.WriteHeader(http.StatusOK)
			if reason := recover(); reason != nil {
				sink.CloseWithError(fmt.Errorf("%v", reason))
			}
			sink.CloseWithError(request.Context().Err())
		}()
		t.handler.ServeHTTP(reply, request)
	}()
	return &http.Response{StatusCode: <-reply.status, Header: reply.header, ContentLength: -1, Body: body}
}

type replyPipe struct {
	*io.PipeWriter
	header http.Header
	status chan int
	begun  sync.Once
}

func (r *replyPipe) Header() http.Header    { return r.header }
func (r *replyPipe) WriteHeader(status int) { r.begun.Do(func() { r.status <- status }) }

func (r *replyPipe) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	return r.PipeWriter.Write(p)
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

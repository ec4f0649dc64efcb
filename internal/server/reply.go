package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"go.uber.org/zap"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

func (s *server) reply(w http.ResponseWriter, c *rest.Call, result any) (int, error) {
	switch result := result.(type) {
	case http.Handler:
		result.ServeHTTP(w, c.Request)
		return http.StatusOK, nil
	case rest.Reply:
		status := cmp.Or(result.Status, http.StatusOK)
		send(w, status, result.JSON...)
		return status, nil
	case rest.Stream:
		return http.StatusOK, s.stream(w, c, result)
	}
	body, err := encode(result)
	if err != nil {
		return 0, err
	}
	// A slow reader holds only the answer.
	if err := budget.Settle(c.Ctx, budget.Listed(1, len(body))); err != nil {
		return 0, err
	}
	send(w, http.StatusOK, body)
	return http.StatusOK, nil
}

// streamBuffer is how much of a stream is written at once. An error before the first write gets its own status.
const streamBuffer = 64 << 10

func (s *server) stream(w http.ResponseWriter, c *rest.Call, list rest.Stream) error {
	head, err := encode(list.Head)
	if err != nil {
		return err
	}
	body := bytes.NewBuffer(bytes.TrimSuffix(head, []byte("}\n")))
	if body.Len() > len("{") {
		body.WriteByte(',')
	}
	fmt.Fprintf(body, "%q:[", list.Field)
	encoder, separator, begun := newEncoder(body), "", false
	for item, err := range list.Items {
		body.WriteString(separator)
		separator = ","
		if err == nil {
			err = encoder.Encode(item)
		}
		if err != nil && !begun {
			return err
		} else if err != nil {
			s.Log.Warn("an answer was cut off", clipped("path", c.URL.Path), zap.Error(err))
			panic(http.ErrAbortHandler) // a broken connection keeps the caller from taking a part for the whole
		}
		body.Truncate(body.Len() - len("\n"))
		if body.Len() < streamBuffer {
			continue
		}
		if !begun {
			setJSONHeaders(w.Header())
			begun = true
		}
		if _, err := body.WriteTo(w); err != nil {
			return nil // a caller that left needs no answer
		}
	}
	body.WriteString("]}\n")
	if begun {
		_, _ = body.WriteTo(w)
	} else {
		send(w, http.StatusOK, body.Bytes())
	}
	return nil
}

func refuse(w http.ResponseWriter, failure *rest.Error) {
	switch failure.Code {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	body, _ := encode(map[string]*rest.Error{"error": failure}) // an Error holds only text and numbers
	send(w, failure.Code, body)
}

// newEncoder leaves <, > and & readable: the answer's headers keep a browser from taking it for a page.
func newEncoder(body *bytes.Buffer) *json.Encoder {
	encoder := json.NewEncoder(body)
	encoder.SetEscapeHTML(false)
	return encoder
}

func encode(value any) ([]byte, error) {
	var body bytes.Buffer
	err := newEncoder(&body).Encode(value)
	return body.Bytes(), err
}

var (
	jsonType = []string{"application/json; charset=UTF-8"}
	noSniff  = []string{"nosniff"}
	noStore  = []string{"no-store"}
)

func setJSONHeaders(header http.Header) {
	header["Content-Type"] = jsonType
	header["X-Content-Type-Options"] = noSniff
	header["Cache-Control"] = noStore
}

func send(w http.ResponseWriter, status int, pieces ...[]byte) {
	length := 0
	for _, piece := range pieces {
		length += len(piece)
	}
	header := w.Header()
	setJSONHeaders(header)
	header["Content-Length"] = []string{strconv.Itoa(length)}
	w.WriteHeader(status)
	for _, piece := range pieces {
		_, _ = w.Write(piece) // a caller that left needs no answer
	}
}

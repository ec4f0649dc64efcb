package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/dm-gateway/gateway/internal/server/rest"
)

func reply(w http.ResponseWriter, r *http.Request, result any) (int, error) {
	switch result := result.(type) {
	case http.Handler:
		result.ServeHTTP(w, r)
		return http.StatusOK, nil
	case rest.Reply:
		status := cmp.Or(result.Status, http.StatusOK)
		send(w, status, result.JSON...)
		return status, nil
	}
	body, err := encode(result)
	if err == nil {
		send(w, http.StatusOK, body)
	}
	return http.StatusOK, err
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

// encode leaves <, > and & readable: send's headers keep a browser from taking the answer for a page.
func encode(value any) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return body.Bytes(), err
}

var (
	jsonType = []string{"application/json; charset=UTF-8"}
	noSniff  = []string{"nosniff"}
	noStore  = []string{"no-store"}
)

func send(w http.ResponseWriter, status int, pieces ...[]byte) {
	length := 0
	for _, piece := range pieces {
		length += len(piece)
	}
	header := w.Header()
	header["Content-Type"], header["X-Content-Type-Options"], header["Cache-Control"] = jsonType, noSniff, noStore
	header["Content-Length"] = []string{strconv.Itoa(length)}
	w.WriteHeader(status)
	for _, piece := range pieces {
		_, _ = w.Write(piece) // a caller that left needs no answer
	}
}

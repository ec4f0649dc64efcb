// Package console serves the web console: static files that read the gateway's /v1 routes from the browser.
package console

import (
	"embed"
	"net/http"
)

//go:embed static
var static embed.FS

// Handler serves the console. Mount it at "/"; it needs no authentication, as it holds no data.
func Handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, static, "static"+r.URL.Path)
	})
}

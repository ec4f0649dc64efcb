package server_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/app"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

func TestAnExportLargerThanOtherBodiesRestores(t *testing.T) {
	g := withRoles(t, app.Options{}).As(t, editor)
	g.Deploy("shop", config)
	export := string(g.OK("GET", "deployments/shop:export", nil).Body) + strings.Repeat(" ", rest.MaxBody)
	g.Wait(g.OK("DELETE", "deployments/shop?deletePolicy=ABANDON", nil).Text("name"))
	g.OK("POST", "deployments/shop:restore", export).Has("resources[*].name", "topic")
}

func TestAnExportPastAnEditorsLimitsTakesAnAdmin(t *testing.T) {
	g := withRoles(t, app.Options{})
	for piece, times := range map[string]int{strings.Repeat(" ", 1<<20): 130, strings.Repeat("{", 1<<20): 2} {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		_, _ = packer.Write([]byte(piece))
		_ = packer.Close()
		body := strings.Repeat(packed.String(), times)
		g.As(t, editor).Call("POST", "deployments/shop:restore", body, "Content-Encoding", "gzip").Want(http.StatusBadRequest, "an admin can import")
		if piece[0] == '{' {
			g.Call("POST", "deployments/shop:restore", body, "Content-Encoding", "gzip").Want(http.StatusBadRequest, "not a file from gateway export")
		}
	}
}

package editor

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dm-gateway/gateway/internal/testenv"
)

type object = map[string]any

// languageServer is the real yaml-language-server, in a folder that has a schema.
type languageServer struct {
	t      *testing.T
	folder string
	in     io.Writer
	out    *textproto.Reader
	count  int
	// diagnostics has the latest messages for each document, as LINE: TEXT.
	diagnostics map[string][]string
}

type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
}

// modeline is the line that the manual gives.
const modeline = "# yaml-language-server: $schema=.config.schema.json\n"

func startLanguageServer(t *testing.T, schema *Schema) *languageServer {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	server := exec.CommandContext(ctx, testenv.Require(t, "yaml-language-server"), "--stdio")
	s := &languageServer{t: t, folder: t.TempDir(), diagnostics: map[string][]string{}}
	text, err := json.Marshal(schema)
	s.check(err)
	s.check(os.WriteFile(filepath.Join(s.folder, ".config.schema.json"), text, 0o600))
	s.in, err = server.StdinPipe()
	s.check(err)
	out, err := server.StdoutPipe()
	s.check(err)
	s.out = textproto.NewReader(bufio.NewReader(out))
	s.check(server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context kills it
	s.call("initialize", object{"rootUri": "file://" + s.folder, "capabilities": object{"workspace": object{"configuration": true}}})
	s.send(object{"method": "initialized", "params": object{}})
	for s.receive().Method != "workspace/configuration" {
	}
	return s
}

func (s *languageServer) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *languageServer) send(m object) {
	m["jsonrpc"] = "2.0"
	text, err := json.Marshal(m)
	s.check(err)
	_, err = fmt.Fprintf(s.in, "Content-Length: %d\r\n\r\n%s", len(text), text)
	s.check(err)
}

// receive answers the server's own requests, and notes its diagnostics.
func (s *languageServer) receive() (m message) {
	header, err := s.out.ReadMIMEHeader()
	s.check(err)
	length, err := strconv.Atoi(header.Get("Content-Length"))
	s.check(err)
	text := make([]byte, length)
	_, err = io.ReadFull(s.out.R, text)
	s.check(err)
	s.check(json.Unmarshal(text, &m))
	switch {
	case m.Method == "workspace/configuration":
		off := object{"enable": false} // these stores are on the network
		s.send(object{"id": m.ID, "result": []object{{"schemaStore": off, "kubernetesCRDStore": off}, {}, {}, {}}})
	case m.Method == "textDocument/publishDiagnostics":
		var published struct {
			URI         string
			Diagnostics []struct {
				Message string
				Range   struct{ Start struct{ Line int } }
			}
		}
		s.check(json.Unmarshal(m.Params, &published))
		s.diagnostics[published.URI] = []string{}
		for _, d := range published.Diagnostics {
			s.diagnostics[published.URI] = append(s.diagnostics[published.URI], fmt.Sprintf("%d: %s", d.Range.Start.Line, d.Message))
		}
	case m.Method != "" && m.ID != nil:
		s.send(object{"id": m.ID, "result": nil})
	}
	return m
}

func (s *languageServer) call(method string, params object) string {
	s.count++
	s.send(object{"id": s.count, "method": method, "params": params})
	for {
		if m := s.receive(); m.Method == "" && string(m.ID) == strconv.Itoa(s.count) {
			return string(m.Result)
		}
	}
}

// open puts the modeline first, so the protocol's lines, which count from 0, are the config's from 1.
func (s *languageServer) open(config string) (uri string) {
	s.count++
	uri = fmt.Sprintf("file://%s/config%d.yaml", s.folder, s.count)
	document := object{"uri": uri, "languageId": "yaml", "version": 1, "text": modeline + config}
	s.send(object{"method": "textDocument/didOpen", "params": object{"textDocument": document}})
	return uri
}

func (s *languageServer) diagnosticsOf(uri string) []string {
	for s.diagnostics[uri] == nil {
		s.receive()
	}
	return s.diagnostics[uri]
}

// ask makes a request at the place of the | in a config.
func (s *languageServer) ask(method, config string) string {
	before, after, _ := strings.Cut(config, "|")
	position := object{"line": strings.Count(before, "\n") + 1, "character": len(before) - strings.LastIndex(before, "\n") - 1}
	return s.call("textDocument/"+method, object{"textDocument": object{"uri": s.open(before + after)}, "position": position})
}

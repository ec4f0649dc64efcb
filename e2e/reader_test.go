package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/gatewaytest"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// block is a fenced block of a page. The words on its fence say what a reader does with it:
//
//	sh [exit=N]         runs it, and gets that exit code; "gateway serve" stays running in another terminal
//	text                finds these lines in what the last commands printed, where … stands for anything
//	LANGUAGE file=NAME  saves it under that name
//	diff file=NAME      edits that file
type block struct {
	language, file, text string
	exitCode             int
}

// fence matches every block. One with other words on its fence gets them as its language, which no reader knows.
var fence = regexp.MustCompile("(?ms)^```([^\n]*?)(?: file=(\\S+))?(?: exit=(\\d))?\n(.*?)^```$")

func blocksOf(page string) (blocks []block) {
	for _, found := range fence.FindAllStringSubmatch(page, -1) {
		exitCode, _ := strconv.Atoi(found[3]) // none means 0
		blocks = append(blocks, block{language: found[1], file: found[2], exitCode: exitCode, text: found[4]})
	}
	return blocks
}

// addressOnPages is where a gateway serves by default.
const addressOnPages = "http://127.0.0.1:8080"

// reader follows pages in a folder outside the checkout.
type reader struct {
	t            *testing.T
	folder, home string
	// variables is the environment of each command. Of two values for a name, the later one counts.
	variables []string
	// addresses has pairs of an address on a page and the one that the test serves in its place.
	addresses []string
	printed   string
}

// newReader returns a reader who has nothing but the gateway on the PATH, and no Python.
func newReader(t *testing.T) *reader {
	t.Helper()
	home := t.TempDir()
	mustSucceed(t, os.Symlink(gatewaytest.Binary(t), filepath.Join(home, "gateway")))
	// With no service account, so that a page that looks for credentials fails here and leaves the machine alone.
	metadata := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(metadata.Close)
	return &reader{t: t, folder: t.TempDir(), home: home, variables: []string{
		"HOME=" + home, "PATH=" + home, "GATEWAY_PYTHON=" + filepath.Join(home, "no-python"),
		"GATEWAY_LISTEN=127.0.0.1:0", "GCE_METADATA_HOST=" + metadata.Listener.Addr().String(),
		"GORACE=atexit_sleep_ms=0", // or under -race each command would idle for a second
	}}
}

// withTools adds the machine's programs, and its Python.
func (r *reader) withTools() *reader {
	r.t.Helper()
	testenv.Require(r.t, "curl")
	testenv.Require(r.t, "jq")
	r.variables = append(r.variables, "PATH="+r.home+string(filepath.ListSeparator)+os.Getenv("PATH"), "GATEWAY_PYTHON="+os.Getenv("GATEWAY_PYTHON"))
	return r
}

func (r *reader) follow(blocks []block) {
	r.t.Helper()
	for _, b := range blocks {
		b.text = strings.NewReplacer(r.addresses...).Replace(b.text)
		switch {
		case b.language == "diff":
			r.edit(b.file, b.text)
		case b.file != "":
			r.save(b.file, b.text)
		case b.language == "text":
			r.findPrinted(b.text)
		case b.language == "sh" && strings.HasPrefix(b.text, "gateway serve "):
			r.serve(b.text)
		case b.language == "sh":
			r.run(b.text, b.exitCode)
		default:
			r.t.Fatalf("nothing says what to do with this block:\n%s", b.text)
		}
	}
}

func (r *reader) save(name, text string) {
	r.t.Helper()
	path := filepath.Join(r.folder, name)
	mustSucceed(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	mustSucceed(r.t, os.WriteFile(path, []byte(text), 0o600))
}

func (r *reader) edit(name, diff string) {
	r.t.Helper()
	var before, after strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			after.WriteString(line[1:])
		}
	}
	text := string(readFile(r.t, filepath.Join(r.folder, name)))
	if places := strings.Count(text, before.String()); places != 1 {
		r.t.Fatalf("this edit fits %d places of %s:\n%s", places, name, diff)
	}
	r.save(name, strings.Replace(text, before.String(), after.String(), 1))
}

func (r *reader) shell(script string) *exec.Cmd {
	shell := exec.Command(testenv.Require(r.t, "bash"), "--norc", "-euo", "pipefail", "-c", script)
	shell.Dir = r.folder
	shell.Env = r.variables
	return shell
}

// serve starts the gateway on a port of its own.
func (r *reader) serve(command string) {
	r.t.Helper()
	r.addresses = append(r.addresses, addressOnPages, startGatewayProcess(r.t, r.shell("exec "+command)).URL)
}

// run keeps the commands' variables and functions for the next ones, as a terminal would.
func (r *reader) run(commands string, exitCode int) {
	r.t.Helper()
	const keepVariables = `if [ -f ~/variables ]; then . ~/variables; fi; trap '{ export -p; declare -f; } >~/variables' EXIT; set -a` + "\n"
	shell := r.shell(keepVariables + commands)
	printed, err := shell.CombinedOutput()
	r.printed = string(printed)
	r.t.Logf("$ %s%s", commands, printed)
	if got := shell.ProcessState.ExitCode(); got != exitCode {
		r.t.Fatalf("the page expects exit code %d, but the commands ended with %d (%v)", exitCode, got, err)
	}
}

func (r *reader) findPrinted(shown string) {
	r.t.Helper()
	pattern := regexp.QuoteMeta(shown)
	pattern = regexp.MustCompile(`(?m)^…\n`).ReplaceAllLiteralString(pattern, `(?:.*\n)*`)
	pattern = strings.ReplaceAll(pattern, "…", ".*")
	pattern = regexp.MustCompile(` in \d+\\\.\ds`).ReplaceAllLiteralString(pattern, ` in \S+s`)
	if !regexp.MustCompile("(?m)^" + pattern).MatchString(r.printed) {
		r.t.Errorf("the page shows:\n%s\nbut the commands printed:\n%s", shown, r.printed)
	}
}

package load

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dm-gateway/gateway/internal/document/documenttest"
	"github.com/dm-gateway/gateway/internal/template"
	"github.com/dm-gateway/gateway/internal/template/python"
	"github.com/dm-gateway/gateway/internal/testenv"
)

func writeFiles(t *testing.T, archive string) string {
	folder := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), folder); err != nil {
		t.Fatal(err)
	}
	return folder
}

func importNames(t *testing.T, location string) (names []string) {
	t.Helper()
	config, err := Read(location, "")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range config.Source.Imports {
		names = append(names, file.Name)
	}
	return slices.Sorted(slices.Values(names))
}

func TestLoadGathersImports(t *testing.T) {
	folder := writeFiles(t, `
-- app/config.yml --
imports: [{path: ../lib/a.py.schema, name: renamed.py.schema}, {path: ../lib/a.py, name: renamed.py}]
-- app/globs.yml --
imports: [path: scripts/*.sh, path: scripts/1.sh]
-- app/scripts/1.sh --
-- app/scripts/2.sh --
-- app/scripts/.hidden.sh --
-- lib/a.py --
-- lib/a.py.schema --
imports: [path: sub/b.jinja, {path: a.py, name: renamed.py}]
-- lib/sub/b.jinja --
-- lib/sub/b.jinja.schema --
imports: [{path: ../a.py, name: renamed.py}]
`)
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()
	for _, base := range []string{folder, server.URL} {
		documenttest.WantYAML(t, importNames(t, base+"/app/config.yml"), "[renamed.py, renamed.py.schema, sub/b.jinja, sub/b.jinja.schema]")
	}
	documenttest.WantYAML(t, importNames(t, folder+"/app/globs.yml"), "[scripts/1.sh, scripts/2.sh]")
}

func TestLoadReportsEveryMistake(t *testing.T) {
	t.Chdir(writeFiles(t, `
-- c.yaml --
imports:
- path: absent.py
- {path: a.txt, name: same}
- {path: b.txt, name: same}
- {path: '*.txt', name: many}
- a.txt
-- a.txt --
-- b.txt --
`))
	_, err := Read("c.yaml", "")
	documenttest.WantYAML(t, strings.Split(fmt.Sprint(err), "\n"), `
- 'c.yaml:6: an import needs a path, as in "- path: service.jinja", not the text "a.txt"'
- 'c.yaml:2: cannot read absent.py: no such file or directory'
- 'c.yaml:4: both a.txt and b.txt are imported as "same"'
- 'c.yaml:5: *.txt matches 2 files, so it cannot have a name'`)
}

func TestLoadWrapsATemplate(t *testing.T) {
	folder := writeFiles(t, `
-- My_t.jinja --
resources: [{name: {{ env.name }}, type: x, properties: {{ properties }} }]
outputs: [{name: url, value: here}]
-- My_t.jinja.schema --
outputs: {url: {type: string}}
`)
	expander := template.NewExpander(template.Options{})
	defer expander.Close()
	for flag, want := range map[string]string{
		`n:1,s=1,on:yes,image:gcr.io/a:b,list:[a,b],q:'x,y',it:it's`: `{n: 1, s: '1', 'on': true, image: 'gcr.io/a:b', list: [a, b], q: 'x,y', it: "it's"}`,
		`^;^a:x,y;b:2`: `{a: 'x,y', b: 2}`,
	} {
		config, err := Read(filepath.Join(folder, "My_t.jinja"), flag)
		if err != nil {
			t.Fatal(err)
		}
		manifest, err := expander.Expand(t.Context(), config.Source, template.Env{})
		if _, missing := errors.AsType[*python.NotFoundError](err); missing {
			testenv.Missing(t, fmt.Sprintf("Python (%v)", err))
		} else if err != nil {
			t.Fatal(err)
		}
		documenttest.WantYAML(t, manifest.Expanded(), "resources: [{name: my-t-jinja, type: x, properties: "+want+"}]")
		documenttest.WantYAML(t, manifest.Layout.Outputs, "[{name: url, value: $(ref.my-t-jinja.url), finalValue: here}]")
	}
}

package template

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/document/documenttest"
	"github.com/dm-gateway/gateway/internal/template/python"
	"github.com/dm-gateway/gateway/internal/testenv"
)

var (
	sharedExpander = NewExpander(Options{TrustTemplates: true})
	pythonMissing  = sync.OnceValue(func() error {
		_, err := python.Inspect(context.Background())
		return err
	})
	testEnv = Env{Project: "p", ProjectNumber: "12", Deployment: "d", Username: "u", Time: 34}
)

func TestMain(m *testing.M) {
	code := m.Run()
	sharedExpander.Close()
	os.Exit(code)
}

func requirePython(t testing.TB) {
	t.Helper()
	if err := pythonMissing(); err != nil {
		testenv.Missing(t, fmt.Sprintf("Python (%v)", err))
	}
}

// sourceOf reads a config, followed by its imports in the txtar format.
func sourceOf(archive string) Source {
	parsed := txtar.Parse([]byte(strings.TrimPrefix(archive, "\n")))
	source := Source{ConfigName: "c.yaml", Config: string(parsed.Comment)}
	for _, file := range parsed.Files {
		source.Imports = append(source.Imports, Import{Name: file.Name, Content: string(file.Data)})
	}
	return source
}

func expand(t testing.TB, source Source) *Manifest {
	t.Helper()
	requirePython(t)
	manifest, err := sharedExpander.Expand(t.Context(), source, testEnv)
	if err != nil {
		t.Fatal(err)
	}
	return manifest
}

func TestJinja(t *testing.T) {
	manifest := expand(t, sourceOf(`
resources:
- {name: a, type: t.jinja, properties: {z: Yes, m: {k: 1.0}, b: [x]}}
- {name: b, type: bare.jinja}
-- t.jinja --
{% from 'lib/m.jinja' import twice %}
resources:
- name: {{ name }}-{{ twice('x') }}
  type: x
  properties:
    env: {{ env }}
    keys: {{ properties | list }}
    printed: "{{ properties.z }} {{ properties.m }} {{ none }} {{ nothing }}"
    script: |
      {{ imports['run.sh'] | indent(6) }}
    {{ properties.m | yaml }}
-- t.jinja.schema --
properties: {a: {default: 1}}
-- lib/m.jinja --
{% macro twice(text) %}{{ text * 2 }}{% endmacro %}
-- run.sh --
é
{{ b }}
-- bare.jinja --
resources: [{name: {{ properties['x'] | default('fallback') }}, action: y}]
`))
	documenttest.WantYAML(t, manifest.Expanded(), `
resources:
- name: a-xx
  type: x
  properties:
    env: {project: p, project_number: '12', deployment: d, username: u, current_time: '34', name: a, type: t.jinja}
    keys: [z, m, b, a]
    printed: "True {'k': 1.0} None "
    script: "é\n{{ b }}\n"
    k: 1.0
- {name: fallback, action: y}`)
}

func TestPython(t *testing.T) {
	manifest := expand(t, sourceOf(`
resources:
- {name: a, type: pkg/main.py}
-- pkg/main.py --
import base64, dataclasses, datetime, hashlib, io, six, sys, uuid, yaml, zipfile
import types
from six.moves.urllib.parse import quote
from pkg.deep import helper
from .deep.helper import VALUE

@dataclasses.dataclass
class Point:
    x: "int"

def GenerateConfig(context):
    raise AssertionError("the other name is preferred")

def generate_config(context):
    print("noise"), print("noise", file=sys.stderr)
    with zipfile.ZipFile(io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", str(uuid.uuid4()))
    values = [
        context.properties, helper.VALUE + VALUE, types.MINE, yaml.load(open("data.yaml")), base64.b64encode(b"a"), quote("a b"),
        hashlib.md5(b"").hexdigest()[:4], datetime.datetime.strptime("2020", "%Y").year, Point(1).x, {"k": 1}.keys(),
    ]
    return {"resources": [{"name": "r", "type": "x", "properties": {"values": values}}, {"name": "n", "type": "text.py"}]}
-- pkg/deep/helper.py --
VALUE = 1
-- types.py --
MINE = "mine"
-- data.yaml --
k: on
-- text.py --
def GenerateConfig(context):
    return "resources: [{name: %s, type: y}]" % context.env["name"]
`))
	documenttest.WantYAML(t, manifest.Expanded(), `
resources:
- {name: r, type: x, properties: {values: [null, 2, mine, {k: true}, YQ==, a%20b, d41d, 2020, 1, [k]]}}
- {name: n, type: y}`)
}

func TestOutputsAndLayout(t *testing.T) {
	manifest := expand(t, sourceOf(`
resources:
- {name: user, type: use.jinja, properties: {link: $(ref.net.link)}}
- {name: net, type: net.jinja}
- name: r-$(ref.net.size)
  type: x
  properties: {size: $(ref.net.size), text: "n=$(ref.net.size ) $(ref.net.all)", first: "$(ref.net.all[0])", deep: "$(ref.net.link.a[0])"}
  accessControl: {member: $(ref.net.link)}
outputs:
- {name: link, value: $(ref.user.passed)}
-- net.jinja --
resources: [{name: net, type: x}]
outputs:
- {name: link, value: $(ref.net.selfLink)}
- {name: size, value: 3}
- {name: all, value: [a, b]}
-- use.jinja --
resources:
- {name: net2, type: x, properties: {passed: "{{ properties.link }}", own: $(ref.net.link), seen: "{{ properties.link[6:] }}"}}
outputs: [{name: passed, value: "{{ properties.link }}"}]
`))
	documenttest.WantYAML(t, manifest.Expanded(), `
resources:
- {name: net2, type: x, properties: {passed: $(ref.net.selfLink), own: $(ref.net.link), seen: yaml%net.link)}}
- {name: net, type: x}
- name: r-3
  type: x
  properties: {size: 3, text: "n=3 - a\n- b\n", first: a, deep: "$(ref.net.selfLink.a[0])"}
  accessControl: {member: $(ref.net.link)}`)
	documenttest.WantYAML(t, manifest.Layout, `
resources:
- name: user
  type: use.jinja
  properties: {link: $(ref.net.link)}
  resources: [{name: net2, type: x}]
  outputs: [{name: passed, value: $(ref.net.link), finalValue: $(ref.net.selfLink)}]
- name: net
  type: net.jinja
  resources: [{name: net, type: x}]
  outputs:
  - {name: link, value: $(ref.net.selfLink), finalValue: $(ref.net.selfLink)}
  - {name: size, value: 3, finalValue: 3}
  - {name: all, value: [a, b], finalValue: [a, b]}
- {name: r-3, type: x}
outputs: [{name: link, value: $(ref.user.passed), finalValue: $(ref.net.selfLink)}]`)
}

func TestScopesStayApart(t *testing.T) {
	manifest := expand(t, sourceOf(`
resources:
- {name: a, type: outer.jinja}
- {name: ab, type: inner.jinja}
- {name: with.dot, type: inner.jinja}
-- outer.jinja --
resources: [{name: b, type: inner.jinja}]
-- inner.jinja --
resources:
- {name: leaf, type: leaf.jinja, properties: {v: {{ env.name }}}}
- {name: r, type: x, properties: {v: $(ref.leaf.v)}}
-- leaf.jinja --
resources:
outputs: [{name: v, value: {{ properties.v }}}]
`))
	var got []any
	for _, r := range manifest.Resources {
		got = append(got, r.Properties["v"])
	}
	documenttest.WantYAML(t, got, "[b, ab, with.dot]")
}

func TestDependsOnCoversTemplateInstances(t *testing.T) {
	manifest := expand(t, sourceOf(`
resources:
- {name: db, type: pair.jinja}
- {name: app, type: pair.jinja, metadata: {dependsOn: [db, stale]}}
- {name: last, type: x, metadata: {dependsOn: [[app, db-2], typo]}}
-- pair.jinja --
resources:
- {name: {{ env.name }}, type: x}
- {name: {{ env.name }}-2, type: x, metadata: {dependsOn: [{{ env.name }}]}}
`))
	got := map[string][]string{}
	for _, r := range manifest.Resources {
		got[r.Name] = r.DependsOn
	}
	documenttest.WantYAML(t, got, "{db: null, db-2: [db], app: [db, db-2], app-2: [app, db, db-2], last: [app, app-2, db-2, typo]}")
	documenttest.WantYAML(t, manifest.Resources[4].Metadata, "dependsOn: [[app, db-2], typo]")
	if got := manifest.Warnings.Error(); !strings.HasPrefix(got, `c.yaml:3: dependsOn is ignored for "stale"`) {
		t.Errorf("warnings: %q", got)
	}
}

func TestLocateSurvivesStorage(t *testing.T) {
	stored, err := json.Marshal(expand(t, sourceOf(`
resources:
- name: plain
  type: x
  properties:
    list:
    - a
    - field: 1
- {name: j, type: t.jinja}
- {name: p, type: t.py}
-- t.jinja --
{# A comment
   of two lines. #}
resources:
{%- for i in range(2) %}
- name: j{{ i }}
  type: x
  properties:
    {% if i -%}
    field: {{ "a\n      b" }}
    {%- endif %}
    after: 1
{% include 'part.jinja' %}
{% endfor %}
-- part.jinja --

    included: 1
-- t.py --
# A comment.
def generate_config(context):
    properties = {
        "field": 1,
    }
    return dict(resources=[dict(name="p", type="x", properties=properties)])
`)).Resources)
	var resources []Resource
	if err = errors.Join(err, document.DecodeJSON(stored, &resources)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		index      int
		path, want string
	}{
		{0, "properties.list[1].field", "c.yaml:7"}, {0, "properties.absent.field", "c.yaml:4"}, {0, "", "c.yaml:2"},
		{2, "name", "t.jinja:5"}, {2, "properties.field", "t.jinja:9"}, {2, "properties.after", "t.jinja:11"},
		{2, "properties.included", "part.jinja:2"}, {3, "properties.field", "t.py:4"}, {3, "type", "t.py:2"},
	} {
		path, _ := document.ParsePath(c.path)
		if got := resources[c.index].Locate(path).String(); got != c.want {
			t.Errorf("%s of %s is at %s, want %s", c.path, resources[c.index].Name, got, c.want)
		}
	}
}

func TestAllMistakesAreReportedTogether(t *testing.T) {
	requirePython(t)
	_, err := sharedExpander.Expand(t.Context(), sourceOf(`
imports: [path: unsent.py]
resources:
- {name: a, type: raises.py}
- {name: b, type: syntax.py}
- {name: c, type: undefined.jinja}
- {name: d, type: syntax.jinja}
- {name: e, type: yaml.jinja}
- {name: f, type: ok.jinja, properties: {size: big}}
- {name: g, type: ko.jinja}
- {name: g, type: x, propertes: {}}
- {type: x}
- {name: h, type: ok.jinja}
- {name: i, type: x, properties: {a: $(ref.h.lnik), b: $(ref.h.link}}
- {name: j, type: empty.py}
- {name: k, type: ok.jinja, properties: {link: $(ref.k.link)}}
-- raises.py --
import helper
def generate_config(context):
    return helper.fail()
-- helper.py --
import json
def fail():
    return json.loads("")
-- syntax.py --

print "two"
-- undefined.jinja --
resources:
- name: {{ properties.a.b }}
-- syntax.jinja --

{% for %}
-- yaml.jinja --
{% set a = 1 -%}
resources:
	- name: a
-- ok.jinja --
resources:
outputs: [{name: link, value: "{{ properties.link }}"}]
-- ok.jinja.schema --
properties: {size: {type: integer}}
-- empty.py --
def generate_config(context):
    pass
`), testEnv)
	problems, _ := errors.AsType[document.Problems](err)
	want := []string{
		`c.yaml:1: the import "unsent.py" was not sent with the config`,
		`c.yaml:10: the resource name "g" is already used at c.yaml:9`,
		`helper.py:3: JSONDecodeError: Expecting value: line 1 column 1 (char 0), called from raises.py:3 (expanding "a" at c.yaml:3)`,
		`syntax.py:2: SyntaxError: Missing parentheses`,
		`undefined.jinja:2: 'dict object' has no attribute 'a' (expanding "c" at c.yaml:5)`,
		`syntax.jinja:2: Expected an expression`,
		`yaml.jinja:3: invalid YAML: found character that cannot start any token; this line is indented with a tab`,
		`c.yaml:8: properties.size: got string, want integer (ok.jinja.schema, for "f")`,
		`c.yaml:9: the template "ko.jinja" is not among the imports; did you mean "ok.jinja"?`,
		`c.yaml:10: unknown key "propertes"; did you mean "properties"?`,
		`c.yaml:11: this resource needs a name`,
		`c.yaml:13: the reference "$(ref.h.link" has no closing parenthesis`,
		`empty.py:1: expected a map with the key resources but found nothing`,
		`c.yaml:13: $(ref.h.lnik): the template has no output "lnik"; did you mean "link"?`,
		`ok.jinja:2: $(ref.k.link): the output refers to itself`,
	}
	if len(problems) != len(want) {
		t.Fatalf("got:\n%v", err)
	}
	for i, problem := range problems {
		if !strings.HasPrefix(problem.String(), want[i]) {
			t.Errorf("got  %s\nwant %s", problem, want[i])
		}
	}
}

func TestTextsFromRESTAreDecodedLikeFiles(t *testing.T) {
	clean := sourceOf(`
resources: [{name: a, type: t.py}]
-- t.py --
def generate_config(context):
    return {"resources": [{"name": "é", "type": "x", "properties": {"script": context.imports["run.sh"]}}]}
-- run.sh --
echo é
`)
	asSaved := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	saved := Source{ConfigName: clean.ConfigName, Config: asSaved(clean.Config)}
	for _, file := range clean.Imports {
		saved.Imports = append(saved.Imports, Import{Name: file.Name, Content: asSaved(file.Content)})
	}
	if diff := cmp.Diff(expand(t, clean), expand(t, saved), cmpopts.IgnoreUnexported(Manifest{})); diff != "" {
		t.Error(diff)
	}
}

func TestMayRead(t *testing.T) {
	for content, want := range map[string]bool{
		`{{ env['project_number'] }}`:                        true,
		`{{ env }}`:                                          true,
		`dict(context.env)`:                                  true,
		`context.env["project_" + "number"]`:                 true,
		`"{project}".format(**context.env)`:                  true,
		`{{ env['project'] }} {{ env.name }} env: [a]`:       false,
		`{"env": context.env.get("deployment")} environment`: false,
	} {
		if got := (Source{Imports: []Import{{Name: "t.jinja", Content: content}}}).MayRead("project_number"); got != want {
			t.Errorf("%s: got %t", content, got)
		}
	}
	if (Source{Config: "project_number", Imports: []Import{{Name: "a.sh", Content: "env"}}}).MayRead("project_number") {
		t.Error("a config without templates reads nothing")
	}
}

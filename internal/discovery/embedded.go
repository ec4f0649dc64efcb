package discovery

import (
	"archive/zip"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	api "google.golang.org/api/discovery/v1"

	"github.com/dm-gateway/gateway/internal/discovery/internal/packed"
)

//go:generate go run ./generate

//go:embed descriptions.zip
var archiveData string

// hints serve a fetched description too, since they go by the API's name.
//
//go:embed hints.tsv
var hints []byte

// ErrUnknown means that no embedded description has that name and version.
var ErrUnknown = errors.New("no such API description")

// Entry names one embedded description and says where its API is served.
type Entry = packed.Entry

type library struct {
	entries []Entry
	byHost  map[string][]Entry
	members map[string]*member
}

type member struct {
	file     *zip.File
	document func() (*Document, error)
}

var embedded struct {
	once sync.Once
	library
}

func openLibrary() *library {
	embedded.once.Do(func() {
		if err := embedded.load(); err != nil {
			panic("the embedded API descriptions are damaged; run go generate: " + err.Error())
		}
	})
	return &embedded.library
}

func (l *library) load() error {
	archive, err := zip.NewReader(strings.NewReader(archiveData), int64(len(archiveData)))
	if err != nil {
		return err
	}
	l.members = make(map[string]*member, len(archive.File))
	for _, file := range archive.File {
		m := &member{file: file}
		m.document = sync.OnceValues(m.parse)
		l.members[file.Name] = m
	}
	index, err := l.members[packed.IndexName].read()
	if err != nil {
		return err
	}
	if err := json.Unmarshal(index, &l.entries); err != nil {
		return err
	}
	l.byHost = map[string][]Entry{}
	for _, entry := range l.entries {
		l.byHost[entry.Host] = append(l.byHost[entry.Host], entry)
	}
	return nil
}

func findMember(name, version string) (*member, error) {
	m := openLibrary().members[packed.MemberName(name, version)]
	if m == nil {
		return nil, fmt.Errorf("%w: %s %s", ErrUnknown, name, version)
	}
	return m, nil
}

func (m *member) read() ([]byte, error) {
	r, err := m.file.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, m.file.UncompressedSize64)
	_, err = io.ReadFull(r, data)
	return data, err
}

func (m *member) decode() (*api.RestDescription, map[string][]byte, error) {
	data, err := m.read()
	if err != nil {
		return nil, nil, err
	}
	return packed.Decode(data)
}

func (m *member) parse() (*Document, error) {
	description, schemas, err := m.decode()
	if err != nil {
		return nil, err
	}
	d := newDocument(description)
	for name, text := range schemas {
		d.schemas[name] = &namedSchema{text: text}
	}
	return d, nil
}

// Embedded returns the built-in description of an API version, parsing it on first use.
func Embedded(name, version string) (*Document, error) {
	m, err := findMember(name, version)
	if err != nil {
		return nil, err
	}
	return m.document()
}

// EmbeddedJSON returns a built-in description as a discovery document, without its prose.
func EmbeddedJSON(name, version string) ([]byte, error) {
	m, err := findMember(name, version)
	if err != nil {
		return nil, err
	}
	description, schemas, err := m.decode()
	if err != nil {
		return nil, err
	}
	description.Schemas = make(map[string]api.JsonSchema, len(schemas))
	for name, text := range schemas {
		var schema api.JsonSchema
		if err := json.Unmarshal(text, &schema); err != nil {
			return nil, err
		}
		description.Schemas[name] = schema
	}
	return json.Marshal(description)
}

// List returns every embedded description's entry. Callers must not change the result.
func List() []Entry { return openLibrary().entries }

// ForHost returns the APIs served at a host: SERVICE.googleapis.com, or its regional forms
// LOCATION-SERVICE.googleapis.com and SERVICE.LOCATION.rep.googleapis.com. Callers must not change the result.
func ForHost(host string) []Entry {
	const domain = ".googleapis.com"
	byHost := openLibrary().byHost
	if regional, ok := strings.CutSuffix(host, ".rep"+domain); ok {
		service, location, _ := strings.Cut(regional, ".")
		if location == "" || strings.Contains(location, ".") {
			return nil
		}
		return byHost[service+domain]
	}
	if strings.Count(host, ".") != strings.Count(domain, ".") {
		return nil
	}
	for more := true; more; _, host, more = strings.Cut(host, "-") {
		if entries := byHost[host]; entries != nil {
			return entries
		}
	}
	return nil
}

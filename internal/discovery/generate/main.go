// Command generate packs the API descriptions of the google.golang.org/api module into the archive that
// package discovery embeds, and writes the hints that go with them. The same module and Go versions give the same bytes.
package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/url"
	"os"
	"os/exec"
	"strings"

	api "google.golang.org/api/discovery/v1"

	"github.com/dm-gateway/gateway/internal/discovery/internal/packed"
)

func main() {
	if err := generate("descriptions.zip"); err != nil {
		log.Fatal(err)
	}
}

func generate(target string) error {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	if err != nil {
		return fmt.Errorf("find the google.golang.org/api module: %w", err)
	}
	module := os.DirFS(strings.TrimSpace(string(dir)))
	files, err := descriptionFiles(module)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := pack(&out, module, files); err != nil {
		return err
	}
	if err := os.WriteFile(target, out.Bytes(), 0o644); err != nil {
		return err
	}
	return writeHints("hints.tsv", module)
}

func descriptionFiles(module fs.FS) (files []string, err error) {
	err = fs.WalkDir(module, ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "-api.json") && !strings.Contains(path, "/testdata/") {
			files = append(files, path)
		}
		return err
	})
	return files, err
}

func pack(out io.Writer, module fs.FS, files []string) error {
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestCompression)
	})
	var entries []packed.Entry
	for _, file := range files {
		entry, err := addDescription(archive, module, file)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		entries = append(entries, entry)
	}
	index, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	if err := addMember(archive, packed.IndexName, index); err != nil {
		return err
	}
	return archive.Close()
}

func readDescription(module fs.FS, file string) (*api.RestDescription, error) {
	data, err := fs.ReadFile(module, file)
	if err != nil {
		return nil, err
	}
	return packed.ReadDescription(data)
}

func addDescription(archive *zip.Writer, module fs.FS, file string) (packed.Entry, error) {
	d, err := readDescription(module, file)
	if err != nil {
		return packed.Entry{}, err
	}
	root, err := url.Parse(d.RootUrl)
	if err != nil {
		return packed.Entry{}, err
	}
	member, err := packed.Encode(*d)
	if err != nil {
		return packed.Entry{}, err
	}
	entry := packed.Entry{Name: d.Name, Version: d.Version, Title: d.Title, Host: root.Host, ServicePath: d.ServicePath}
	return entry, addMember(archive, packed.MemberName(d.Name, d.Version), member)
}

func addMember(archive *zip.Writer, name string, data []byte) error {
	member, err := archive.Create(name)
	if err != nil {
		return err
	}
	_, err = member.Write(data)
	return err
}

package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
)

// readDescriptors downloads a module, and takes the protocol buffer descriptors out of its generated source.
// Nothing of the module is compiled.
func readDescriptors(module string) (files []*descriptorpb.FileDescriptorProto, err error) {
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = os.TempDir() // outside our module, so that go.sum stays as it is
	answer, err := download.Output()
	if err != nil {
		return nil, fmt.Errorf("download %s: %w: %s", module, err, answer)
	}
	var found struct{ Dir string }
	if err := json.Unmarshal(answer, &found); err != nil {
		return nil, err
	}
	sources := os.DirFS(found.Dir)
	err = fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".pb.go") {
			return err
		}
		raw, err := rawDescriptor(sources, path)
		if err != nil || raw == "" {
			return err
		}
		file := &descriptorpb.FileDescriptorProto{}
		files = append(files, file)
		return proto.Unmarshal([]byte(raw), file)
	})
	return files, err
}

// rawDescriptor joins the string literals of the constant that protoc-gen-go keeps a file's descriptor in.
// Older versions wrote a list of bytes, which gives nothing.
func rawDescriptor(sources fs.FS, path string) (string, error) {
	text, err := fs.ReadFile(sources, path)
	if err != nil {
		return "", err
	}
	source, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	var raw strings.Builder
	for node := range ast.Preorder(source) {
		spec, isValue := node.(*ast.ValueSpec)
		if !isValue || !strings.HasSuffix(spec.Names[0].Name, "_rawDesc") {
			continue
		}
		for part := range ast.Preorder(spec) {
			if literal, ok := part.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				piece, _ := strconv.Unquote(literal.Value) // the parser has checked it
				raw.WriteString(piece)
			}
		}
	}
	return raw.String(), nil
}

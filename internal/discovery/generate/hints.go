package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	api "google.golang.org/api/discovery/v1"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/dm-gateway/gateway/internal/discovery/internal/packed"
)

// clientModules gives, for each common API that is defined in protocol buffers, its module below cloud.google.com/go.
var clientModules = map[string]string{
	"alloydb":            "alloydb@v1.33.1",
	"artifactregistry":   "artifactregistry@v1.29.0",
	"bigtableadmin":      "bigtable@v1.60.1",
	"certificatemanager": "certificatemanager@v1.18.0",
	"cloudbuild":         "cloudbuild@v1.39.0",
	"cloudfunctions":     "functions@v1.28.0",
	"cloudkms":           "kms@v1.38.0",
	"cloudscheduler":     "scheduler@v1.19.0",
	"cloudtasks":         "cloudtasks@v1.22.0",
	"container":          "container@v1.57.0",
	"eventarc":           "eventarc@v1.28.0",
	"file":               "filestore@v1.19.0",
	"firestore":          "firestore@v1.30.0",
	"logging":            "logging@v1.22.0",
	"monitoring":         "monitoring@v1.33.0",
	"pubsub":             "pubsub/v2@v2.10.0",
	"redis":              "redis@v1.30.0",
	"run":                "run@v1.26.0",
	"secretmanager":      "secretmanager@v1.26.0",
	"spanner":            "spanner@v1.96.2",
}

const hintsHeading = "# Written by go generate from the descriptors in Google's Go modules. Do not edit.\n"

// writeHints writes the table of what those modules' descriptors add to the descriptions.
func writeHints(target string, descriptions fs.FS) error {
	table := []byte(hintsHeading)
	for _, name := range slices.Sorted(maps.Keys(clientModules)) {
		descriptors, err := readDescriptors("cloud.google.com/go/" + clientModules[name])
		if err != nil {
			return err
		}
		versions, err := fs.Glob(descriptions, path.Join(name, "*", "*-api.json"))
		if err != nil {
			return err
		}
		for _, version := range versions {
			d, err := readDescription(descriptions, version)
			if err != nil {
				return err
			}
			found := hintsFor(d, descriptors)
			for _, schema := range slices.Sorted(maps.Keys(found)) {
				table, err = packed.AppendHints(table, packed.MemberName(d.Name, d.Version), schema, found[schema])
				if err != nil {
					return err
				}
			}
		}
	}
	return os.WriteFile(target, table, 0o644)
}

// hintsFor reads the messages of the description's version, by the names of their schemas.
func hintsFor(d *api.RestDescription, descriptors []*descriptorpb.FileDescriptorProto) map[string]packed.Hints {
	found := map[string]packed.Hints{}
	var visit func(prefix string, messages []*descriptorpb.DescriptorProto)
	visit = func(prefix string, messages []*descriptorpb.DescriptorProto) {
		for _, message := range messages {
			visit(prefix+message.GetName(), message.GetNestedType())
			// A description names a schema in full, or by the message alone.
			for _, name := range []string{prefix + message.GetName(), message.GetName()} {
				if hints := hintsOf(message, d.Schemas[name]); hints.OneOf != nil || hints.Unordered != nil {
					found[name] = hints
				}
			}
		}
	}
	for _, file := range descriptors {
		if !strings.HasSuffix(file.GetPackage(), "."+d.Version) {
			continue
		}
		prefix := ""
		for part := range strings.SplitSeq(file.GetPackage(), ".") {
			prefix += strings.ToUpper(part[:1]) + part[1:]
		}
		visit(prefix, file.GetMessageType())
	}
	return found
}

// hintsOf gives nothing unless the schema has most fields of the message, since another message may have its name.
func hintsOf(message *descriptorpb.DescriptorProto, schema api.JsonSchema) (hints packed.Hints) {
	groups := make([][]string, len(message.GetOneofDecl()))
	missing := 0
	for _, field := range message.GetField() {
		name := field.GetJsonName()
		if _, described := schema.Properties[name]; !described {
			missing++
			continue
		}
		if field.OneofIndex != nil {
			groups[field.GetOneofIndex()] = append(groups[field.GetOneofIndex()], name)
		}
		behaviors, _ := proto.GetExtension(field.GetOptions(), annotations.E_FieldBehavior).([]annotations.FieldBehavior)
		if slices.Contains(behaviors, annotations.FieldBehavior_UNORDERED_LIST) {
			hints.Unordered = append(hints.Unordered, name)
		}
	}
	if 4*missing > len(message.GetField()) {
		return packed.Hints{}
	}
	for _, group := range groups {
		if len(group) > 1 {
			hints.OneOf = append(hints.OneOf, group)
		}
	}
	return hints
}

package discovery

import (
	"slices"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/testenv"
)

const swaggerNotes = `
swagger: 2.0
info: {title: Notes, version: 1.0}
basePath: /api
parameters:
  note: {name: body, in: body, schema: {$ref: "#/definitions/Note"}}
paths:
  /books/{book}/notes:
    post:
      operationId: addNote
      consumes: [application/json]
      parameters:
      - $ref: "#/parameters/note"
      - {name: tag, in: query, type: array, items: {type: string}}
      responses:
        201: {description: made, schema: {$ref: "#/definitions/Note"}}
definitions:
  Note:
    allOf:
    - $ref: "#/definitions/Base"
    - required: [text]
      properties:
        text: {type: string}
        port: {type: string, format: int-or-string}
        extra: {type: object}
        replies: {type: array, items: {$ref: "#/definitions/Note"}}
  Base:
    properties:
      id: {type: string, readOnly: true}
`

const openAPINotes = `
openapi: 3.1.0
info: {title: Notes, version: "1.0"}
servers: [{url: "/{base}", variables: {base: {default: api}}}]
paths:
  /books/{book}/notes:
    post:
      operationId: addNote
      parameters: [{name: tag, in: query, schema: {type: array, items: {type: string}}}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Note"}}}}
      responses:
        "201": {description: made, content: {application/json: {schema: {allOf: [{$ref: "#/components/schemas/Note"}]}}}}
components:
  schemas:
    Note:
      type: object
      required: [text]
      properties:
        id: {type: string, readOnly: true}
        text: {type: [string, "null"]}
        port: {oneOf: [{type: string}, {type: integer}]}
        extra: {type: object}
        replies: {type: array, items: {$ref: "#/components/schemas/Note"}}
`

func TestSwaggerAndOpenAPIGiveOneModel(t *testing.T) {
	for name, text := range map[string]string{
		"swagger": swaggerNotes, "openapi": openAPINotes,
		"saved on Windows": "\ufeff" + strings.ReplaceAll(openAPINotes, "\n", "\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			d, err := ParseFrom("https://notes.example:8443/spec/v2", []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			create := d.Collection("/books/{book}/notes").Methods["post"]
			if got := d.RootUrl + d.ServicePath + create.Path; got != "https://notes.example:8443/api/books/{book}/notes" {
				t.Errorf("the URL is %s", got)
			}
			note := d.RequestSchema(create)
			for promise, kept := range map[string]bool{
				"method":     d.OpenAPI && d.Method("addNote") == create && slices.Equal(create.MediaTypes, []string{"application/json"}),
				"parameters": create.Parameters["book"].Location == "path" && create.Parameters["tag"].Repeated,
				"response":   d.ResponseSchema(create) == note,
				"facts":      note.Child("id").OutputOnly() && note.Child("text").Required(),
				"types":      note.Child("text").Type() == "string" && note.Child("port").Type() == "any",
				"openness":   note.Child("extra").Open() && !note.Open(),
				"recursion":  note.Child("replies").Items().Child("replies").Items().Has("text"),
			} {
				if !kept {
					t.Errorf("wrong %s", promise)
				}
			}
		})
	}
}

func TestParseExplainsWhatItCannotRead(t *testing.T) {
	for text, want := range map[string]string{
		``:                          "expected a Google discovery document",
		`<html>Sign in</html>`:      "expected a Google discovery document",
		`{"error": {"code": 404}}`:  "expected a Google discovery document",
		`{"resources": [`:           "neither JSON nor YAML",
		`{"resources": 1}`:          "not a valid discovery document",
		`{"swaggerVersion": "1.2"}`: "Swagger 1",
		`{"swagger": "2.0", "paths": {"/a": {"get": {"parameters": [null]}}}}`:            "not a valid OpenAPI description",
		strings.ReplaceAll(openAPINotes, "#/components/schemas/Note", "other.yaml#/Note"): "external reference",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func TestReferencesInACircleEnd(t *testing.T) {
	d, err := Parse([]byte(`{"methods": {"get": {}}, "endpoints": [null], "schemas": {"A": {"$ref": "B"}, "B": {"$ref": "A"}}}`))
	if err != nil || d.Schema("A").Type() != "" {
		t.Errorf("got %v", err)
	}
}

func TestKubernetes(t *testing.T) {
	for file, data := range testenv.KubernetesDescriptions(t) {
		d, err := Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		const services = "/api/v1/namespaces/{namespace}/services"
		service := d.RequestSchema(d.Collection(services).Methods["post"])
		if port := service.Child("spec").Child("ports").Items(); port.Child("targetPort").Type() != "any" || !port.Child("port").Required() {
			t.Errorf("%s: a port has %v", file, port.Names())
		}
		if patch := d.Collection(services + "/{name}").Methods["patch"]; !slices.Contains(patch.MediaTypes, "application/merge-patch+json") {
			t.Errorf("%s: patch takes %v", file, patch.MediaTypes)
		}
	}
}

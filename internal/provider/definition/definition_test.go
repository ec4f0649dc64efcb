package definition_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/testenv"
	"github.com/dm-gateway/gateway/internal/value"
)

// A project's provider is stored as JSON, and must still withdraw what it did when it is read back.
func TestEveryKeyTellsEmptyFromAbsent(t *testing.T) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[definition.Override]()) {
		var written, read definition.Override
		switch key := reflect.ValueOf(&written).Elem().FieldByIndex(field.Index); key.Kind() {
		case reflect.Pointer:
			key.Set(reflect.New(field.Type.Elem()))
		case reflect.Slice:
			key.Set(reflect.MakeSlice(field.Type, 0, 0))
		case reflect.Map:
			key.Set(reflect.MakeMap(field.Type))
		default:
			if field.Name != "Collection" && field.Name != "Base" && !field.Anonymous {
				t.Errorf("%s cannot be withdrawn", field.Name)
			}
		}
		if err := json.Unmarshal(value.Encode(written), &read); err != nil || !reflect.DeepEqual(written, read) {
			t.Errorf("an empty %s is lost in JSON: %v", field.Name, err)
		}
	}
}

func TestASecretInAMappingStaysText(t *testing.T) {
	const secret = `a"b\(1)&c`
	reveal := func(text string, escape func(string) string) string {
		return strings.ReplaceAll(text, "$(secret.key)", escape(secret+"\n"))
	}
	for value, want := range map[string]string{
		`$(secret.key)`:                  secret,
		`Bearer $(secret.key)`:           "Bearer " + secret,
		`"x" + "$(secret.key)"`:          "x" + secret,
		`$.concat("x", "$(secret.key)")`: "x" + secret,
		`$.concat("x", $(secret.key))`:   "",
		`$.concat('$(secret.key)')`:      "",
	} {
		def := &definition.Definition{Options: &definition.Settings{InputMappings: []mapping.Spec{{Location: mapping.Header, FieldName: "X-Team", Value: value}}}}
		revealed, err := def.WithSecrets(reveal)
		if want == "" {
			testenv.WantError(t, err, "double quotes")
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		expression, err := mapping.CompileExpression(revealed.Options.InputMappings[0].Value, mapping.Caller)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := expression.Eval(t.Context(), nil); got != want || revealed.Redacted().Options.InputMappings[0].Value != "(redacted)" {
			t.Errorf("%s gives %q and %v; want %q, and redacted", value, got, err, want)
		}
	}
}

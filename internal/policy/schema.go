package policy

import (
	"cel.dev/cel-go/common/types"

	"github.com/dm-gateway/gateway/internal/provider/schema"
)

// grantType is the CEL type of a grant. Like all our types' names, its name can be no identifier in a rule.
const grantType = "IAM grant"

// schemas gives CEL's checker the fields of resources, as far down as rules go. It changes only while they are compiled.
type schemas struct {
	types.Provider
	objects map[string]*schema.Field
}

func (s *schemas) typeOf(name string, field *schema.Field) *types.Type {
	switch field.Type() {
	case "string":
		if field.Format() == "int-or-string" {
			return types.DynType
		}
		return types.StringType
	case "boolean":
		return types.BoolType
	case "integer":
		return types.IntType
	case "array":
		return types.NewListType(s.typeOf(name+"[*]", field.Items()))
	case "object":
		if field.Open() || len(field.Names()) == 0 {
			return types.NewMapType(types.StringType, types.DynType)
		}
		s.objects[name] = field
		return types.NewObjectType(name)
	}
	return types.DynType // also for a number, which JSON may give as a whole one
}

// FindStructType implements types.Provider.
func (s *schemas) FindStructType(name string) (*types.Type, bool) {
	if name == grantType || s.objects[name] != nil {
		return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
	}
	return s.Provider.FindStructType(name)
}

// FindStructFieldType implements types.Provider.
func (s *schemas) FindStructFieldType(name, key string) (*types.FieldType, bool) {
	switch object := s.objects[name]; {
	case name == grantType:
		return &types.FieldType{Type: types.StringType}, Grant{}.fields()[key] != nil
	case object.Has(key):
		return &types.FieldType{Type: s.typeOf(name+"."+key, object.Child(key))}, true
	}
	return s.Provider.FindStructFieldType(name, key)
}

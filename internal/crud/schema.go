package crud

import (
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider/schema"
)

// SchemaOf returns a field's schema as package merge takes it.
func SchemaOf(f *schema.Field) merge.Schema {
	if f == nil {
		return nil
	}
	return fieldSchema{f}
}

type fieldSchema struct{ *schema.Field }

func (s fieldSchema) Child(key string) merge.Schema { return SchemaOf(s.Field.Child(key)) }

func (s fieldSchema) Items() merge.Schema { return SchemaOf(s.Field.Items()) }

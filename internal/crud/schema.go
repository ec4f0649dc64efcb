package crud

import (
	"github.com/dm-gateway/gateway/internal/merge"
	"github.com/dm-gateway/gateway/internal/provider"
)

// SchemaOf returns a field's schema as package merge takes it.
func SchemaOf(f *provider.Field) merge.Schema {
	if f == nil {
		return nil
	}
	return schema{f}
}

type schema struct{ *provider.Field }

func (s schema) Child(key string) merge.Schema { return SchemaOf(s.Field.Child(key)) }
func (s schema) Items() merge.Schema           { return SchemaOf(s.Field.Items()) }

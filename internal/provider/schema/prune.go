package schema

import "strings"

// Prune returns a copy of a JSON value without the fields that drop accepts.
func (f *Field) Prune(value any, drop func(*Field) bool) any {
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, child := range value {
			if field := f.Child(key); !drop(field) {
				object[key] = field.Prune(child, drop)
			}
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = f.Items().Prune(item, drop)
		}
		return list
	}
	return value
}

// WithoutUnknown returns a copy of a JSON value without the keys that its schema has no place for.
func (f *Field) WithoutUnknown(value any) any {
	switch value := value.(type) {
	case map[string]any:
		if f.Type() != "object" {
			return value
		}
		object := make(map[string]any, len(value))
		for key, child := range value {
			if field := f.Child(key); field != nil || f.Open() {
				object[key] = field.WithoutUnknown(child)
			}
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = f.Items().WithoutUnknown(item)
		}
		return list
	}
	return value
}

// WithoutBookkeeping returns a copy of a JSON value without what servers and tools note down in it.
func (f *Field) WithoutBookkeeping(value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, child := range value {
			if !f.IsBookkeeping(key) {
				object[key] = f.Child(key).WithoutBookkeeping(child)
			}
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = f.Items().WithoutBookkeeping(item)
		}
		return list
	}
	return value
}

// WithoutUnset drops the fields that say nothing. False, zero and an empty block stay: a default may differ from them.
func (f *Field) WithoutUnset(v any) any {
	switch v := v.(type) {
	case map[string]any:
		if f.Open() {
			return v
		}
		kept := map[string]any{}
		for key, child := range v {
			if field := f.Child(key); !field.isUnset(key, child) {
				kept[key] = field.WithoutUnset(child)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(v))
		for i, item := range v {
			kept[i] = f.Items().WithoutUnset(item)
		}
		return kept
	}
	return v
}

func (f *Field) isUnset(key string, v any) bool {
	switch v := v.(type) {
	case string:
		isUnspecified := len(f.Described().Enum()) > 0 && strings.HasSuffix(v, "UNSPECIFIED")
		return v == "" || isUnspecified || key == "fingerprint" || key == "kind" && strings.Contains(v, "#")
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0 && f.Open()
	}
	return v == nil
}

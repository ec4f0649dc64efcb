package policy

import (
	"encoding/json"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// The variables whose types depend on what a rule matches, and the one that lets a rule see deletions.
const (
	resourceVariable = "resource"
	oldVariable      = "old"
	grantVariable    = "grant"
	actionVariable   = "action"
)

func textVariables(w *Write) map[string]string {
	return map[string]string{
		actionVariable: string(w.Action), "name": w.Name, "project": w.Project, "deployment": w.Deployment, "caller": w.Caller,
	}
}

// variablesOf converts a write once, for all of its rules.
func variablesOf(w *Write) map[string]any {
	variables := map[string]any{oldVariable: types.NullValue, resourceVariable: valueOf(w.Resource, w)}
	if w.Old != nil {
		variables[oldVariable] = valueOf(w.Old, w)
	}
	if w.Action == Delete {
		variables[resourceVariable] = valueOf(w.Old, w)
	}
	for name, text := range textVariables(w) {
		variables[name] = valueOf(text, w)
	}
	return variables
}

func valueOf(value any, w *Write) ref.Val {
	switch value := value.(type) {
	case string:
		if w.isUnknown(value) {
			return types.NewUnknown(0, nil)
		}
		return types.String(value)
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return types.Int(whole)
		}
		number, _ := value.Float64() // out of range gives infinity, which compares as it should
		return types.Double(number)
	case []any:
		items := make([]ref.Val, len(value))
		for i, item := range value {
			items[i] = valueOf(item, w)
		}
		// CEL's "in" takes an unknown element for a different one.
		if at := slices.IndexFunc(items, types.IsUnknown); at >= 0 {
			return items[at]
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, child := range value {
			if child != nil {
				fields[key] = valueOf(child, w)
			}
		}
		return types.NewStringInterfaceMap(types.DefaultTypeAdapter, fields)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

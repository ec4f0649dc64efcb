package definition

import (
	"reflect"
	"slices"
	"strings"
)

// TakeBack, before an entry of a list, removes that entry.
const TakeBack = "-"

// Overlay lays a later override over o, by one rule for every key. Lists and maps add up and other values are
// replaced. An empty list or map withdraws all that came before, and an empty value in a map withdraws its key.
func (o *Override) Overlay(later *Override) {
	merged, given := reflect.ValueOf(o).Elem(), reflect.ValueOf(later).Elem()
	for i := range merged.NumField() {
		key, value := merged.Field(i), given.Field(i)
		switch {
		case value.IsZero():
		case value.Kind() == reflect.Slice && value.Len() > 0:
			key.Set(reflect.AppendSlice(key, value))
		case value.Kind() == reflect.Map && value.Len() > 0:
			key.Set(overlaidMap(key, value))
		default:
			key.Set(value)
		}
	}
	for _, list := range []*[]string{&o.FindBy, &o.Restate, &o.Sensitive, &o.IgnoredProperties} {
		*list = InForce(*list)
	}
}

func overlaidMap(earlier, later reflect.Value) reflect.Value {
	both := reflect.MakeMap(later.Type())
	for _, entries := range []reflect.Value{earlier, later} {
		for key, value := range entries.Seq2() {
			both.SetMapIndex(key, value)
		}
	}
	for key, value := range later.Seq2() {
		if value.Len() == 0 {
			both.SetMapIndex(key, reflect.Value{})
		}
	}
	return both
}

// InForce returns the entries of a list that no later one takes back.
func InForce(entries []string) (kept []string) {
	for _, entry := range entries {
		if taken, ok := strings.CutPrefix(entry, TakeBack); ok {
			kept = slices.DeleteFunc(kept, func(earlier string) bool { return earlier == taken })
		} else {
			kept = append(kept, entry)
		}
	}
	return kept
}

// Listed gives a list's last word on an entry, or what was inferred if it has none.
func Listed(entries []string, entry string, inferred bool) bool {
	for _, said := range slices.Backward(entries) {
		if name, takenBack := strings.CutPrefix(said, TakeBack); name == entry {
			return !takenBack
		}
	}
	return inferred
}

// OrElse returns what a key says, or a default if it was left out.
func OrElse[T any](said *T, otherwise T) T {
	if said == nil {
		return otherwise
	}
	return *said
}

// OrZero is OrElse with the zero value as the default.
func OrZero[T any](said *T) T {
	var zero T
	return OrElse(said, zero)
}

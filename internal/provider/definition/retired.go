package definition

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dm-gateway/gateway/internal/provider/tree"
)

// RetiredKeys are the keys that `updates` has replaced. Stored providers and operators' files still have them.
type RetiredKeys struct {
	Setters        map[string]string `json:"setters,omitzero"`
	SetAfterCreate []string          `json:"setAfterCreate,omitzero"`
	MaskInside     []string          `json:"maskInside,omitzero"`
	OneMaskPath    *bool             `json:"oneMaskPath,omitzero"`
	RefuseUpdates  []struct {
		Fields []string `json:"fields"`
		When   string   `json:"when"`
		Reason string   `json:"reason"`
	} `json:"refuseUpdates,omitzero"`
}

// StepsOfOtherKeys gives the steps that the retired keys and Deployment Manager's methodMappings stand for.
func (o *Override) StepsOfOtherKeys() (steps []Step) {
	methods := tree.Union(o.Setters, nil)
	for _, m := range o.MethodMappings {
		methods[m.PathSelector.FieldName] = m.Behavior.Field.Set
	}
	for _, field := range slices.Sorted(maps.Keys(methods)) {
		if methods[field] == "" {
			steps = append(steps, Step{Fields: []string{TakeBack + field}})
		} else if field != "" {
			steps = append(steps, Step{Fields: []string{field}, Method: methods[field]})
		}
	}
	if len(o.SetAfterCreate) > 0 {
		steps = append(steps, Step{Fields: o.SetAfterCreate, AfterCreate: true})
	}
	if OrZero(o.OneMaskPath) {
		steps = append(steps, Step{Fields: []string{"*"}, Alone: true})
	}
	for _, block := range o.MaskInside {
		steps = append(steps, Step{Fields: []string{block + ".*"}, Alone: true})
	}
	for _, refusal := range o.RefuseUpdates {
		if len(refusal.Fields) > 0 {
			steps = append(steps, Step{Fields: refusal.Fields, When: refusal.When, Refuse: cmp.Or(refusal.Reason, "a provider file says so")})
		}
	}
	return steps
}

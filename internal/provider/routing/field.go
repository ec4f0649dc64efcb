package routing

import (
	"github.com/dm-gateway/gateway/internal/provider/binding"
	"github.com/dm-gateway/gateway/internal/provider/schema"
)

// newField gives the body's schema what the create and the essential routes show about its fields.
func newField(bound *binding.Binding, essential []*Route) *schema.Field {
	if !bound.TakesResource() {
		return schema.Plain(bound.BodySchema())
	}
	facts := schema.Facts{Said: &bound.Rules.Override, Precondition: bound.Precondition.Field}
	if create := bound.Verbs[binding.Create]; create != nil {
		facts.Inputs, facts.SetOnce = createInputs(create)
	}
	for _, r := range essential {
		settable := schema.Settable{Path: r.Field}
		if r.Elements != nil {
			settable.ByElement = true
			settable.Key = r.Elements.Key
		}
		facts.Settable = append(facts.Settable, settable)
	}
	return schema.New(bound.Resource, facts)
}

// createInputs finds what a create takes beyond the resource's writable fields.
func createInputs(create *binding.Method) (inputs []schema.Input, setOnce []string) {
	bound := create.Owner
	for _, name := range create.RequestSchema.Names() {
		input := create.RequestSchema.Child(name)
		switch {
		case name == create.Wrapper || create.Wrapper != "" && bound.Parameters[name]:
		case !bound.Resource.Has(name):
			inputs = append(inputs, schema.Input{Name: name, Schema: input})
		case bound.Resource.Child(name).OutputOnly() && !input.OutputOnly():
			setOnce = append(setOnce, name)
		}
	}
	update := bound.Verbs[binding.Update]
	for _, name := range bound.Settings {
		changeable := update != nil && update.HasQuery(name)
		inputs = append(inputs, schema.Input{Name: name, Schema: bound.API.ParameterSchema(create.Method, name), Changeable: changeable})
	}
	return inputs, setOnce
}

package template

import "slices"

// MapOutputs returns a copy of the layout with each output's final value replaced, depth first. Top is set for
// the config's own outputs.
func (l Layout) MapOutputs(final func(output Output, top bool) any) Layout {
	return l.mapOutputs(final, true)
}

func (l Layout) mapOutputs(final func(Output, bool) any, top bool) Layout {
	l.Outputs = slices.Clone(l.Outputs)
	for i, output := range l.Outputs {
		l.Outputs[i].FinalValue = final(output, top)
	}
	l.Resources = slices.Clone(l.Resources)
	for i, child := range l.Resources {
		l.Resources[i] = child.mapOutputs(final, false)
	}
	return l
}

// Members returns, by the name of each template instance at any depth, the resources that it made.
func (l Layout) Members() map[string][]string {
	members := map[string][]string{}
	l.addMembers(members)
	return members
}

// ResourceNames lists the resources at any depth, in the order written.
func (l Layout) ResourceNames() []string { return l.addMembers(map[string][]string{}) }

func (l Layout) addMembers(members map[string][]string) (made []string) {
	for _, child := range l.Resources {
		if !IsTemplate(child.Type) {
			made = append(made, child.Name)
			continue
		}
		inside := child.addMembers(members)
		members[child.Name] = append(members[child.Name], inside...)
		made = append(made, inside...)
	}
	return made
}

// Shared returns the outputs that other deployments can use: the config's by their names, and those of its own
// template instances as INSTANCE.OUTPUT.
func (l Layout) Shared() map[string]any {
	shared := map[string]any{}
	for _, instance := range l.Resources {
		for _, output := range instance.Outputs {
			shared[instance.Name+"."+output.Name] = output.FinalValue
		}
	}
	for _, output := range l.Outputs {
		shared[output.Name] = output.FinalValue
	}
	return shared
}

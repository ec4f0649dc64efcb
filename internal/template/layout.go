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

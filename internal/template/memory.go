package template

import (
	"context"

	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/document"
)

// Memory is the least that it takes to deploy a source. What its templates make is known only once they run.
func (s Source) Memory() budget.Bytes {
	imported := 0
	for _, file := range s.Imports {
		imported += len(file.Content)
	}
	return budget.Config(document.SizeOfText(s.Config)) + budget.Body(imported, 0)
}

// meter takes from the memory budget as an expansion grows.
type meter struct {
	// paid is the size that has been taken for. A text is paid for before it is parsed, by an estimate.
	paid, parsed int
	taken        budget.Bytes
}

func (m *meter) start(ctx context.Context, source Source) error {
	m.paid = document.SizeOfText(source.Config)
	return m.take(ctx, source.Memory())
}

// expect is for a template's result that is about to be parsed.
func (m *meter) expect(ctx context.Context, text string) error {
	return m.payFor(ctx, m.parsed+document.SizeOfText(text))
}

// add is for a config or a template's result that has been parsed.
func (m *meter) add(ctx context.Context, body *document.Node, resources int) error {
	m.parsed += body.Size()
	if err := m.payFor(ctx, m.parsed); err != nil {
		return err
	}
	return m.take(ctx, budget.Resources(resources))
}

func (m *meter) payFor(ctx context.Context, size int) error {
	more := max(size-m.paid, 0)
	m.paid += more
	return m.take(ctx, budget.Config(more))
}

func (m *meter) take(ctx context.Context, size budget.Bytes) error {
	m.taken += size
	return budget.Take(ctx, size)
}

// Discard gives the budget back what it would have taken to deploy a manifest.
func (m *Manifest) Discard(ctx context.Context) {
	budget.Return(ctx, m.memory)
	m.memory = 0
}

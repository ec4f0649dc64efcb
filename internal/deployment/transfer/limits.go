package transfer

import (
	"github.com/dm-gateway/gateway/internal/budget"
	"github.com/dm-gateway/gateway/internal/deployment/model"
)

// Limits bound an export's JSON, and so the memory that decoding it takes. An object counts as five values.
type Limits struct {
	Size, Values int
	// advice ends a refusal.
	advice string
}

var (
	// Largest has room for a config at its own limits: a pending and an applied manifest, and the four forms in
	// which a record holds its resource's body.
	Largest = Limits{Size: 768 << 20, Values: 64_000_000}
	// Decoding that much takes gigabytes, and gzip packs it into a small request, so editors have less.
	editorLimits = Limits{Size: 128 << 20, Values: 8_000_000, advice: "; an admin can import a larger one"}
	// historyLimits keep the earlier manifests from filling an editor's room.
	historyLimits = Limits{Size: 32 << 20, Values: 2_000_000}
)

// LimitsFor returns the limits on what an actor restores.
func LimitsFor(actor model.Actor) Limits {
	if actor.Everywhere {
		return Largest
	}
	return editorLimits
}

// Meter measures the JSON that is written to it, keeps none of it, and fails once that is past its limits.
type Meter struct {
	Limits Limits

	size, values      int
	inString, escaped bool
}

func (m *Meter) Write(text []byte) (int, error) {
	m.size += len(text)
	if m.size > m.Limits.Size {
		return 0, model.Invalidf("the export is larger than the limit of %d MiB%s", m.Limits.Size>>20, m.Limits.advice)
	}
	for _, c := range text {
		switch {
		case m.escaped:
			m.escaped = false
		case c == '"':
			m.inString = !m.inString
		case m.inString:
			m.escaped = c == '\\'
		case c == ',' || c == '[':
			m.values++
		case c == '{':
			m.values += 5
		}
	}
	if m.values > m.Limits.Values {
		return 0, model.Invalidf("the export has more than the limit of %d values%s", m.Limits.Values, m.Limits.advice)
	}
	return len(text), nil
}

// Memory is what it takes to restore the export that has been written.
func (m *Meter) Memory() budget.Bytes { return budget.Archive(m.size, m.values) }

// add is Write for whole values.
func (m *Meter) add(texts ...[]byte) error {
	for _, text := range texts {
		if _, err := m.Write(text); err != nil {
			return err
		}
	}
	return nil
}

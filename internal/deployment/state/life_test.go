package state

import (
	"testing"

	"github.com/dm-gateway/gateway/internal/crud/await"
	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/provider/address"
)

var (
	absent  = Record{Name: "web", Identity: address.Identity{ID: "web"}}
	present = absent.After(Found)
)

func TestHowAWriteEnds(t *testing.T) {
	const noRecord = State("no record")
	nameless := Record{Name: "web"}
	for _, c := range []struct {
		before                     *Record
		draft                      Record
		action                     model.Action
		succeeded, refused, failed State
	}{
		{nil, absent, model.Create, Present, noRecord, Creating},
		{nil, nameless, model.Create, Present, noRecord, noRecord},
		{&present, present, model.Create, Present, Present, Creating}, // it was deleted outside
		{&present, present, model.Update, Present, Present, Present},
		{nil, present, model.Update, Present, Present, Present}, // it is being acquired
		{&present, present, model.Delete, Absent, Present, Present},
		{&absent, absent, model.Delete, Absent, Absent, Absent},
		{nil, absent, model.Run, Present, noRecord, Absent},
		{&present, present, model.Run, Present, Present, Absent},
	} {
		during := c.draft.Begin(c.action, "op", c.before).Accepted(&await.Pending{})
		for event, want := range map[Event]State{Succeeded: c.succeeded, Refused: c.refused, Failed: c.failed} {
			after := Conclude(c.before, during, event)
			got := noRecord
			if after != nil {
				got = after.State()
			}
			if got != want || after.Intent().Pending != nil {
				t.Errorf("%s of what was %s, %s: got %s with %+v, want %s", c.action, c.before.State(), event, got, after.Intent(), want)
			}
		}
	}
}

func TestEveryTransitionLeadsWhereTheTableSaysAndIsStored(t *testing.T) {
	in := map[State]Record{Absent: absent, Present: present}
	for action, state := range stateDuring {
		in[state] = present.Begin(action, "op", nil)
	}
	for from, events := range transitions {
		for event, want := range events {
			var after Record
			if action := model.Action(event); stateDuring[action] != "" {
				after = in[from].Begin(action, "op", nil)
			} else {
				after = in[from].After(event)
			}
			if want == earlier {
				want = Present
			}
			opened, err := Open([]StoredRecord{after.Stored()})
			if err != nil || opened[0].State() != want {
				t.Errorf("%s, %s: got %s and %v, want %s", from, event, after.State(), err, want)
			}
		}
	}
}

func TestAnImpossibleTransitionPanics(t *testing.T) {
	for event, r := range map[Event]Record{BeginUpdate: absent, Succeeded: present, Lost: absent.Begin(model.Run, "op", nil)} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("what is %s could be %s", r.State(), event)
				}
			}()
			r.After(event)
		}()
	}
}

func TestOnlyTheSameWriteKeepsItsRequestID(t *testing.T) {
	edited := absent
	edited.Applied = map[string]any{"size": "large"}
	creating, updating := absent.Begin(model.Create, "op", nil), present.Begin(model.Update, "op", nil)
	for name, c := range map[string]struct {
		first, second Record
		want          bool
	}{
		"the same create":        {creating, absent.Begin(model.Create, "next", &creating), true},
		"another body":           {creating, edited.Begin(model.Create, "next", &creating), false},
		"another action":         {creating, creating.Begin(model.Delete, "next", &creating), false},
		"a create that failed":   {creating, absent.Begin(model.Create, "next", Conclude(nil, creating, Failed)), false},
		"an update, merged anew": {updating, present.Begin(model.Update, "next", &updating), false},
	} {
		if same := c.first.Intent().RequestID == c.second.Intent().RequestID; same != c.want {
			t.Errorf("%s: the id is kept: %v, want %v", name, same, c.want)
		}
	}
}

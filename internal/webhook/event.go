// Package webhook posts events to the operator's URL, signed as Standard Webhooks says, at least once.
package webhook

import (
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/dm-gateway/gateway/internal/store"
)

// Queue is the queue of deliveries.
const Queue = "webhooks"

// Event is something that has happened. It must hold no sensitive value.
type Event struct {
	Type string `json:"type"`
	// Text says it in plain words.
	Text string `json:"text"`
	// Page is where the console shows it, such as /projects/shop.
	Page string `json:"page"`
	// Data must encode as a JSON object.
	Data any `json:"data"`
}

// delivery is an event in the queue. Every try has the same id and time.
type delivery struct {
	Event
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
}

// Announce has the event sent if the transaction commits. It does nothing in a process that has no Sender.
func Announce(tx *store.Tx, event Event) error {
	if !tx.KeepsEvents() {
		return nil
	}
	data, err := json.Marshal(delivery{Event: event, ID: "msg_" + rand.Text(), Time: time.Now().UTC()})
	if err != nil {
		return err
	}
	return tx.Enqueue(store.Job{Queue: Queue, Data: data})
}

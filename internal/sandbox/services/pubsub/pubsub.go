// Package pubsub emulates topics and subscriptions.
package pubsub

import (
	"strings"
	"unicode"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/lag"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Behaviour is that of Pub/Sub.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{
		Missing: func(_ *api.Call, path string) error {
			return apierr.New(apierr.NotFound, "Resource not found (resource=%s).", respath.Last(path))
		},
		Exists: func(_ *api.Call, path string) error {
			return apierr.New(apierr.Exists, "Resource already exists in the project (resource=%s).", respath.Last(path))
		},
		Complete: func(c *api.Call, _, _ obj.Map) error {
			id := respath.Last(c.Path)
			if len(id) < 3 || len(id) > 255 || !unicode.IsLetter(rune(id[0])) || strings.HasPrefix(id, "goog") ||
				strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789-_.~+%") != "" {
				return apierr.Invalid("Invalid resource name given (name=%s).", c.Path)
			}
			return nil
		},
		View: viewPushAttributes,
		Kinds: map[string]*api.Kind{
			"projects.topics":        {MaskRequired: true, Removed: detachSubscriptions},
			"projects.subscriptions": {MaskRequired: true, Complete: completeSubscription, Created: lag.StartFlapping},
		},
		Methods: map[string]api.Handler{"projects.subscriptions.get": func(c *api.Call) (any, error) {
			if lag.Flap(c, c.API.Service, c.Path, "read") == 1 {
				return nil, c.Missing(c.Path)
			}
			return generic.Get(c)
		}},
	}
}

func completeSubscription(c *api.Call, body, old obj.Map) error {
	topic := c.Store.WithProjectID(obj.Text(body, "topic"))
	switch deadline := obj.Int(body, "ackDeadlineSeconds"); {
	case old != nil && topic != old["topic"]:
		return apierr.Invalid("Invalid update_mask provided in the UpdateSubscriptionRequest: the 'topic' field in the Subscription is not mutable.")
	case old == nil && (respath.Collection(topic) != "topics" || !strings.HasPrefix(topic, "projects/")):
		return apierr.Invalid("Invalid resource name given (name=%s).", topic)
	case old == nil && respath.After(topic, "projects") == c.Project() && c.Lookup(topic) == nil:
		return c.Missing(topic)
	case deadline != 0 && (deadline < 10 || deadline > 600):
		return apierr.Invalid("The value for ack_deadline_seconds is out of bounds: it must be between 10 and 600.")
	}
	body["topic"] = topic
	if body["expirationPolicy"] == nil { // an empty policy means never
		body["expirationPolicy"] = obj.Map{"ttl": "2678400s"}
	}
	obj.Fill(body, obj.Map{"ackDeadlineSeconds": obj.Number(10), "messageRetentionDuration": "604800s", "pushConfig": obj.Map{}})
	return nil
}

// viewPushAttributes shows a push subscription's attributes in the answer to a write, and never in a read.
func viewPushAttributes(c *api.Call, body obj.Map) obj.Map {
	push := obj.Child(body, "pushConfig")
	if push["pushEndpoint"] == nil {
		return body
	}
	var attributes any
	if c.Route.Writes {
		attributes = obj.With(obj.Map{"x-goog-version": "v1"}, obj.Child(push, "attributes"))
	}
	return obj.With(body, obj.Map{"pushConfig": obj.With(push, obj.Map{"attributes": attributes})})
}

func detachSubscriptions(c *api.Call, _ obj.Map) {
	c.Store.Walk(respath.Owner(c.Path)+"/subscriptions", func(path string, r *store.Record) {
		if r.Body["topic"] == c.Path {
			c.Store.Amend(path, obj.Map{"topic": "_deleted-topic_"})
		}
	})
}

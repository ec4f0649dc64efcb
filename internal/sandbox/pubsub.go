package sandbox

import (
	"strings"
	"unicode"
)

func pubSubBehaviour() *behaviour {
	return &behaviour{
		missing: func(_ *call, path string) error {
			return failure(codeNotFound, "Resource not found (resource=%s).", lastSegment(path))
		},
		exists: func(_ *call, path string) error {
			return failure(codeExists, "Resource already exists in the project (resource=%s).", lastSegment(path))
		},
		complete: func(c *call, _, _ object) error {
			id := lastSegment(c.path)
			if len(id) < 3 || len(id) > 255 || !unicode.IsLetter(rune(id[0])) || strings.HasPrefix(id, "goog") ||
				strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789-_.~+%") != "" {
				return invalid("Invalid resource name given (name=%s).", c.path)
			}
			return nil
		},
		view: viewPushAttributes,
		kinds: map[string]*kind{
			"projects.topics":        {maskRequired: true, removed: detachSubscriptions},
			"projects.subscriptions": {maskRequired: true, complete: completeSubscription, created: startFlapping},
		},
		methods: map[string]handler{"projects.subscriptions.get": func(c *call) (any, error) {
			if c.flap(c.api.service, c.path, "read") == 1 {
				return nil, c.missing(c.path)
			}
			return getResource(c)
		}},
	}
}

func completeSubscription(c *call, body, old object) error {
	topic := c.store.withProjectID(text(body, "topic"))
	switch deadline := integer(body, "ackDeadlineSeconds"); {
	case old != nil && topic != old["topic"]:
		return invalid("Invalid update_mask provided in the UpdateSubscriptionRequest: the 'topic' field in the Subscription is not mutable.")
	case old == nil && (collectionOf(topic) != "topics" || !strings.HasPrefix(topic, "projects/")):
		return invalid("Invalid resource name given (name=%s).", topic)
	case old == nil && segmentAfter(topic, "projects") == c.project() && c.lookup(topic) == nil:
		return c.missing(topic)
	case deadline != 0 && (deadline < 10 || deadline > 600):
		return invalid("The value for ack_deadline_seconds is out of bounds: it must be between 10 and 600.")
	}
	body["topic"] = topic
	if body["expirationPolicy"] == nil { // an empty policy means never
		body["expirationPolicy"] = object{"ttl": "2678400s"}
	}
	fill(body, object{"ackDeadlineSeconds": number(10), "messageRetentionDuration": "604800s", "pushConfig": object{}})
	return nil
}

// viewPushAttributes shows a push subscription's attributes in the answer to a write, and never in a read.
func viewPushAttributes(c *call, body object) object {
	push := child(body, "pushConfig")
	if push["pushEndpoint"] == nil {
		return body
	}
	var attributes any
	if c.route.writes {
		attributes = with(object{"x-goog-version": "v1"}, child(push, "attributes"))
	}
	return with(body, object{"pushConfig": with(push, object{"attributes": attributes})})
}

func detachSubscriptions(c *call, _ object) {
	c.store.walk(ownerPath(c.path)+"/subscriptions", func(path string, r *record) {
		if r.Body["topic"] == c.path {
			c.store.amend(path, object{"topic": "_deleted-topic_"})
		}
	})
}

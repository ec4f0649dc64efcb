package sandbox

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// guestWrite matches the command by which Google's documentation has a machine set a guest attribute.
var guestWrite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*curl .*(?:--data|-d) +["']?([^"'\s]*)["']?.*/instance/guest-attributes/([\w-]+/[\w-]+)`)
})

// guestAttributes returns what a machine has written, by NAMESPACE/KEY. No machine runs here, so its startup script
// is only searched for such writes, which take effect one rollout time after the machine is made.
func (c *call) guestAttributes(instance object) map[string]string {
	metadata := map[string]string{}
	for _, item := range children(child(instance, "metadata"), "items") {
		metadata[text(item, "key")] = text(item, "value")
	}
	started, _ := time.Parse(time.RFC3339, text(instance, "lastStartTimestamp"))
	if !strings.EqualFold(metadata["enable-guest-attributes"], "true") || c.now.Before(started.Add(2*c.timing.Rollout)) {
		return nil
	}
	attributes := map[string]string{}
	script := strings.ReplaceAll(metadata["startup-script"], "\\\n", " ")
	for _, write := range guestWrite().FindAllStringSubmatch(script, -1) {
		attributes[write[2]] = write[1]
	}
	return attributes
}

func getGuestAttributes(c *call) (any, error) {
	instance, err := c.find(c.byName(c.target()))
	if err != nil {
		return nil, err
	}
	attributes := c.guestAttributes(instance.Body)
	key, path := c.query.Get("variableKey"), c.query.Get("queryPath")
	answer := object{"kind": "compute#guestAttributes", "selfLink": c.url(c.target() + "/guestAttributes/" + cmp.Or(key, path))}
	if value, written := attributes[key]; written {
		return with(answer, object{"variableKey": key, "variableValue": value}), nil
	}
	var items []any
	for _, full := range slices.Sorted(maps.Keys(attributes)) {
		namespace, name, _ := strings.Cut(full, "/")
		if key == "" && (path == "" || path == full || path == namespace+"/") {
			items = append(items, object{"namespace": namespace, "key": name, "value": attributes[full]})
		}
	}
	if items == nil {
		return nil, failure(codeNotFound, "The resource '%s' of type 'Guest Attribute' was not found.", cmp.Or(key, path))
	}
	return with(answer, object{"queryPath": path, "queryValue": object{"items": items}}), nil
}

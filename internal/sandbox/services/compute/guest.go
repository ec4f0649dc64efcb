package compute

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// guestWrite matches the command by which Google's documentation has a machine set a guest attribute.
var guestWrite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*curl .*(?:--data|-d) +["']?([^"'\s]*)["']?.*/instance/guest-attributes/([\w-]+/[\w-]+)`)
})

// guestAttributes returns what a machine has written, by NAMESPACE/KEY. No machine runs here, so its startup script
// is only searched for such writes, which take effect one rollout time after the machine is made.
func guestAttributes(c *api.Call, instance obj.Map) map[string]string {
	metadata := map[string]string{}
	for _, item := range obj.Children(obj.Child(instance, "metadata"), "items") {
		metadata[obj.Text(item, "key")] = obj.Text(item, "value")
	}
	started, _ := time.Parse(time.RFC3339, obj.Text(instance, "lastStartTimestamp"))
	if !strings.EqualFold(metadata["enable-guest-attributes"], "true") || c.Now.Before(started.Add(2*c.Timing.Rollout)) {
		return nil
	}
	attributes := map[string]string{}
	script := strings.ReplaceAll(metadata["startup-script"], "\\\n", " ")
	for _, write := range guestWrite().FindAllStringSubmatch(script, -1) {
		attributes[write[2]] = write[1]
	}
	return attributes
}

func getGuestAttributes(c *api.Call) (any, error) {
	instance, err := c.Find(byName(c, c.Target()))
	if err != nil {
		return nil, err
	}
	attributes := guestAttributes(c, instance.Body)
	key, path := c.Query.Get("variableKey"), c.Query.Get("queryPath")
	answer := obj.Map{"kind": "compute#guestAttributes", "selfLink": c.URL(c.Target() + "/guestAttributes/" + cmp.Or(key, path))}
	if value, written := attributes[key]; written {
		return obj.With(answer, obj.Map{"variableKey": key, "variableValue": value}), nil
	}
	var items []any
	for _, full := range slices.Sorted(maps.Keys(attributes)) {
		namespace, name, _ := strings.Cut(full, "/")
		if key == "" && (path == "" || path == full || path == namespace+"/") {
			items = append(items, obj.Map{"namespace": namespace, "key": name, "value": attributes[full]})
		}
	}
	if items == nil {
		return nil, apierr.New(apierr.NotFound, "The resource '%s' of type 'Guest Attribute' was not found.", cmp.Or(key, path))
	}
	return obj.With(answer, obj.Map{"queryPath": path, "queryValue": obj.Map{"items": items}}), nil
}

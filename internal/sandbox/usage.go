package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const usageService = "serviceusage" + googleDomain

// A service reads as disabled until it is enabled, although its API answers either way.
func usageBehaviour() *behaviour {
	return &behaviour{
		implied: func(c *call, path string) object {
			if collectionOf(path) != "services" {
				return nil
			}
			name := c.store.withProjectNumber(path)
			return object{"name": name, "parent": ownerPath(name), "config": object{"name": lastSegment(path)}, "state": "DISABLED"}
		},
		methods: map[string]handler{
			"services.list":                    listServices,
			"services.enable":                  switchService,
			"services.disable":                 switchService,
			"services.batchEnable":             enableServices,
			"services.generateServiceIdentity": generateServiceIdentity,
		},
	}
}

// listServices also has each service that holds a resource of the project. At Google, that could not have been made
// with the service off.
func listServices(c *call) (any, error) {
	enabled := map[string]bool{}
	for _, service := range c.store.members(c.path) {
		enabled[lastSegment(service.path)] = true
	}
	for key, r := range c.store.madeAnywhere {
		service, path, _ := strings.Cut(key, "/")
		// The path of a bucket or a peering names no project.
		project := cmp.Or(segmentAfter(path, "projects"), text(r.Body, "projectNumber"), segmentAfter(text(r.Body, "network"), "projects"))
		if service != usageService && c.store.projectID(project) == c.project() {
			enabled[service] = true
		}
	}
	var services []any
	for _, name := range slices.Sorted(maps.Keys(enabled)) {
		if body := with(c.lookup(c.path+"/"+name).Body, object{"state": "ENABLED"}); matchesFilter(body, c.query.Get("filter")) {
			services = append(services, body)
		}
	}
	return with(object{}, object{"services": nilIfNone(services)}), nil
}

func (c *call) enable(path string) (object, error) {
	if !strings.Contains(lastSegment(path), ".") {
		return nil, failure(codeDenied, "Not found or permission denied for service(s): %s.", lastSegment(path))
	}
	r := c.lookup(path)
	body := with(r.Body, object{"state": "ENABLED"})
	if r.Body["state"] != "ENABLED" {
		c.store.put(path, &record{Body: body, Notes: object{"created": timestamp(c.now)}})
	}
	return body, nil
}

func switchService(c *call) (any, error) {
	if c.route.Name == "enable" {
		body, err := c.enable(c.path)
		if err != nil {
			return nil, err
		}
		return c.usageOperation("EnableServiceResponse", object{"service": body}), nil
	}
	if c.store.resource(c.path) == nil {
		return nil, failure(codePrecondition, "The service %s is not currently enabled for the consumer.", lastSegment(c.path))
	}
	c.store.put(c.path, nil)
	return c.usageOperation("DisableServiceResponse", object{"service": c.lookup(c.path).Body}), nil
}

func enableServices(c *call) (any, error) {
	var enabled []any
	for _, id := range list(c.body, "serviceIds") {
		body, err := c.enable(c.path + "/" + oneSegment(text(id)))
		if err != nil {
			return nil, err
		}
		enabled = append(enabled, body)
	}
	return c.usageOperation("BatchEnableServicesResponse", object{"services": enabled}), nil
}

func generateServiceIdentity(c *call) (any, error) {
	service, _, _ := strings.Cut(lastSegment(c.path), ".")
	email := c.serviceAgent(service)
	identity := with(c.typeURL("ServiceIdentity"), object{"email": email, "uniqueId": digits(digest(email), 19)})
	return with(finished(identity), object{"name": "operations/finished.DONE_OPERATION"}), nil
}

// serviceAgent returns the account as which a service acts in the call's project.
func (c *call) serviceAgent(service string) string {
	return "service-" + c.store.projectNumber(c.project()) + "@gcp-sa-" + service + accountDomain
}

func (c *call) usageOperation(message string, response object) object {
	name := "operations/acf.p2-" + newDigits(19)
	return c.start(&operation{
		Key: c.store.key(name), Answer: object{"name": name}, Ending: object{"done": true, "response": with(response, c.typeURL(message))},
	})
}

// refuseJustEnabled fails the first write to an API that was enabled moments ago.
func (c *call) refuseJustEnabled() error {
	if !c.timing.Flapping || !c.route.writes || c.flap(usageService, "projects/"+c.project()+"/services/"+c.api.service, "write") != 1 {
		return nil
	}
	err := failure(codeDenied, "%s has not been used in project %s before or it is disabled. If you enabled this API recently, "+
		"wait a few minutes for the action to propagate to our systems and retry.", c.api.doc.Title, c.project()).withReason("accessNotConfigured")
	err.details = errorInfo("SERVICE_DISABLED", object{"service": c.api.service, "consumer": "projects/" + numberOfProject(c.project())})
	return err
}

func billingBehaviour() *behaviour {
	info := func(c *call) object {
		account := text(c.store.note("billing", c.project()))
		body := object{"name": c.path, "projectId": c.project()}
		if account != "" {
			body["billingAccountName"], body["billingEnabled"] = account, true
		}
		return body
	}
	return &behaviour{methods: map[string]handler{
		"projects.getBillingInfo": func(c *call) (any, error) { return info(c), nil },
		"projects.updateBillingInfo": func(c *call) (any, error) {
			account := text(c.body, "billingAccountName")
			if account != "" && !strings.HasPrefix(account, "billingAccounts/") {
				return nil, invalid("billingAccountName must have the form billingAccounts/ID.")
			}
			c.store.setNote("billing", c.project(), account)
			return info(c), nil
		},
	}}
}

package sandbox

import "slices"

const (
	sharedVPCHost = "HOST"
	notAHost      = "UNSPECIFIED_XPN_PROJECT_STATUS"
	// hostNote has the host of a service project, and guestsNote the service projects of a host.
	hostNote, guestsNote = "xpnHost", "xpnResources"
)

func sharedVPCMethods() map[string]handler {
	return map[string]handler{
		"projects.enableXpnHost":      onProject(enableHost),
		"projects.disableXpnHost":     onProject(disableHost),
		"projects.enableXpnResource":  onProject(onHost(attachServiceProject)),
		"projects.disableXpnResource": onProject(onHost(detachServiceProject)),
		"projects.getXpnResources":    onProject(onHost(listServiceProjects)),
		"projects.getXpnHost":         onProject(getHost),
	}
}

func onProject(handle handler) handler {
	return func(c *call) (any, error) { return handle(c.at("projects/" + c.project())) }
}

// onHost takes a project that the sandbox never saw in either role to have been a host beforehand: templates attach
// their projects to hosts that others made.
func onHost(handle handler) handler {
	return func(c *call) (any, error) {
		if c.lookup(c.path).Body["xpnProjectStatus"] == notAHost || c.hostOf(c.project()) != "" {
			return nil, invalidUsage("'%s' is not a shared VPC host project.", c.path)
		}
		return handle(c)
	}
}

func invalidUsage(format string, args ...any) error {
	return invalid("Invalid resource usage: '"+format+"'.", args...).withReason("invalidResourceUsage")
}

func (c *call) hostOf(project string) string { return text(c.store.note(hostNote, project)) }

func (c *call) serviceProjects() []any { return list(c.store.note(guestsNote, c.project())) }

func (c *call) setHostStatus(status string) (any, error) {
	project := c.lookup(c.path)
	c.save(project, with(project.Body, object{"xpnProjectStatus": status}))
	return c.conclude(effect{}, project.Body)
}

func enableHost(c *call) (any, error) {
	if c.hostOf(c.project()) != "" {
		return nil, invalidUsage("'%s' is a service project, and cannot be a host too.", c.path)
	}
	return c.setHostStatus(sharedVPCHost)
}

func disableHost(c *call) (any, error) {
	if len(c.serviceProjects()) > 0 {
		return nil, invalidUsage("'%s' still has service projects.", c.path)
	}
	return c.setHostStatus(notAHost)
}

// sentServiceProject returns the id of the project that the request gives by id or number.
func (c *call) sentServiceProject() string {
	return lastSegment(c.store.withProjectID("projects/" + text(c.body, "xpnResource", "id")))
}

func attachServiceProject(c *call) (any, error) {
	guest := c.sentServiceProject()
	switch host := c.hostOf(guest); {
	case guest == "":
		return nil, invalid("Required field 'xpnResource.id' not specified").withReason("required")
	case guest == c.project() || c.lookup("projects/" + guest).Body["xpnProjectStatus"] == sharedVPCHost:
		return nil, invalidUsage("'projects/%s' is a host, and cannot be a service project too.", guest)
	case host == "":
		c.store.setNote(hostNote, guest, c.project())
		c.store.setNote(guestsNote, c.project(), append(slices.Clip(c.serviceProjects()), guest))
	case host != c.project():
		return nil, invalidUsage("'projects/%s' is attached to another host.", guest)
	}
	return c.setHostStatus(sharedVPCHost)
}

func detachServiceProject(c *call) (any, error) {
	guest := c.sentServiceProject()
	if c.hostOf(guest) != c.project() {
		return nil, invalidUsage("'projects/%s' is not attached to '%s'.", guest, c.path)
	}
	c.store.setNote(hostNote, guest, "")
	c.store.setNote(guestsNote, c.project(), slices.DeleteFunc(slices.Clone(c.serviceProjects()), func(other any) bool { return other == guest }))
	return c.setHostStatus(sharedVPCHost)
}

func listServiceProjects(c *call) (any, error) {
	var resources []any
	for _, guest := range c.serviceProjects() {
		resources = append(resources, object{"type": "PROJECT", "id": guest})
	}
	return with(object{"kind": "compute#projectsGetXpnResources"}, object{"resources": nilIfNone(resources)}), nil
}

func getHost(c *call) (any, error) {
	host := c.hostOf(c.project())
	if host == "" {
		return object{}, nil
	}
	return c.view(c.lookup("projects/" + host).Body), nil
}

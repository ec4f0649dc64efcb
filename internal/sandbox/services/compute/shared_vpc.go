package compute

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

const (
	sharedVPCHost = "HOST"
	notAHost      = "UNSPECIFIED_XPN_PROJECT_STATUS"
	// hostNote has the host of a service project, and guestsNote the service projects of a host.
	hostNote, guestsNote = "xpnHost", "xpnResources"
)

func sharedVPCMethods() map[string]api.Handler {
	return map[string]api.Handler{
		"projects.enableXpnHost":      onProject(enableHost),
		"projects.disableXpnHost":     onProject(disableHost),
		"projects.enableXpnResource":  onProject(onHost(attachServiceProject)),
		"projects.disableXpnResource": onProject(onHost(detachServiceProject)),
		"projects.getXpnResources":    onProject(onHost(listServiceProjects)),
		"projects.getXpnHost":         onProject(getHost),
	}
}

func onProject(handle api.Handler) api.Handler {
	return func(c *api.Call) (any, error) { return handle(c.At("projects/" + c.Project())) }
}

// onHost takes a project that the sandbox never saw in either role to have been a host beforehand: templates attach
// their projects to hosts that others made.
func onHost(handle api.Handler) api.Handler {
	return func(c *api.Call) (any, error) {
		if c.Lookup(c.Path).Body["xpnProjectStatus"] == notAHost || hostOf(c, c.Project()) != "" {
			return nil, invalidUsage("'%s' is not a shared VPC host project.", c.Path)
		}
		return handle(c)
	}
}

func invalidUsage(format string, args ...any) error {
	return apierr.Invalid("Invalid resource usage: '"+format+"'.", args...).WithReason("invalidResourceUsage")
}

func hostOf(c *api.Call, project string) string { return obj.Text(c.Store.Note(hostNote, project)) }

func serviceProjects(c *api.Call) []any { return obj.List(c.Store.Note(guestsNote, c.Project())) }

func setHostStatus(c *api.Call, status string) (any, error) {
	project := c.Lookup(c.Path)
	c.Save(project, obj.With(project.Body, obj.Map{"xpnProjectStatus": status}))
	return lro.Conclude(c, store.Effect{}, project.Body)
}

func enableHost(c *api.Call) (any, error) {
	if hostOf(c, c.Project()) != "" {
		return nil, invalidUsage("'%s' is a service project, and cannot be a host too.", c.Path)
	}
	return setHostStatus(c, sharedVPCHost)
}

func disableHost(c *api.Call) (any, error) {
	if len(serviceProjects(c)) > 0 {
		return nil, invalidUsage("'%s' still has service projects.", c.Path)
	}
	return setHostStatus(c, notAHost)
}

// sentServiceProject returns the id of the project that the request gives by id or number.
func sentServiceProject(c *api.Call) string {
	return respath.Last(c.Store.WithProjectID("projects/" + obj.Text(c.Body, "xpnResource", "id")))
}

func attachServiceProject(c *api.Call) (any, error) {
	guest := sentServiceProject(c)
	switch host := hostOf(c, guest); {
	case guest == "":
		return nil, apierr.Invalid("Required field 'xpnResource.id' not specified").WithReason("required")
	case guest == c.Project() || c.Lookup("projects/" + guest).Body["xpnProjectStatus"] == sharedVPCHost:
		return nil, invalidUsage("'projects/%s' is a host, and cannot be a service project too.", guest)
	case host == "":
		c.Store.SetNote(hostNote, guest, c.Project())
		c.Store.SetNote(guestsNote, c.Project(), append(slices.Clip(serviceProjects(c)), guest))
	case host != c.Project():
		return nil, invalidUsage("'projects/%s' is attached to another host.", guest)
	}
	return setHostStatus(c, sharedVPCHost)
}

func detachServiceProject(c *api.Call) (any, error) {
	guest := sentServiceProject(c)
	if hostOf(c, guest) != c.Project() {
		return nil, invalidUsage("'projects/%s' is not attached to '%s'.", guest, c.Path)
	}
	c.Store.SetNote(hostNote, guest, "")
	c.Store.SetNote(guestsNote, c.Project(), slices.DeleteFunc(slices.Clone(serviceProjects(c)), func(other any) bool { return other == guest }))
	return setHostStatus(c, sharedVPCHost)
}

func listServiceProjects(c *api.Call) (any, error) {
	var resources []any
	for _, guest := range serviceProjects(c) {
		resources = append(resources, obj.Map{"type": "PROJECT", "id": guest})
	}
	return obj.With(obj.Map{"kind": "compute#projectsGetXpnResources"}, obj.Map{"resources": obj.NilIfNone(resources)}), nil
}

func getHost(c *api.Call) (any, error) {
	host := hostOf(c, c.Project())
	if host == "" {
		return obj.Map{}, nil
	}
	return c.View(c.Lookup("projects/" + host).Body), nil
}

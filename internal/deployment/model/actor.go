package model

import "slices"

// Actor is who asks, and where their configs may act. It is stored with the operation.
type Actor struct {
	Name string `json:"name"`
	// Everywhere includes folders, organisations and new projects.
	Everywhere bool `json:"everywhere,omitempty"`
	// Projects may hold "*", for every project that exists.
	Projects []string `json:"projects,omitempty"`
	// Viewable are the other projects where the actor is at least a viewer. It may hold "*".
	Viewable []string `json:"viewable,omitempty"`
	// Foreign are the other projects that the access file names.
	Foreign []string `json:"foreign,omitempty"`
	// ActAs is the service account that makes the calls, if the request's project has one.
	ActAs string `json:"actAs,omitempty"`
	// Accounts are those that the project's deployments may choose in its place.
	Accounts []string `json:"-"`
	// Untrusted is set for a planner or a viewer, who may write nothing and learn no sensitive value.
	Untrusted bool `json:"untrusted,omitempty"`
	// Approvals is how many the request's project takes. An admin there is exempt.
	Approvals int `json:"approvals,omitempty"`
	// Guarded are the other projects that take approvals, and that the actor reaches as an editor.
	Guarded []string `json:"guarded,omitempty"`
}

// NeedsApproval reports whether the actor may change the request's project only through approved plans.
func (a Actor) NeedsApproval() bool { return a.Approvals > 0 && !a.Everywhere }

// RequireNoApproval refuses a write that no saved plan can make, if the actor needs one.
func (a Actor) RequireNoApproval(project, what string) error {
	if !a.NeedsApproval() {
		return nil
	}
	return RefuseWith(Forbidden, CodeApprovalRequired, "project %s is changed only by approved plans, and %s is none; "+
		"put the change in a config and save its plan, or ask an admin", project, what)
}

// AdmitWrite refuses a write that would get round another project's approvals.
func (a Actor) AdmitWrite(project, name string) error {
	if !slices.Contains(a.Guarded, project) {
		return nil
	}
	return RefuseWith(Forbidden, CodeApprovalRequired, "%s lies in project %s, which is changed only by plans that were approved there; "+
		"declare it in a deployment of that project", name, project)
}

// Reaches reports whether the actor may act in a project; "" stands for what is in none.
func (a Actor) Reaches(project string) bool {
	return a.Everywhere || project != "" && (slices.Contains(a.Projects, project) || slices.Contains(a.Projects, "*"))
}

// Sees reports whether the actor may know of a project's deployments.
func (a Actor) Sees(project string) bool {
	return a.Reaches(project) || slices.Contains(a.Viewable, project) || slices.Contains(a.Viewable, "*")
}

// Unlimited reports whether the actor may act anywhere.
func (a Actor) Unlimited() bool { return a.Everywhere }

// OffLimits returns the projects whose accounts and resources the actor may not use.
func (a Actor) OffLimits() []string { return a.Foreign }

// Account returns the service account that makes the calls, or "" for the gateway's own.
func (a Actor) Account() string { return a.ActAs }

// Admit refuses a call that lies beyond the actor's reach.
func (a Actor) Admit(project, name string) error {
	switch {
	case a.Reaches(project):
		return nil
	case project == "":
		return Refuse(Forbidden, "%s lies outside any existing project, which takes an admin; %s is not one", name, a.Name)
	default:
		return Refuse(Forbidden, "%s lies in project %s, where %s is not an editor", name, project, a.Name)
	}
}

// Target names a deployment and who is asking.
type Target struct {
	Project, Name string
	Actor         Actor
	Assume        Assumptions
}

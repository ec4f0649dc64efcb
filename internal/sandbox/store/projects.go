package store

import (
	"cmp"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// ProjectNumber returns a project's number and remembers it, so that it can name the project from now on.
func (s Section) ProjectNumber(id string) string {
	number := fake.ProjectNumber(id)
	if number != id && s.Note("project", number) == nil {
		s.SetNote("project", number, id)
	}
	return number
}

// ProjectID returns the id of a project whose number the store has given out, and any other name unchanged.
func (v View) ProjectID(idOrNumber string) string {
	if !ident.IsNumeric(idOrNumber) {
		return idOrNumber
	}
	return cmp.Or(obj.Text(v.Note("project", idOrNumber)), idOrNumber)
}

func respellProject(path string, spell func(string) string) string {
	project := respath.After(path, "projects")
	if project == "" {
		return path
	}
	if spelling := spell(project); spelling != project {
		return strings.Replace(path, "projects/"+project, "projects/"+spelling, 1)
	}
	return path
}

// WithProjectID respells a path with its project's id.
func (v View) WithProjectID(path string) string { return respellProject(path, v.ProjectID) }

// WithProjectNumber respells a path with its project's number.
func (s Section) WithProjectNumber(path string) string { return respellProject(path, s.ProjectNumber) }

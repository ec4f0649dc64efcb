package guard

import (
	"slices"
)

// Reach is where a caller may use Google's token.
type Reach interface {
	// Unlimited reports whether there is no need to ask Admit.
	Unlimited() bool
	// Admit is asked before every signed call. The name is the URL's path below the API's version. The project is an
	// id, and is empty for folders, organisations, new projects, billing accounts and the unknown.
	Admit(project, name string) error
	// AdmitWrite is asked too, before a signed call that writes.
	AdmitWrite(project, name string) error
	// OffLimits lists the projects whose accounts and resources a body may not use.
	OffLimits() []string
	// Account is the service account to make calls as. It is empty for the gateway's own.
	Account() string
}

// Everywhere is the reach of the gateway's own work.
type Everywhere struct{}

// Unlimited implements Reach.
func (Everywhere) Unlimited() bool { return true }

// Admit implements Reach.
func (Everywhere) Admit(string, string) error { return nil }

// AdmitWrite implements Reach.
func (Everywhere) AdmitWrite(string, string) error { return nil }

// OffLimits implements Reach.
func (Everywhere) OffLimits() []string { return nil }

// Account implements Reach.
func (Everywhere) Account() string { return "" }

// Limits are all that one caller is held to.
type Limits struct {
	Reach Reach
	// ReadsOnly forbids any write through a project's own provider, signed or not. Whoever registered one chose the
	// methods behind its reads.
	ReadsOnly bool
	// permitted are the values that a body may hold although they are another project's.
	permitted []permit
}

// permit is a value that a project has offered to others.
type permit struct{ project, text string }

// Permitting returns limits under which bodies may hold these values, where they name that project.
func (l Limits) Permitting(project string, values ...string) Limits {
	l.permitted = slices.Clone(l.permitted)
	for _, text := range values {
		l.permitted = append(l.permitted, permit{project, text})
	}
	return l
}

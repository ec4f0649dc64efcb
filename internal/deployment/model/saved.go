package model

import (
	"cmp"
	"net/url"
	"time"

	"github.com/dm-gateway/gateway/internal/template"
)

// Note is what the author of a change says about it. Nothing checks that it is true.
type Note struct {
	Message string `json:"message,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// Link is the address of the CI run that asked for it.
	Link string `json:"link,omitempty"`
}

const (
	maxMessage = 4096
	maxCommit  = 128
	maxLink    = 2048
)

// Validate holds a note to its limits.
func (n Note) Validate() error {
	if len(n.Message) > maxMessage || len(n.Commit) > maxCommit || len(n.Link) > maxLink {
		return Invalidf("a message takes at most %d bytes, a commit %d and a link %d", maxMessage, maxCommit, maxLink)
	}
	if link, err := url.Parse(n.Link); n.Link != "" && (err != nil || link.Scheme != "https" && link.Scheme != "http") {
		return Invalidf("link %q is not an http or https URL", n.Link)
	}
	return nil
}

// Or fills in what the note leaves out from another.
func (n Note) Or(other Note) Note {
	return Note{Message: cmp.Or(n.Message, other.Message), Commit: cmp.Or(n.Commit, other.Commit), Link: cmp.Or(n.Link, other.Link)}
}

// Provenance says who wanted a change, why, and who approved it.
type Provenance struct {
	Author string `json:"author,omitempty"`
	Note
	// Plan is the id of the saved plan that is made or applied, if one is.
	Plan      string     `json:"plan,omitempty"`
	Approvals []Approval `json:"approvals,omitempty"`
	// Exempt is set if an admin made the change without the approvals that the project takes.
	Exempt bool `json:"exempt,omitempty"`
}

// Approval is one editor's consent to a saved plan.
type Approval struct {
	By   string    `json:"by"`
	Time time.Time `json:"time"`
}

// PlanKind says what a saved plan is for.
type PlanKind string

// The kinds of saved plan. An update may create its deployment.
const (
	PlanUpdate   PlanKind = "UPDATE"
	PlanRollback PlanKind = "ROLLBACK"
	PlanDestroy  PlanKind = "DESTROY"
)

// PlanState says whether a saved plan can be applied, as far as the gateway can tell without a call to Google.
type PlanState string

// The states of a saved plan.
const (
	PlanReady         PlanState = "READY"
	PlanNeedsApproval PlanState = "NEEDS_APPROVAL"
	PlanRefused       PlanState = "REFUSED"
	// PlanUsed is for a plan that an operation was started for, however that ended.
	PlanUsed      PlanState = "USED"
	PlanOutOfDate PlanState = "OUT_OF_DATE"
	PlanExpired   PlanState = "EXPIRED"
)

// SavedPlan is a plan that can be approved, and applied once.
type SavedPlan struct {
	ID         string    `json:"id"`
	Project    string    `json:"project"`
	Deployment string    `json:"deployment"`
	Kind       PlanKind  `json:"kind"`
	State      PlanState `json:"state"`
	Author     string    `json:"author"`
	Note
	Created time.Time `json:"created"`
	// Expires is zero for a pending preview.
	Expires   time.Time  `json:"expires,omitzero"`
	Approvals []Approval `json:"approvals,omitempty"`
	// ApprovalsNeeded is how many the project takes in all.
	ApprovalsNeeded int `json:"approvalsNeeded,omitempty"`
	// Operation is the one that was started for it.
	Operation string `json:"operation,omitempty"`
	// Manifest is the deployment's own that it applies, or goes back to.
	Manifest    string   `json:"manifest,omitempty"`
	Policy      Policy   `json:"policy"`
	Description *string  `json:"description,omitempty"`
	Labels      *[]Label `json:"labels,omitempty"`
	// Source is given to editors who ask for one plan.
	Source *template.Source `json:"source,omitempty"`
	// Caller is given to whoever asks for one plan, or approves it.
	Caller Reviewer `json:"caller,omitzero"`
	Plan
}

// Reviewer is what a caller is to a saved plan, and what they can do with it now.
type Reviewer struct {
	Part       ReviewPart `json:"part"`
	MayApprove bool       `json:"mayApprove"`
	MayApply   bool       `json:"mayApply"`
}

// ReviewPart is a caller's part in the review of a plan.
type ReviewPart string

// The parts. All but PartReader are editors.
const (
	PartReader ReviewPart = "READER"
	// PartUnnamed is for a token that does not say who has it.
	PartUnnamed ReviewPart = "UNNAMED"
	PartAuthor  ReviewPart = "AUTHOR"
	// PartApprover is for someone who has approved the plan, and PartEditor for someone who has yet to.
	PartApprover ReviewPart = "APPROVER"
	PartEditor   ReviewPart = "EDITOR"
)

// PlanRequest asks for a plan to be saved.
type PlanRequest struct {
	Request
	// Destroy plans the deployment's deletion.
	Destroy bool `json:"destroy,omitempty"`
	// ExpiresIn is a duration such as 48h.
	ExpiresIn string `json:"expiresIn,omitempty"`
}

const (
	defaultPlanLife = 7 * 24 * time.Hour
	maxPlanLife     = 30 * 24 * time.Hour
)

// Life returns how long the plan may be applied for.
func (r PlanRequest) Life() (time.Duration, error) {
	if r.ExpiresIn == "" {
		return defaultPlanLife, nil
	}
	life, err := time.ParseDuration(r.ExpiresIn)
	if err != nil || life <= 0 || life > maxPlanLife {
		return 0, Invalidf("a plan expires after a duration such as 48h, of at most %.0fh, not %q", maxPlanLife.Hours(), r.ExpiresIn)
	}
	return life, nil
}

// Validate refuses what is wrong whatever the deployment is like.
func (r PlanRequest) Validate() error {
	switch {
	case r.Plan != "" || r.Preview || r.MetadataOnly:
		return Invalidf("a plan that is to be saved takes no plan, preview or metadataOnly")
	case r.Destroy && (r.Source != nil || r.Manifest != "" || r.Description != nil || r.Labels != nil || r.Account != nil):
		return Invalidf("a plan to destroy a deployment takes no source, manifest, description, labels or account")
	}
	return r.Request.Validate()
}

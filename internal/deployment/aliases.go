package deployment

import "github.com/dm-gateway/gateway/internal/deployment/model"

// The model's names, as this package uses them.
type (
	Fault         = model.Fault
	FailedCall    = model.FailedCall
	Faults        = model.Faults
	Deployment    = model.Deployment
	Label         = model.Label
	Preview       = model.Preview
	Manifest      = model.Manifest
	Output        = model.Output
	Resource      = model.Resource
	RequestError  = model.RequestError
	ErrorKind     = model.ErrorKind
	OperationType = model.OperationType
	Operation     = model.Operation
	StepState     = model.StepState
	Step          = model.Step
	Adoption      = model.Adoption
	ImportReport  = model.ImportReport
	Imported      = model.Imported
	Need          = model.Need
	Actor         = model.Actor
	Target        = model.Target
	TypeProvider  = model.TypeProvider
	RegisterMode  = model.RegisterMode
	CreatePolicy  = model.CreatePolicy
	DeletePolicy  = model.DeletePolicy
	Policy        = model.Policy
	Request       = model.Request
	Plan          = model.Plan
	Action        = model.Action
	Change        = model.Change
	Reason        = model.Reason
	Field         = model.Field
	Warning       = model.Warning
)

const (
	CodeResourceError     = model.CodeResourceError
	CodeExpansion         = model.CodeExpansion
	CodeExpansionCPU      = model.CodeExpansionCPU
	CodeExpansionMemory   = model.CodeExpansionMemory
	CodeExpansionWallTime = model.CodeExpansionWallTime
	CodeConditionNotMet   = model.CodeConditionNotMet
	CodeCycle             = model.CodeCycle
	CodeReferenceNotFound = model.CodeReferenceNotFound
	CodeNoUpdateMethod    = model.CodeNoUpdateMethod
	CodeNoAccessControl   = model.CodeNoAccessControl
	CodeInternal          = model.CodeInternal
	CodeStopped           = model.CodeStopped
	CodeOwnedElsewhere    = model.CodeOwnedElsewhere
	CodeDataLoss          = model.CodeDataLoss
	CodeStalePlan         = model.CodeStalePlan
	CodeOutcomeUnknown    = model.CodeOutcomeUnknown
	Invalid               = model.Invalid
	NotFound              = model.NotFound
	AlreadyExists         = model.AlreadyExists
	Busy                  = model.Busy
	StaleFingerprint      = model.StaleFingerprint
	Forbidden             = model.Forbidden
	OpInsert              = model.OpInsert
	OpUpdate              = model.OpUpdate
	OpPreview             = model.OpPreview
	OpDelete              = model.OpDelete
	OpCancelPreview       = model.OpCancelPreview
	OpImport              = model.OpImport
	InPreview             = model.InPreview
	Pending               = model.Pending
	InProgress            = model.InProgress
	Completed             = model.Completed
	Failed                = model.Failed
	Aborted               = model.Aborted
	WarnLeftOut           = model.WarnLeftOut
	WarnImported          = model.WarnImported
	Insert                = model.Insert
	Overwrite             = model.Overwrite
	Merge                 = model.Merge
	CreateOrAcquire       = model.CreateOrAcquire
	AcquireOnly           = model.AcquireOnly
	CreateOnly            = model.CreateOnly
	DeleteResources       = model.DeleteResources
	AbandonResources      = model.AbandonResources
	Create                = model.Create
	Acquire               = model.Acquire
	Update                = model.Update
	Replace               = model.Replace
	Move                  = model.Move
	Run                   = model.Run
	Delete                = model.Delete
	Abandon               = model.Abandon
	ByTemplate            = model.ByTemplate
	ByDrift               = model.ByDrift
	ByDependency          = model.ByDependency
)

var (
	refuse         = model.Refuse
	invalid        = model.Invalidf
	validateName   = model.ValidateName
	validateLabels = model.ValidateLabels
)

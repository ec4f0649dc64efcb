package dmapi

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/server/rest"
)

type operationView struct {
	Kind          string `json:"kind"`
	ID            int64  `json:"id,string"`
	Name          string `json:"name"`
	OperationType string `json:"operationType"`
	Status        string `json:"status"`
	Progress      int    `json:"progress"`
	TargetID      int64  `json:"targetId,string,omitempty"`
	TargetLink    string `json:"targetLink"`
	User          string `json:"user"`
	InsertTime    string `json:"insertTime"`
	StartTime     string `json:"startTime,omitempty"`
	EndTime       string `json:"endTime,omitempty"`
	SelfLink      string `json:"selfLink"`
	// Error must be absent on success: gcloud takes an empty one for a failure.
	Error               *errorsView   `json:"error,omitempty"`
	HTTPErrorStatusCode int           `json:"httpErrorStatusCode,omitempty"`
	HTTPErrorMessage    string        `json:"httpErrorMessage,omitempty"`
	Warnings            []warningView `json:"warnings,omitempty"`
}

type errorsView struct {
	Errors []errorView `json:"errors"`
}

type errorView struct {
	Code     string `json:"code"`
	Location string `json:"location"`
	Message  string `json:"message"`
}

type warningView struct {
	Code    string        `json:"code"`
	Message string        `json:"message"`
	Data    []model.Label `json:"data"`
}

func (a api) viewOperation(c *rest.Call, op *model.Operation) *operationView {
	if op == nil {
		return nil
	}
	target := op.Deployment
	if !strings.Contains(target, "/") { // a type provider's comes with its collection
		target = "deployments/" + target
	}
	view := &operationView{
		Kind: "deploymentmanager#operation", ID: op.ID, Name: op.Name, OperationType: string(op.Type), Status: op.Status,
		TargetID: op.DeploymentID, TargetLink: a.link(c, target), User: op.User,
		InsertTime: stamp(op.Created), StartTime: stamp(op.Started), EndTime: stamp(op.Ended),
		SelfLink: a.link(c, "operations/"+op.Name),
		Error:    viewFaults(op.Deployment, op.Manifest, op.Errors), Warnings: viewWarnings(op.Warnings),
	}
	if op.Done() {
		view.Progress = 100
	}
	if view.Error != nil {
		view.HTTPErrorStatusCode, view.HTTPErrorMessage = http.StatusBadRequest, "BAD REQUEST"
	}
	return view
}

const stopSuffix = "-stop"

// stopOf is the operation that a stop returns. It is not stored: it succeeds when the one that it stops ends.
func stopOf(stopped *model.Operation, err error) (*model.Operation, error) {
	if err != nil {
		return nil, err
	}
	stop := *stopped
	stop.Name, stop.Type, stop.Errors, stop.Warnings = stopped.Name+stopSuffix, "stop", nil, nil
	return &stop, nil
}

func (a api) getOperation(c *rest.Call) (any, error) {
	name, isStop := strings.CutSuffix(c.Param("operation"), stopSuffix)
	op, err := a.service.Operation(c.Ctx, c.Project, name)
	if isStop {
		op, err = stopOf(op, err)
	}
	if err != nil {
		return nil, err
	}
	return a.viewOperation(c, op), nil
}

func (a api) listOperations(c *rest.Call) (any, error) {
	return listing[*model.Operation, *operationView]{
		collection: "operations", order: newestFirst,
		view: func(c *rest.Call, op *model.Operation) (*operationView, error) {
			return a.viewOperation(c, op), nil
		},
		fetch: func(page model.Page) ([]*model.Operation, string, error) {
			return a.service.Operations(c.Ctx, c.Project, "", page)
		},
	}.answer(c)
}

func viewFaults(deploymentName, manifest string, faults model.Faults) *errorsView {
	if len(faults) == 0 {
		return nil
	}
	view := &errorsView{}
	for _, fault := range faults {
		entry := errorView{Code: fault.Code, Location: "/deployments/" + deploymentName, Message: fault.Error()}
		switch {
		case strings.HasPrefix(fault.Code, "MANIFEST_EXPANSION"):
			entry.Location += "/manifests/" + manifest
			entry.Message = "Manifest expansion encountered the following errors: " + entry.Message
		case fault.Code == model.CodeResourceError && fault.Call != nil:
			entry.Location += "/resources/" + fault.Resource
			entry.Message = resourceError(fault)
		case fault.Resource != "" && fault.Path != "":
			entry.Location += "/resources/" + fault.Resource + "->$." + fault.Path
		case fault.Resource != "":
			entry.Location += "/resources/" + fault.Resource
		}
		view.Errors = append(view.Errors, entry)
	}
	return view
}

// resourceError is the JSON text that scripts parse out of a RESOURCE_ERROR's message.
func resourceError(fault model.Fault) string {
	type answer struct {
		Code          int    `json:"code"`
		Message       string `json:"message"`
		Status        string `json:"status,omitempty"`
		StatusMessage string `json:"statusMessage"`
		RequestPath   string `json:"requestPath,omitempty"`
		HTTPMethod    string `json:"httpMethod,omitempty"`
		Suggestion    string `json:"suggestion,omitempty"`
	}
	call := fault.Call
	text, _ := json.Marshal(struct { // text and numbers always encode
		ResourceType, ResourceErrorCode string
		ResourceErrorMessage            answer
	}{fault.Type, strconv.Itoa(call.Status), answer{
		call.Status, fault.Message, call.Code, http.StatusText(call.Status), call.URL, call.HTTPMethod, fault.Hint,
	}})
	return string(text)
}

// viewWarnings uses a code that every generated client's enum has, and gives the gateway's own in the data.
func viewWarnings(warnings []model.Warning) []warningView {
	var views []warningView
	for _, warning := range warnings {
		view := warningView{Code: "NOT_CRITICAL_ERROR", Message: warning.Message, Data: []model.Label{{Key: "code", Value: warning.Code}}}
		if warning.Resource != "" {
			view.Message = warning.Resource + ": " + warning.Message
			view.Data = append(view.Data, model.Label{Key: "resource", Value: warning.Resource})
		}
		views = append(views, view)
	}
	return views
}

package dmapi

import (
	"net/http"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/deployment/view"
	"github.com/dm-gateway/gateway/internal/server/rest"
	"github.com/dm-gateway/gateway/internal/value"
)

// This file has what the version alpha adds to v2beta.

const alphaVersion = "alpha"

func (a api) alphaEndpoints() []endpoint {
	return []endpoint{{http.MethodGet, "types/{type}", lacking("way to get a type by this name; use typeProviders/PROVIDER/types/TYPE"), nil}}
}

type credential struct {
	ServiceAccount    *serviceAccount `json:"serviceAccount,omitempty"`
	UseProjectDefault bool            `json:"useProjectDefault,omitempty"`
	BasicAuth         any             `json:"basicAuth,omitempty"`
}

type serviceAccount struct {
	Email string `json:"email"`
}

// readCredential returns the account that a request chooses: "" for the project's default, and nil to keep the present one.
func (a api) readCredential(given *credential) (*string, error) {
	switch {
	case given == nil:
		return nil, nil
	case a.version != alphaVersion:
		return nil, rest.Invalid("Only the API version alpha takes 'credential'.")
	case given.BasicAuth != nil || given.UseProjectDefault == (given.ServiceAccount != nil):
		return nil, rest.Invalid("A deployment's 'credential' has either serviceAccount or useProjectDefault.")
	case given.UseProjectDefault:
		return new(""), nil
	case given.ServiceAccount.Email == "":
		return nil, rest.Invalid("Required field 'credential.serviceAccount.email' not specified.")
	}
	return &given.ServiceAccount.Email, nil
}

func (a api) viewCredential(account string) *credential {
	if a.version != alphaVersion || account == "" {
		return nil
	}
	return &credential{ServiceAccount: &serviceAccount{account}}
}

type outputView struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// viewOutputs gives a value that is no text as JSON.
func (a api) viewOutputs(c *rest.Call, d *model.Deployment) (outputs []outputView, err error) {
	if a.version != alphaVersion || d.Manifest == "" {
		return nil, nil
	}
	editor, err := c.IsEditor()
	if err != nil {
		return nil, err
	}
	m, err := a.service.Manifest(c.Ctx, c.Project, d.Name, d.Manifest, view.Detail{Sensitive: editor})
	if err != nil {
		return nil, err
	}
	for _, output := range m.Outputs {
		text, isText := output.Value.(string)
		if !isText {
			text = string(value.Encode(output.Value))
		}
		outputs = append(outputs, outputView{output.Name, text})
	}
	return outputs, nil
}

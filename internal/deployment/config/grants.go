package config

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/template/reference"
	"github.com/dm-gateway/gateway/internal/value"
)

// checkGrants warns of grants that Deployment Manager took, and that give nobody the role.
func (n *Node) checkGrants() {
	accessControl := document.Path{}.Field("accessControl")
	policy, _ := n.AccessControl["gcpIamPolicy"].(map[string]any)
	for _, key := range []string{"role", "members"} {
		if policy[key] != nil {
			n.warnAt(accessControl.Field("gcpIamPolicy").Field(key), "grants nothing here; write bindings: [{role: …, members: […]}]")
		}
	}
	n.checkMembers(n.AccessControl, accessControl)
	n.checkMembers(n.Properties, document.Path{}.Field("properties"))
	slices.SortFunc(n.Warnings, func(a, b model.Warning) int { return strings.Compare(a.Message, b.Message) })
}

// checkMembers looks at each member that stands beside a role. It appends to path in place.
func (n *Node) checkMembers(written any, path document.Path) {
	switch written := written.(type) {
	case []any:
		for i, item := range written {
			n.checkMembers(item, append(path, document.Step{Kind: document.Item, Index: i}))
		}
	case map[string]any:
		for key, field := range written {
			if (key == "member" || key == "members") && written["role"] != nil {
				n.checkSpelling(field, path.Field(key))
			} else {
				n.checkMembers(field, append(path, document.Step{Key: key}))
			}
		}
	}
}

func (n *Node) checkSpelling(members any, path document.Path) {
	for _, at := range value.Paths(members, isMisspeltMember) {
		member, _ := value.At(members, at)
		n.warnAt(append(path, at...), "%q has a space or a quotation mark in it, so it is no account's name", member)
	}
}

func isMisspeltMember(leaf any) bool {
	// A reference may have either.
	literal, _ := reference.Substitute(leaf, func(reference.Reference) (any, bool, error) { return "", true, nil }, nil)
	text, _ := literal.(string)
	if strings.HasPrefix(text, "principal") {
		return false // a workload's subject or attribute may be any text
	}
	return strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Quotation_Mark) && r != '\'' // as in o'brien@
	})
}

func (n *Node) warnAt(path document.Path, format string, args ...any) {
	problem := document.ProblemAt(n.Locate(path), format, args...)[0]
	problem.Path = path.String()
	n.Warnings = append(n.Warnings, model.Warnf(model.WarnValidation, n.Name, "%s", problem))
}

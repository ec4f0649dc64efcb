package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/definition"
	"github.com/dm-gateway/gateway/internal/provider/tree"
)

func (c *compiler) report(path, format string, args ...any) {
	c.problems = append(c.problems, document.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

func (c *compiler) oneOf(path, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		c.report(path, "%q is not one of %s", value, strings.Join(allowed, ", "))
	}
}

func (c *compiler) checkPaths(where string, paths ...string) {
	for _, path := range paths {
		if _, err := document.ParsePath(strings.TrimPrefix(path, definition.TakeBack)); path != "" && err != nil {
			c.report(where, "%v", err)
		}
	}
}

var regionalHost = document.LazyPattern(`^[a-z0-9.-]*\{(location|region)\}[a-z0-9.-]+$`)

func (c *compiler) checkOverride(path string, o *definition.Override) {
	if o.Collection == "" {
		c.report(path+".collection", "is required")
	}
	c.checkShutdown(path+".shutdown", o.Shutdown)
	c.checkBatch(path+".batch", o.Batch)
	c.oneOf(path+".kind", definition.OrZero(o.Kind), "switch", "typeProvider")
	for _, verb := range slices.Sorted(maps.Keys(o.MethodMap)) {
		c.oneOf(path+".methodMap", verb, "create", "get", "list", "update", "delete", "undelete", "getIamPolicy", "setIamPolicy")
	}
	if host := definition.OrZero(o.RegionalHost); host != "" && !regionalHost().MatchString(host) {
		c.report(path+".regionalHost", "must be a host name that holds {location} or {region}")
	}
	c.checkPaths(path, slices.Concat(o.Immutable, o.OutputOnly, o.InputOnly, o.Unordered, o.FindBy, o.Restate,
		o.Sensitive, o.Protection, o.Bookkeeping,
		o.Referable, o.Ephemeral, slices.Sorted(maps.Keys(o.ServerDefaults)),
		slices.Sorted(maps.Keys(o.ListKeys)), slices.Sorted(maps.Keys(o.IdentityFields)),
		slices.Sorted(maps.Keys(o.DropOnChange)), slices.Sorted(maps.Values(o.DropOnChange)))...)
}

func (c *compiler) checkStep(where string, step definition.Step) {
	c.checkPaths(where+".fields", step.Fields...)
	says := step.Routes() || step.AfterCreate || cmp.Or(step.Refuse, step.Replace, step.Warn, step.Send) != ""
	switch {
	case len(step.Fields) == 0 || slices.Contains(step.Fields, "") || slices.Contains(step.Fields, definition.TakeBack):
		c.report(where+".fields", "is required, as a list of paths")
	case !says && len(definition.InForce(step.Fields)) > 0:
		c.report(where, "needs one of method, calls, alone, together, afterCreate, send, refuse, replace or warn")
	case step.Calls != "" && (step.Method != "" || step.Alone):
		c.report(where+".calls", "cannot go with method or alone")
	case step.Alone && step.Together:
		c.report(where+".alone", "cannot go with together")
	}
}

func (c *compiler) checkBatch(path string, b *definition.Batch) {
	switch {
	case b == nil || b.Method == "":
	case b.Additions == "" || b.Deletions == "" || b.Additions == b.Deletions:
		c.report(path, "needs additions and deletions, which name two lists of the method's request")
	case b.MaxItems < 0 || b.MaxBytes < 0:
		c.report(path, "has a limit below zero")
	}
}

func (c *compiler) checkShutdown(path string, s *definition.Shutdown) {
	if s == nil || *s == (definition.Shutdown{}) {
		return
	}
	if _, err := time.Parse(time.DateOnly, s.Date); err != nil {
		c.report(path+".date", "%q is not a date such as 2027-03-31", s.Date)
	}
}

// CheckDefinition checks a provider that a config declares. Its expressions wait until their references are known.
func CheckDefinition(properties map[string]any) document.Problems {
	def, err := definition.Parse(properties)
	if err == nil && !tree.HoldsUnknown([]any{def.Options, def.CollectionOverrides}) {
		err = CallersLayer(def).Check()
	}
	if problems, ok := errors.AsType[document.Problems](err); ok || err == nil {
		return problems
	}
	return document.Problems{{Message: err.Error()}}
}

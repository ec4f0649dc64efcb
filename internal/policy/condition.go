package policy

import (
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider"
	"github.com/dm-gateway/gateway/internal/provider/schema"
)

// maxCost bounds one evaluation, in CEL's units of about one step each.
const maxCost = 100_000

// condition is a rule's compiled expression.
type condition struct {
	program     cel.Program
	readsAction bool
	// field is the part of the resource within which all its reads lie.
	field document.Path
}

type outcome int

const (
	broken outcome = iota
	holds
	undecided
)

func (c *condition) evaluate(variables map[string]any) (outcome, error) {
	result, _, err := c.program.Eval(variables)
	switch {
	case err != nil:
		return broken, err
	case types.IsUnknown(result):
		return undecided, nil
	case result == types.True:
		return holds, nil
	}
	return broken, nil
}

// compiler checks expressions against the types that their rules match.
type compiler struct {
	base    *cel.Env
	schemas *schemas
	byType  map[*provider.Type]*cel.Env
}

func newCompiler() (*compiler, error) {
	options := []cel.EnvOption{cel.OptionalTypes(), ext.Strings(), cel.CrossTypeNumericComparisons(true), cel.ASTValidators(cel.ValidateRegexLiterals())}
	for name := range textVariables(&Write{}) {
		options = append(options, cel.Variable(name, cel.StringType))
	}
	base, err := cel.NewEnv(options...)
	if err != nil {
		return nil, err
	}
	known := &schemas{Provider: base.CELTypeProvider(), objects: map[string]*schema.Field{}}
	return &compiler{base: base, schemas: known, byType: map[*provider.Type]*cel.Env{}}, nil
}

// envFor declares the variables of a rule on a type or, given nil, on grants.
func (c *compiler) envFor(t *provider.Type) (*cel.Env, error) {
	if env := c.byType[t]; env != nil {
		return env, nil
	}
	options := []cel.EnvOption{cel.CustomTypeProvider(c.schemas)}
	body := cel.DynType
	if t == nil {
		options = append(options, cel.Variable(grantVariable, cel.ObjectType(grantType)))
	} else {
		body = c.schemas.typeOf(t.Name(), t.Field())
	}
	env, err := c.base.Extend(append(options, cel.Variable(resourceVariable, body), cel.Variable(oldVariable, body))...)
	c.byType[t] = env
	return env, err
}

func (c *compiler) compile(expression string, t *provider.Type) (*condition, error) {
	env, err := c.envFor(t)
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		var mistakes []string
		for _, issue := range issues.Errors() {
			mistakes = append(mistakes, fmt.Sprintf("%s (at %d:%d of the expression)", issue.Message, issue.Location.Line(), issue.Location.Column()+1))
		}
		return nil, errors.New(strings.Join(mistakes, "; "))
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it must give true or false, not %s", result)
	}
	root := ast.NavigateAST(checked.NativeRep())
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize)}
	// Counting makes evaluation several times slower, and without a loop each step runs at most once.
	if len(ast.MatchDescendants(root, ast.KindMatcher(ast.ComprehensionKind))) > 0 {
		options = append(options, cel.CostLimit(maxCost))
	}
	program, err := env.Program(checked, options...)
	if err != nil {
		return nil, err
	}
	return &condition{program: program, readsAction: len(usesOf(root, actionVariable)) > 0, field: commonField(root)}, nil
}

func usesOf(root ast.NavigableExpr, variable string) []ast.NavigableExpr {
	return ast.MatchDescendants(root, func(e ast.NavigableExpr) bool { return e.Kind() == ast.IdentKind && e.AsIdent() == variable })
}

func commonField(root ast.NavigableExpr) (common document.Path) {
	for i, use := range usesOf(root, resourceVariable) {
		path := selectedFrom(use)
		if i == 0 {
			common = path
		}
		shared := 0
		for shared < min(len(common), len(path)) && common[shared] == path[shared] {
			shared++
		}
		common = common[:shared]
	}
	return common
}

// selectedFrom follows a.b and a.?b upwards from a variable.
func selectedFrom(use ast.NavigableExpr) (path document.Path) {
	for parent, ok := use.Parent(); ok; parent, ok = parent.Parent() {
		switch {
		case parent.Kind() == ast.SelectKind:
			path = path.Field(parent.AsSelect().FieldName())
		case parent.Kind() == ast.CallKind && parent.AsCall().FunctionName() == operators.OptSelect:
			path = path.Field(fmt.Sprint(parent.AsCall().Args()[1].AsLiteral()))
		default:
			return path
		}
	}
	return path
}

// Package expression evaluates CEL expressions about an object.
package expression

import (
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"
)

// costLimit is the API server's limit for one expression.
const costLimit = 1_000_000

// Conditions names the variable that a readiness rule adds to those of About.
const Conditions = "conditions"

var (
	topLevel = []string{"apiVersion", "kind", "metadata", "spec", "status", "data"}
	whole    = []string{"object", "self"}
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{ext.Strings(), ext.Lists(), ext.Sets(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true)}
	for _, names := range [][]string{topLevel, whole, {"request", "oldObject", Conditions}} {
		for _, name := range names {
			options = append(options, cel.Variable(name, cel.DynType))
		}
	}
	return cel.NewEnv(options...)
})

// Variables are what an expression can read.
type Variables map[string]any

// About offers an unstructured object, whole and by its top-level fields.
func About(object map[string]any) Variables {
	variables := Variables{}
	for _, name := range whole {
		variables[name] = object
	}
	for _, name := range topLevel {
		variables[name] = object[name]
		if object[name] == nil {
			variables[name] = map[string]any{} // so that has(status.x) is false, and no error
		}
	}
	return variables
}

// A Test is a compiled expression.
type Test struct {
	source  string
	program cel.Program
}

// Compile parses and checks an expression that gives true or false.
func Compile(source string) (*Test, error) {
	program, err := compile(source, cel.BoolType, "true or false")
	if err != nil {
		return nil, err
	}
	return &Test{strings.Join(strings.Fields(source), " "), program}, nil
}

func compile(source string, want *cel.Type, wanted string) (cel.Program, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("CEL does not compile, at column %d: %s", first.Location.Column()+1, first.Message)
	}
	if result := ast.OutputType(); result != want && result != cel.DynType {
		return nil, fmt.Errorf("CEL must give %s, and this gives a %s", wanted, result)
	}
	return env.Program(ast, cel.CostLimit(costLimit))
}

// Holds evaluates the expression.
func (t *Test) Holds(variables Variables) (bool, error) {
	value, _, err := t.program.Eval(map[string]any(variables))
	if err != nil {
		return false, err
	}
	holds, ok := value.Value().(bool)
	if !ok {
		return false, fmt.Errorf("it gives a %s, not true or false", value.Type().TypeName())
	}
	return holds, nil
}

// String gives the expression on one line.
func (t *Test) String() string { return t.source }

// A Text is a compiled expression that gives a string.
type Text struct{ program cel.Program }

// CompileText parses and checks an expression that gives a string.
func CompileText(source string) (*Text, error) {
	program, err := compile(source, cel.StringType, "a string")
	if err != nil {
		return nil, err
	}
	return &Text{program}, nil
}

// Value evaluates the expression.
func (t *Text) Value(variables Variables) (string, error) {
	value, _, err := t.program.Eval(map[string]any(variables))
	if err != nil {
		return "", err
	}
	return fmt.Sprint(value.Value()), nil
}

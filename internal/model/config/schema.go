package config

import (
	"cmp"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"kdag.dev/kdag/object"
)

// Schema is the JSON Schema of a Config. Editors and kdag check against the same text.
//
//go:embed config.schema.json
var Schema string

var compiled = sync.OnceValues(func() (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(Schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("config.schema.json", document); err != nil {
		return nil, err
	}
	return compiler.Compile("config.schema.json")
})

func validate(obj *object.Object) object.Faults {
	schema, err := compiled()
	if err == nil {
		err = schema.Validate(obj.Object)
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		faults := leaves(obj, invalid)
		slices.SortFunc(faults, func(a, b object.Fault) int {
			return cmp.Or(cmp.Compare(a.Source.Line, b.Source.Line), strings.Compare(a.Message, b.Message))
		})
		return faults
	}
	if err != nil {
		return object.Faults{faultAt(obj, nil, err.Error())}
	}
	return nil
}

func leaves(obj *object.Object, invalid *jsonschema.ValidationError) (faults object.Faults) {
	for _, cause := range invalid.Causes {
		faults = append(faults, leaves(obj, cause)...)
	}
	if faults != nil {
		return faults
	}
	switch problem := invalid.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		for _, name := range problem.Properties {
			faults = append(faults, faultAt(obj, append(slices.Clone(invalid.InstanceLocation), name), "unknown field"))
		}
		return faults
	case *kind.Pattern:
		return object.Faults{faultAt(obj, invalid.InstanceLocation, fmt.Sprintf("%q is not a duration, such as 90s or 15m", problem.Got))}
	}
	return object.Faults{faultAt(obj, invalid.InstanceLocation, invalid.ErrorKind.LocalizedString(message.NewPrinter(language.English)))}
}

func faultAt(obj *object.Object, path []string, problem string) object.Fault {
	return object.Fault{Source: obj.SourceOf(path...), Message: strings.Join(append([]string{"Config"}, path...), ".") + ": " + problem}
}

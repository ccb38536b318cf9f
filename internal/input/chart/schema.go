package chart

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

var (
	schemaProblem = regexp.MustCompile(`^\s*- at '([^']*)': (.*)$`)
	quotedValue   = regexp.MustCompile(`^'.*' (does not match pattern|is not valid)`)
)

// A SchemaError is a value that a chart's values.schema.json refuses.
type SchemaError struct {
	// Schema is the file.
	Schema string
	// Path leads to the value, from the top chart's values.
	Path    []string
	Problem string
}

func (e *SchemaError) Error() string {
	if len(e.Path) == 0 {
		return "the chart's schema refuses the values: " + e.Problem
	}
	return fmt.Sprintf("the chart's schema refuses %s: %s", strings.Join(e.Path, "."), e.Problem)
}

// checkSchemas gives a SchemaError for each refused value. prefix is the pointer to a subchart's values.
func (p *Prepared) checkSchemas(c *helmchart.Chart, values Values, prefix string) error {
	var errs []error
	if c.Schema != nil {
		file := p.Path(c.ChartFullPath() + "/values.schema.json")
		err := commonutil.ValidateAgainstSingleSchema(values, c.Schema)
		if _, refused := errors.AsType[commonutil.JSONSchemaValidationError](err); refused {
			errs = schemaErrors(file, prefix, err.Error())
		} else if err != nil {
			errs = append(errs, &Error{File: file, Message: "the schema cannot be read: " + err.Error()})
		}
	}
	for _, sub := range c.Dependencies() {
		if own, ok := values[sub.Name()].(Values); ok {
			errs = append(errs, p.checkSchemas(sub, own, prefix+"/"+sub.Name()))
		}
	}
	return errors.Join(errs...)
}

func schemaErrors(file, prefix, text string) (errs []error) {
	for line := range strings.Lines(text) {
		parts := schemaProblem.FindStringSubmatch(strings.TrimRight(line, "\n"))
		// A line that only heads the lines below it says nothing of its own.
		if parts == nil || strings.HasSuffix(parts[2], " failed") {
			continue
		}
		var path []string
		for part := range strings.FieldsFuncSeq(prefix+parts[1], func(c rune) bool { return c == '/' }) {
			path = append(path, strings.NewReplacer("~1", "/", "~0", "~").Replace(part))
		}
		errs = append(errs, &SchemaError{Schema: file, Path: path, Problem: quotedValue.ReplaceAllString(parts[2], "it $1")})
	}
	if errs == nil {
		return []error{&SchemaError{Schema: file, Problem: strings.Join(strings.Fields(text), " ")}}
	}
	return errs
}

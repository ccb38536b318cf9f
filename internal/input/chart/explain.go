package chart

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

var (
	location   = regexp.MustCompile(`([^\s():"]+/templates/[^():"\n]+):(\d+)(?::\d+)?`)
	ownMessage = regexp.MustCompile(`(?s)^(?:parse|execution) error (?:at|in) \([^)]*\): (.*)`)
	expression = regexp.MustCompile(`(?s)^.* at <(.*?)>:\s+(.*)$`)
	selfCall   = regexp.MustCompile(`nested reference name: ([^:\s]+)|exceeded maximum template depth`)
	// The text that tpl was given may hold a password.
	tplText = regexp.MustCompile(`(?s)(?:cannot parse template|error during tpl function execution for) "(?:[^"\\]|\\.)*":?`)

	wrappedText   = regexp.MustCompile(`\(` + textFunction + ` ([^()]*)\)`)
	schemaProblem = regexp.MustCompile(`^\s*- at '([^']*)': (.*)$`)
	quotedValue   = regexp.MustCompile(`^'.*' (does not match pattern|is not valid)`)
)

// explain turns Helm's account of a failed render into a fault at the innermost template. exceeded is the limit that stopped it, or nil.
func (p *Prepared) explain(err, exceeded error) *Error {
	text := wrappedText.ReplaceAllString(err.Error(), "$1")
	message := text
	if own := ownMessage.FindStringSubmatch(text); own != nil {
		message = own[1]
	} else if parts := expression.FindStringSubmatch(tplText.ReplaceAllString(text, "")); parts != nil {
		message = "at <" + parts[1] + ">: " + parts[2]
	}
	if name := selfCall.FindStringSubmatch(text); name != nil {
		message = strings.Join(strings.Fields("the template "+name[1]+" includes itself without end"), " ")
	} else if exceeded != nil {
		message = exceeded.Error()
	}
	fault := &Error{File: p.source.Shown, Message: strings.Join(strings.Fields(message), " ")}
	places := location.FindAllStringSubmatch(text, -1)
	if len(places) == 0 {
		return fault
	}
	first, last := places[0], places[len(places)-1]
	fault.File = p.Path(last[1])
	fault.Line, _ = strconv.Atoi(last[2]) // it is all digits
	if first[1] != last[1] {
		fault.Message += fmt.Sprintf(" (from %s:%s)", p.Path(first[1]), first[2])
	}
	return fault
}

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

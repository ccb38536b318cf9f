package chart

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// Refuse records an error, at its own place if it has one. A release with such a fault is never rendered.
func (r *Release) Refuse(source object.Source, err error) {
	r.Faults = append(r.Faults, r.faultsOf(source, err)...)
}

func (r *Release) faultsOf(source object.Source, err error) (faults []object.Fault) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			faults = append(faults, r.faultsOf(source, part)...)
		}
		return faults
	}
	message := err.Error()
	if refused, ok := errors.AsType[*SchemaError](err); ok {
		source = cmp.Or(r.sourceOfValue(refused.Path), object.Source{File: refused.Schema})
	} else if placed, ok := errors.AsType[*Error](err); ok {
		// A fault of the chart as a whole stays at the line that names the chart.
		if source.Line == 0 || filepath.Clean(placed.File) != filepath.Clean(fetch.ShownURL(r.reference.Chart)) {
			source, message = object.Source{File: placed.File, Line: placed.Line}, placed.Message
		}
	}
	message = redact.New(nil, r.Release.Hidden).Hide(message)
	if r.Release.Name != "" {
		message = "release " + r.Release.Name + ": " + message
	}
	return []object.Fault{{Source: source, Message: message}}
}

// sourceOfValue gives the place where the user wrote a value, if that was in a file.
func (r *Release) sourceOfValue(path []string) object.Source {
	for _, file := range slices.Backward(r.valuesFiles) {
		written, found := valueAt(file.values, path)
		if final, _ := valueAt(r.Release.Values, path); !found || fmt.Sprint(written) != fmt.Sprint(final) {
			continue
		}
		if text, err := document.Text(file.text); err == nil {
			for _, d := range document.Split(text) {
				file.source.Line = d.LineOf(path...)
			}
		}
		return file.source
	}
	return object.Source{}
}

// valueAt stops at a list, which is replaced whole.
func valueAt(values Values, path []string) (value any, found bool) {
	value = values
	for _, key := range path {
		fields, isMap := value.(map[string]any)
		if !isMap {
			break
		}
		value, found = fields[key]
		if !found {
			return nil, false
		}
	}
	return value, found
}

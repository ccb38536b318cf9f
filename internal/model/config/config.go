// Package config reads objects of kind Config, which order and handle
// manifests that the user cannot edit.
package config

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/readiness"
)

// DefaultTimeout bounds a run for which neither an option nor the input gives a timeout.
const DefaultTimeout = 10 * time.Minute

// A Config is all the Config objects of an input together.
type Config struct {
	Edges, DeleteEdges, Disable []Edge
	SortOrders                  [][]Selector
	Readiness                   []Readiness
	Keep, Provided              []Selector
	CreateOnly, Replace         []Selector
	IgnoreFields                []IgnoreFields
	Timeout                     time.Duration
	Timeouts                    []Timeout
}

// A Selector knows where it was written.
type Selector struct {
	selector.Selector
	At object.Source `json:"-"`
}

// An Edge makes Objects wait for After. In Disable, either may be empty.
type Edge struct {
	Objects Selector `json:"objects"`
	After   Selector `json:"after"`
	Until   string   `json:"until"`
	Rule    string   `json:"rule"`
}

// A Readiness replaces the verdict on some objects. A nil Rule means: do not wait.
type Readiness struct {
	Objects Selector
	Rule    *readiness.Rule
}

// A Timeout bounds the time of some objects.
type Timeout struct {
	Objects Selector        `json:"objects"`
	Timeout metav1.Duration `json:"timeout"`
}

// IgnoreFields leaves some fields of some objects to any other manager that owns them.
type IgnoreFields struct {
	Objects Selector `json:"objects"`
	Fields  []string `json:"fields"`
	// Paths are the Fields, parsed.
	Paths [][]string `json:"-"`
}

type document struct {
	CreateOnly   []Selector      `json:"createOnly"`
	Replace      []Selector      `json:"replace"`
	IgnoreFields []IgnoreFields  `json:"ignoreFields"`
	Edges        []Edge          `json:"edges"`
	DeleteEdges  []Edge          `json:"deleteEdges"`
	Disable      []Edge          `json:"disable"`
	SortOrder    []Selector      `json:"sortOrder"`
	Keep         []Selector      `json:"keep"`
	Provided     []Selector      `json:"provided"`
	Timeout      metav1.Duration `json:"timeout"`
	Timeouts     []Timeout       `json:"timeouts"`
	Readiness    []struct {
		selector.Selector
		readiness.Expressions
		APIVersion string `json:"apiVersion"`
	} `json:"readiness"`
}

// Add checks one Config object and merges it in.
func (c *Config) Add(obj *object.Object) object.Faults {
	if faults := validate(obj); faults != nil {
		return faults
	}
	var d document
	text, err := json.Marshal(obj.Object)
	if err == nil {
		err = json.Unmarshal(text, &d)
	}
	if err != nil {
		return object.Faults{faultAt(obj, nil, err.Error())}
	}
	place := func(s *Selector, list string, i int, path ...string) {
		s.At = obj.SourceOf(append([]string{list, strconv.Itoa(i)}, path...)...)
		if s.Source != "" && !filepath.IsAbs(s.Source) {
			s.Source = filepath.Join(filepath.Dir(obj.Source.File), s.Source)
		}
	}
	for list, edges := range map[string][]Edge{"edges": d.Edges, "deleteEdges": d.DeleteEdges, "disable": d.Disable} {
		for i := range edges {
			place(&edges[i].Objects, list, i, "objects")
			place(&edges[i].After, list, i, "after")
		}
	}
	lists := map[string][]Selector{"sortOrder": d.SortOrder, "keep": d.Keep, "provided": d.Provided, "createOnly": d.CreateOnly, "replace": d.Replace}
	for list, selectors := range lists {
		for i := range selectors {
			place(&selectors[i], list, i)
		}
	}
	for i := range d.Timeouts {
		place(&d.Timeouts[i].Objects, "timeouts", i, "objects")
	}
	var faults object.Faults
	for i, entry := range d.IgnoreFields {
		place(&entry.Objects, "ignoreFields", i, "objects")
		for j, written := range entry.Fields {
			path, err := annotations.ParseFieldPath(written)
			if err != nil {
				faults = append(faults, faultAt(obj, []string{"ignoreFields", strconv.Itoa(i), "fields", strconv.Itoa(j)}, err.Error()))
				continue
			}
			entry.Paths = append(entry.Paths, path)
		}
		c.IgnoreFields = append(c.IgnoreFields, entry)
	}
	for i, written := range d.Readiness {
		entry := Readiness{Objects: Selector{Selector: written.Selector}}
		entry.Objects.Group = schema.FromAPIVersionAndKind(written.APIVersion, written.Kind).Group
		place(&entry.Objects, "readiness", i)
		if written.Current != "applied" {
			if entry.Rule, err = readiness.Compile(written.Expressions); err != nil {
				faults = append(faults, faultAt(obj, []string{"readiness", strconv.Itoa(i), brokenField(written.Expressions)}, err.Error()))
			}
		}
		c.Readiness = append(c.Readiness, entry)
	}
	c.Edges = append(c.Edges, d.Edges...)
	c.DeleteEdges = append(c.DeleteEdges, d.DeleteEdges...)
	c.Disable = append(c.Disable, d.Disable...)
	c.SortOrders = append(c.SortOrders, d.SortOrder)
	c.Keep = append(c.Keep, d.Keep...)
	c.CreateOnly = append(c.CreateOnly, d.CreateOnly...)
	c.Replace = append(c.Replace, d.Replace...)
	c.Provided = append(c.Provided, d.Provided...)
	c.Timeouts = append(c.Timeouts, d.Timeouts...)
	c.Timeout = max(c.Timeout, d.Timeout.Duration)
	return faults
}

// brokenField names the first expression that does not compile, in Compile's order.
func brokenField(e readiness.Expressions) string {
	fields := [][2]string{{"applied", e.Applied}, {"stopped", e.Stopped}, {"inProgress", e.InProgress},
		{"failed", e.Failed}, {"stuck", e.Stuck}, {"current", e.Current}}
	for _, field := range fields {
		if _, err := readiness.Compile(readiness.Expressions{Current: field[1]}); err != nil && field[1] != "" {
			return field[0]
		}
	}
	if _, err := readiness.Compile(readiness.Expressions{Current: "true", Message: e.Message}); err != nil {
		return "message"
	}
	return "current"
}

// Selectors lists every selector that is meant to match some of the input.
func (c *Config) Selectors() []Selector {
	all := slices.Concat(c.Keep, c.CreateOnly, c.Replace)
	for _, ignored := range c.IgnoreFields {
		all = append(all, ignored.Objects)
	}
	for _, edges := range [][]Edge{c.Edges, c.DeleteEdges, c.Disable} {
		for _, e := range edges {
			all = append(all, e.Objects, e.After)
		}
	}
	for _, order := range c.SortOrders {
		all = append(all, order...)
	}
	for _, r := range c.Readiness {
		all = append(all, r.Objects)
	}
	for _, t := range c.Timeouts {
		all = append(all, t.Objects)
	}
	return all
}

// KeepSelectors lists the keep entries, without where they were written.
func (c *Config) KeepSelectors() []selector.Selector {
	var selectors []selector.Selector
	for _, s := range c.Keep {
		selectors = append(selectors, s.Selector)
	}
	return selectors
}

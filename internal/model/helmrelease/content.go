package helmrelease

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/object"
)

// A Content is one revision of a release, in Helm's own JSON form.
// It has no apply_method, so Helm 4 upgrades it client-side and meets no conflict over kdag's fields.
type Content struct {
	Name      string          `json:"name"`
	Namespace string          `json:"namespace"`
	Version   int             `json:"version"`
	Info      Info            `json:"info"`
	Chart     json.RawMessage `json:"chart"`
	// Config has the user's values.
	Config   map[string]any `json:"config,omitempty"`
	Manifest string         `json:"manifest,omitempty"`
	Hooks    []Hook         `json:"hooks,omitempty"`
}

// An Info says how a revision went. The times are texts, because Helm 3 writes an empty one for none.
type Info struct {
	FirstDeployed string `json:"first_deployed,omitempty"`
	LastDeployed  string `json:"last_deployed,omitempty"`
	Description   string `json:"description,omitempty"`
	Status        string `json:"status"`
	Notes         string `json:"notes,omitempty"`
}

// A Hook is one hook's object.
type Hook struct {
	Name           string   `json:"name"`
	Kind           string   `json:"kind"`
	Path           string   `json:"path"`
	Manifest       string   `json:"manifest"`
	Events         []string `json:"events,omitempty"`
	Weight         int      `json:"weight,omitempty"`
	DeletePolicies []string `json:"delete_policies,omitempty"`
}

// A Chart is the part of a chart that kdag reads from a Content, and writes into one. Helm needs no templates to upgrade or to roll back.
type Chart[Metadata any] struct {
	Metadata Metadata       `json:"metadata"`
	Values   map[string]any `json:"values,omitempty"`
}

// A ChartName is the part of a chart's metadata that every chart has.
type ChartName struct {
	APIVersion string `json:"apiVersion"`
	Name       string `json:"name"`
	Version    string `json:"version"`
	AppVersion string `json:"appVersion,omitempty"`
}

// Release returns the release that the revision was rendered as.
func (c *Content) Release() *object.Release {
	var chart Chart[ChartName]
	_ = json.Unmarshal(c.Chart, &chart) // a chart with no name is still worth showing
	data, _ := json.Marshal(chart)      // it came from JSON
	return &object.Release{Name: c.Name, Namespace: c.Namespace, Chart: chart.Metadata.Name, Version: chart.Metadata.Version,
		AppVersion: chart.Metadata.AppVersion,
		Revision:   c.Version, Values: c.Config, Templates: c.Templates(), Notes: c.Info.Notes, ChartData: data}
}

const separator = "\n---\n# Source: "

// documents yields each ordinary object's template and text.
func (c *Content) documents(yield func(template, text string) bool) {
	for _, part := range strings.Split("\n"+c.Manifest, separator)[1:] {
		if template, text, _ := strings.Cut(part, "\n"); !yield(template, text) {
			return
		}
	}
}

// Templates gives the text that each template rendered to, hooks included.
func (c *Content) Templates() map[string]string {
	templates := map[string]string{}
	for template, text := range c.documents {
		templates[template] += "\n---\n" + text
	}
	for _, hook := range c.Hooks {
		templates[hook.Path] += "\n---\n" + hook.Manifest
	}
	return templates
}

// Objects lists the ordinary objects, each with the namespace that its manifest names, if any.
func (c *Content) Objects() (ids []object.ID) {
	for text := range strings.SplitSeq("\n"+c.Manifest, "\n---") {
		var obj metav1.PartialObjectMetadata
		if yaml.Unmarshal([]byte(text), &obj) == nil && obj.Name != "" {
			ids = append(ids, object.ID{Group: obj.GroupVersionKind().Group, Kind: obj.Kind, Namespace: obj.Namespace, Name: obj.Name})
		}
	}
	return ids
}

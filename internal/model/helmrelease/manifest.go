package helmrelease

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/object"
)

// ContentOf returns Helm's form of a release with those objects. Its number and its Info, but for the notes, are left to the caller.
// An ordinary object for which keep is true is marked, so that helm uninstall leaves it.
func ContentOf(release *object.Release, objects []*object.Object, keep func(object.ID) bool) *Content {
	c := &Content{Name: release.Name, Namespace: release.Namespace, Chart: release.ChartData, Config: release.Values, Info: Info{Notes: release.Notes}}
	if c.Chart == nil {
		c.Chart, _ = json.Marshal(Chart[ChartName]{Metadata: ChartName{"v2", cmp.Or(release.Chart, release.Name), cmp.Or(release.Version, "1.0.0"),
			release.AppVersion}})
	}
	rendered := renderedDocuments(release)
	var manifest strings.Builder
	for _, o := range object.WithSameIDHooks(objects) {
		if o.FromCRDs || o.ID.GroupKind() == kinds.Config {
			continue
		}
		isHook := o.HasAnnotation(annotations.HelmHook)
		content := o.Object
		if !isHook && keep(o.ID) {
			content = payload.With(content, "keep", "metadata", "annotations", "helm.sh/resource-policy")
		}
		d := rendered.find(content)
		if d.template == "" {
			d.template = cmp.Or(release.Chart, release.Name) + "/templates/" + filepath.Base(o.Source.File)
		}
		if isHook {
			c.Hooks = append(c.Hooks, hookOf(o, d))
		} else {
			manifest.WriteString(separator[1:] + d.template + "\n" + d.text + "\n")
		}
	}
	c.Manifest = manifest.String()
	return c
}

func hookOf(o *object.Object, d document) Hook {
	h, marks := Hook{Name: o.ID.Name, Kind: o.ID.Kind, Path: d.template, Manifest: d.text}, o.GetAnnotations()
	for _, phase := range annotations.HelmPhases(o) {
		h.Events = append(h.Events, strings.TrimSuffix(phase, "-success"))
	}
	h.Weight, _ = strconv.Atoi(marks[annotations.HelmWeight]) // Helm takes any other text for 0
	h.DeletePolicies = strings.Fields(strings.ToLower(strings.ReplaceAll(marks[annotations.HelmPolicy], ",", " ")))
	return h
}

// A document is one object, as a template wrote it.
type document struct {
	template, text string
	content        map[string]any
}

// documents are a release's, by kind and name.
type documents map[[2]string][]document

func keyOf(content map[string]any) [2]string {
	return [2]string{field.String(content, "kind"), field.String(content, "metadata", "name")}
}

func renderedDocuments(release *object.Release) documents {
	all := documents{}
	for _, template := range slices.Sorted(maps.Keys(release.Templates)) {
		for text := range strings.SplitSeq("\n"+release.Templates[template], "\n---") {
			if d := (document{template: template, text: strings.TrimSpace(text)}); yaml.Unmarshal([]byte(d.text), &d.content) == nil && d.content != nil {
				all[keyOf(d.content)] = append(all[keyOf(d.content)], d)
			}
		}
	}
	return all
}

// find returns the document of an object. It has the template's own text if that gives the object, so that helm diff shows no change of layout.
func (all documents) find(content map[string]any) (found document) {
	namespace := field.String(content, "metadata", "namespace")
	canonical := func(of map[string]any) []byte {
		text, _ := json.Marshal(payload.Without(of, "metadata", "namespace")) // it came from YAML
		return text
	}
	for _, d := range all[keyOf(content)] {
		if written := field.String(d.content, "metadata", "namespace"); (written == "" || namespace == "" || written == namespace) &&
			bytes.Equal(canonical(d.content), canonical(content)) {
			return d
		}
		found.template = d.template
	}
	text, _ := yaml.Marshal(content) // it came from YAML
	found.text = strings.TrimSuffix(string(text), "\n")
	return found
}

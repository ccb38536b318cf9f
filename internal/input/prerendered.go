package input

import (
	"cmp"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// recogniseReleases finds the releases in the output of helm template, which does not name them.
func (c *checker) recogniseReleases(objects []*object.Object) {
	byChart, byFile := map[string][]*object.Object{}, map[string][]*object.Object{}
	for _, o := range objects {
		switch chart, _, _ := strings.Cut(o.Template, "/"); {
		case o.Release != nil || o.ID.GroupKind() == kinds.Config:
		case chart != "":
			byChart[chart] = append(byChart[chart], o)
		default:
			byFile[o.Source.File] = append(byFile[o.Source.File], o)
		}
	}
	names := map[*object.Object]string{}
	for chart, members := range byChart {
		nameByTemplates(chart, members, names)
	}
	for _, members := range byFile {
		nameByLabels(members, names)
	}
	releases := map[string]*object.Release{}
	for _, o := range objects {
		name := names[o]
		if name != "" && releases[name] == nil {
			chart, _, _ := strings.Cut(o.Template, "/")
			releases[name] = &object.Release{Name: name, Chart: chart, Source: object.Source{File: o.Source.File}}
			c.releases = append(c.releases, releases[name])
		}
		o.Release = cmp.Or(o.Release, releases[name])
	}
}

// nameByTemplates names the objects of one chart. Charts put all sorts in the
// instance label, so two names are two releases only if one template made both.
func nameByTemplates(chart string, members []*object.Object, names map[*object.Object]string) {
	counts, byTemplate, main := map[string]int{}, map[string][]string{}, ""
	for _, o := range members {
		if name := releaseLabel(o); name != "" {
			counts[name]++
			if !slices.Contains(byTemplate[o.Template], name) {
				byTemplate[o.Template] = append(byTemplate[o.Template], name)
			}
			if counts[name] > counts[main] {
				main = name
			}
		}
	}
	isRelease := map[string]bool{main: main != ""}
	for _, made := range byTemplate {
		if slices.Contains(made, main) {
			for _, name := range made {
				isRelease[name] = true
			}
		}
	}
	current := chart
	if i := slices.IndexFunc(members, func(o *object.Object) bool { return isRelease[releaseLabel(o)] }); i >= 0 {
		current = releaseLabel(members[i])
	}
	for _, o := range members {
		if name := releaseLabel(o); isRelease[name] {
			current = name
		}
		names[o] = current
	}
}

// nameByLabels names the objects of one file that has lost Helm's comments. Those
// with no label belong to the file's only release, if that has hooks to order them by.
func nameByLabels(members []*object.Object, names map[*object.Object]string) {
	only, several, hooks := "", false, false
	for _, o := range members {
		labels := field.Map(o.Object, "metadata", "labels")
		if labels["helm.sh/chart"] == nil && labels[annotations.ManagedByLabel] != "Helm" && labels["heritage"] != "Helm" {
			continue
		}
		if name := releaseLabel(o); name != "" {
			names[o], several, only = name, several || only != "" && only != name, name
			hooks = hooks || o.HasAnnotation(annotations.HelmHook)
		}
	}
	if hooks && !several {
		for _, o := range members {
			names[o] = only
		}
	}
}

// releaseLabel is empty for the name that helm template uses when it is given none.
func releaseLabel(o *object.Object) string {
	name := field.String(o.Object, "metadata", "labels", "app.kubernetes.io/instance")
	if name == "" && field.String(o.Object, "metadata", "labels", "heritage") == "Helm" {
		name = field.String(o.Object, "metadata", "labels", "release")
	}
	if strings.EqualFold(name, "release-name") {
		return ""
	}
	return name
}

package manifest

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
)

var sourceComment = regexp.MustCompile(`^# Source: (([^/\s]+)/(?:charts/\S+/)?(?:templates|crds)/\S+)`)

// noteTemplates gives each part the template that helm template's comment above it names.
func noteTemplates(text []byte, parts []part) {
	if !bytes.Contains(text, []byte("# Source: ")) {
		return
	}
	next, number, template := 0, 0, ""
	for line := range bytes.Lines(text) {
		if number++; next == len(parts) {
			return
		}
		if match := sourceComment.FindSubmatch(line); match != nil {
			template = string(match[1])
		}
		if number >= parts[next].source.Line {
			parts[next].template = template
			next++
			// Only a file of crds/ is printed whole, under one comment.
			if !strings.Contains(template, "/crds/") {
				template = ""
			}
		}
	}
}

// recogniseReleases finds the releases in the output of helm template, which does not name them.
func (l *loader) recogniseReleases(objects []*Object) {
	byChart, byFile := map[string][]*Object{}, map[string][]*Object{}
	for _, o := range objects {
		switch chart, _, _ := strings.Cut(o.template, "/"); {
		case o.Release != nil || o.ID.GroupKind() == kinds.Config:
		case chart != "":
			byChart[chart] = append(byChart[chart], o)
		default:
			byFile[o.Source.File] = append(byFile[o.Source.File], o)
		}
	}
	names := map[*Object]string{}
	for chart, members := range byChart {
		nameByTemplates(chart, members, names)
	}
	for _, members := range byFile {
		nameByLabels(members, names)
	}
	releases := map[string]*Release{}
	for _, o := range objects {
		name := names[o]
		if name != "" && releases[name] == nil {
			chart, _, _ := strings.Cut(o.template, "/")
			releases[name] = &Release{Name: name, Chart: chart, Source: Source{File: o.Source.File}}
			l.releases = append(l.releases, releases[name])
		}
		o.Release = cmp.Or(o.Release, releases[name])
	}
}

// nameByTemplates names the objects of one chart. Charts put all sorts in the
// instance label, so two names are two releases only if one template made both.
func nameByTemplates(chart string, members []*Object, names map[*Object]string) {
	counts, byTemplate, main := map[string]int{}, map[string][]string{}, ""
	for _, o := range members {
		if name := releaseLabel(o); name != "" {
			counts[name]++
			if !slices.Contains(byTemplate[o.template], name) {
				byTemplate[o.template] = append(byTemplate[o.template], name)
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
	if i := slices.IndexFunc(members, func(o *Object) bool { return isRelease[releaseLabel(o)] }); i >= 0 {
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
func nameByLabels(members []*Object, names map[*Object]string) {
	only, several, hooks := "", false, false
	for _, o := range members {
		labels := field.Map(o.Object, "metadata", "labels")
		if labels["helm.sh/chart"] == nil && labels["app.kubernetes.io/managed-by"] != "Helm" && labels["heritage"] != "Helm" {
			continue
		}
		if name := releaseLabel(o); name != "" {
			names[o], several, only = name, several || only != "" && only != name, name
			hooks = hooks || o.annotated(helmHook)
		}
	}
	if hooks && !several {
		for _, o := range members {
			names[o] = only
		}
	}
}

// releaseLabel is empty for the name that helm template uses when it is given none.
func releaseLabel(o *Object) string {
	name := o.text("metadata", "labels", "app.kubernetes.io/instance")
	if name == "" && o.text("metadata", "labels", "heritage") == "Helm" {
		name = o.text("metadata", "labels", "release")
	}
	if strings.EqualFold(name, "release-name") {
		return ""
	}
	return name
}

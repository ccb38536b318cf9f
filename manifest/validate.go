package manifest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest/internal/check"
)

// validate finds what the server is certain to refuse.
func (l *loader) validate(objects []*Object) {
	crds := definitions(objects)
	for _, o := range withSameIDHooks(objects) {
		kind := o.ID.GroupKind()
		if kind == kinds.Config || isTest(o) {
			continue // the planner reads the one, and nothing applies the other
		}
		var crd map[string]any
		if definition := crds[kind]; definition != nil {
			crd = definition.Object
		}
		problems := check.Identity(&o.Unstructured, kind, crd != nil)
		if !isPartial(o) {
			problems = append(problems, check.Content(&o.Unstructured, crd)...)
		}
		slices.SortFunc(problems, func(a, b check.Problem) int {
			return cmp.Or(slices.Compare(a.Path, b.Path), strings.Compare(a.Message, b.Message))
		})
		for _, problem := range problems {
			l.judge(o, problem)
		}
	}
}

func (l *loader) judge(o *Object, problem check.Problem) {
	if problem.Unknown && l.options.AllowUnknownFields {
		return
	}
	source, message := o.SourceOf(problem.Path...), strings.ToLower(o.ID.Kind)+"/"+o.ID.Name+": "+problem.String()
	// The server dropped these for kfctl, and would refuse them in a server-side apply. Its users cannot edit a release's archive.
	if problem.Unknown && o.Source.Application > 0 {
		l.warn(source, message+", which is left out")
		removeField(o.Object, problem.Path)
		return
	}
	l.refuse(source, message)
}

// refuseAll records the problems of a KfDef or a ConfigMapMerge, and tells whether there were any.
func (l *loader) refuseAll(o *Object, problems []check.Problem) bool {
	for _, problem := range problems {
		l.refuse(o.SourceOf(problem.Path...), o.GetKind()+": "+problem.String())
	}
	return len(problems) > 0
}

func removeField(value any, path []string) {
	switch value := value.(type) {
	case map[string]any:
		if len(path) == 1 {
			delete(value, path[0])
		} else if len(path) > 1 {
			removeField(value[path[0]], path[1:])
		}
	case []any:
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(value) {
			removeField(value[i], path[1:])
		}
	}
}

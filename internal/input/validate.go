package input

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/input/check"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// validate finds what the server is certain to refuse.
func (c *checker) validate(objects []*object.Object) {
	crds := map[schema.GroupKind]map[string]any{}
	for _, o := range objects {
		if o.ID.GroupKind() == kinds.CRD {
			crds[kinds.DefinedBy(o.Object)] = o.Object
		}
	}
	for _, o := range object.WithSameIDHooks(objects) {
		kind := o.ID.GroupKind()
		if kind == kinds.Config || annotations.IsHelmTest(o) {
			continue // the planner reads the one, and nothing applies the other
		}
		crd := crds[kind]
		problems := check.Identity(&o.Unstructured, kind, crd != nil)
		if !annotations.IsReference(o) {
			problems = append(problems, check.Content(&o.Unstructured, crd)...)
		}
		slices.SortFunc(problems, func(a, b check.Problem) int {
			return cmp.Or(slices.Compare(a.Path, b.Path), strings.Compare(a.Message, b.Message))
		})
		for _, problem := range problems {
			c.judge(o, problem)
		}
	}
}

func (c *checker) judge(o *object.Object, problem check.Problem) {
	if problem.Unknown && c.options.AllowUnknownFields {
		return
	}
	source, message := o.SourceOf(problem.Path...), strings.ToLower(o.ID.Kind)+"/"+o.ID.Name+": "+problem.String()
	// The server dropped these for kfctl, and would refuse them in a server-side apply. Its users cannot edit a release's archive.
	if problem.Unknown && o.Source.FromKfDef() {
		c.Warn(source, message+", which is left out")
		o.Object = field.Copy(o.Object) // the unit keeps the original for another render
		removeField(o.Object, problem.Path)
		return
	}
	c.Refuse(source, message)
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

package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// findMissing reports the kinds and namespaces that the cluster lacks and the run does not bring. That is an
// error, unless something in the input has the right to make them, which is what [planner.Check] knows.
func (r *Runner) findMissing(changes *change.ChangeSet) (findings []planner.Finding) {
	offline := sync.OnceValue(func() []planner.Finding {
		found, _ := planner.Check(changes.Input, "", planner.Options{Hooks: r.options.Hooks})
		return found
	})
	said := map[string]bool{}
	report := func(step planner.Step, codes []string, same func(object.ID) bool, message, remedy string) {
		i := slices.IndexFunc(offline(), func(f planner.Finding) bool { return slices.Contains(codes, f.Code) && same(f.Object) })
		if i >= 0 && !said[message] {
			said[message] = true
			findings = append(findings, planner.Finding{Severity: offline()[i].Severity, Code: offline()[i].Code, Object: step.ID,
				Source: step.Object.Source, Message: step.ID.Short() + ": " + message, Remedy: cmp.Or(remedy, offline()[i].Remedy)})
		}
	}
	var made []string
	for _, step := range changes.Plan.Steps {
		if step.Action == planner.ActionCreate {
			made = append(made, step.ID.Name)
		}
		if step.Action != planner.ActionApply || changes.Cluster.Objects[step.ID] != nil {
			continue
		}
		kind, namespace := step.Object.GroupVersionKind(), step.ID.Namespace
		switch _, err := r.api.Resolve(kind); {
		case !errors.Is(err, client.ErrUnknownKind):
		case kinds.BuiltIn(kind.GroupKind()) && !slices.ContainsFunc(changes.Input, func(o *object.Object) bool { return defines(o, kind) }):
			findings = append(findings, planner.Finding{Severity: planner.Error, Code: "unknown-kind", Object: step.ID, Source: step.Object.Source,
				Message: step.ID.Short() + ": " + err.Error(), Remedy: r.suggest(kind)})
		default:
			report(step, []string{"missing-crd", "removed-api"}, func(id object.ID) bool { return id.GroupKind() == kind.GroupKind() }, err.Error(), "")
		}
		if changes.Cluster.Missing[live.NamespaceID(namespace)] && !slices.Contains(made, namespace) {
			made = append(made, namespace)
			report(step, []string{"missing-namespace"}, func(id object.ID) bool { return id.Namespace == namespace },
				"namespace "+namespace+" does not exist, and is not in the input", "add it to the input, or use --create-namespace")
		}
	}
	return findings
}

func defines(crd *object.Object, kind schema.GroupVersionKind) bool {
	return crd.ID.GroupKind() == kinds.CRD && slices.ContainsFunc(client.Defined(crd.Object), func(r client.Resource) bool { return r.GroupVersionKind == kind })
}

func (r *Runner) suggest(kind schema.GroupVersionKind) string {
	near, err := r.api.ResolveNear(kind)
	found := err == nil
	if !found {
		near, found = r.api.Suggest(kind.GroupKind())
	}
	if !found {
		return "remove it, or use a kind that kubectl api-resources lists"
	}
	return fmt.Sprintf("write kind %s, apiVersion %s", near.Kind, near.GroupVersion())
}

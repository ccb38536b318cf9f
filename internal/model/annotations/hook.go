package annotations

import (
	"maps"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/object"
)

// A Phase is a point in a run at which hooks are applied.
type Phase string

// The phases, under Helm's names where it has them.
const (
	PreInstall   Phase = "pre-install"
	PreUpgrade   Phase = "pre-upgrade"
	Sync         Phase = "sync"
	PostInstall  Phase = "post-install"
	PostUpgrade  Phase = "post-upgrade"
	PreRollback  Phase = "pre-rollback"
	PostRollback Phase = "post-rollback"
	OnFailure    Phase = "sync-fail"
	PreDelete    Phase = "pre-delete"
	PostDelete   Phase = "post-delete"
)

// PreDeleteGroup names the step of a plan that ends when the pre-delete hooks have all run.
const PreDeleteGroup = "pre-delete hooks"

// A Hook is an object that is applied only in its phases. With none, as for a
// Helm test, it is never applied.
type Hook struct {
	Phases     []Phase
	Annotation string
	names      map[Phase]string
	// Loose is set where the tool does not wait for readiness before a post hook.
	Loose bool
	// Lasts is set on a Helm hook that runs nothing, such as a ServiceAccount. It is updated in place, since pods may be using it.
	Lasts bool
	// These say when the hook's object is removed.
	DeleteBefore, DeleteOnSuccess, DeleteOnFailure bool
}

// In returns those of the phases that the hook runs in. A nil Hook runs in none.
func (h *Hook) In(phases ...Phase) []Phase {
	if h == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(phases), func(p Phase) bool { return !slices.Contains(h.Phases, p) })
}

// Name gives a phase as the hook's own tool calls it.
func (h *Hook) Name(phase Phase) string { return h.names[phase] }

// hook reads a list of phases, and the delete policies that go with it. An
// unknown phase is a fault: guessing could run a delete hook on apply.
func (r *reader) hook(key string, phases map[string][]Phase, policyKey, before, succeeded, failed string) {
	if !r.has(key) {
		return
	}
	r.Hook = &Hook{Annotation: key, names: map[Phase]string{}, DeleteBefore: len(r.list(policyKey)) == 0 || r.object.GetGenerateName() != ""}
	names := slices.Sorted(maps.Keys(phases))
	if len(r.list(key)) == 0 {
		r.fault(key, "names no phase; use %s", strings.Join(names, ", "))
	}
	for _, name := range r.list(key) {
		i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
		if i < 0 {
			r.fault(key, "%q is not one of %s", name, strings.Join(names, ", "))
			continue
		}
		for _, phase := range phases[names[i]] {
			r.Hook.Phases, r.Hook.names[phase] = append(r.Hook.Phases, phase), names[i]
		}
	}
	policies := map[string]*bool{before: &r.Hook.DeleteBefore, succeeded: &r.Hook.DeleteOnSuccess, failed: &r.Hook.DeleteOnFailure}
	for _, name := range r.list(policyKey) {
		if policies[name] == nil {
			r.fault(policyKey, "%q is not one of %s, %s, %s", name, before, succeeded, failed)
			continue
		}
		*policies[name] = true
	}
}

// WithoutHook returns an object's content without the annotation that makes it a hook.
func WithoutHook(obj *object.Object) map[string]any {
	bare := *obj
	for hook := Read(&bare).Hook; hook != nil; hook = Read(&bare).Hook {
		bare.Object = payload.Without(bare.Object, "metadata", "annotations", hook.Annotation)
	}
	return bare.Object
}

package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func isPostDeleteHook(o *object.Object) bool {
	return len(annotations.Read(o).Hook.In(annotations.PostDelete)) > 0
}

// notePostDeleteDue records, before the first step, that the run has post-delete hooks. Only its success takes that back.
func (d *decider) notePostDeleteDue() {
	d.Next.Releases = slices.Clone(d.Next.Releases)
	for _, step := range stepsOf(d.Removal.Plan) {
		switch i := slices.IndexFunc(d.Next.Releases, func(r record.Release) bool { return r.String() == step.Release }); {
		case step.Command != nil && step.Command.Event == object.PostUninstall && i >= 0 && !d.Deleting:
			d.Next.Releases[i].PostDeleteDue = true
		case step.Action != planner.ActionApply || !isPostDeleteHook(step.Object):
		case d.Deleting:
			d.Next.PostDeleteDue = true
		case d.Next.Release(step.Object.Release) != nil:
			d.Next.Release(step.Object.Release).PostDeleteDue = true
		}
	}
}

// dueHooks picks the post-delete hooks of a removal that has not ended well.
func (r Request) dueHooks(hooks []*object.Object) (due []object.ID) {
	for _, hook := range hooks {
		unfinished := r.Deleting && r.Record.PostDeleteDue
		if !r.Deleting {
			entry := r.Record.Release(hook.Release)
			unfinished = entry != nil && entry.PostDeleteDue
		}
		if unfinished && isPostDeleteHook(hook) {
			due = append(due, hook.ID)
		}
	}
	return due
}

// stillDue leaves out the hooks that are no longer to run, and those whose Namespace has gone.
func stillDue(due []object.ID, hooks []*object.Object, cluster *live.Observation) []object.ID {
	return slices.DeleteFunc(slices.Clone(due), func(id object.ID) bool {
		return cluster.Missing[live.NamespaceID(id.Namespace)] || !slices.ContainsFunc(hooks, func(o *object.Object) bool { return o.ID == id })
	})
}

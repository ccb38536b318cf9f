package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

func isPostDeleteHook(o *manifest.Object) bool {
	return len(annotations.Read(o).Hook.In(annotations.PostDelete)) > 0
}

// notePostDeleteDue records, before the first step, that the run has post-delete hooks. Only its success takes that back.
func (c *ChangeSet) notePostDeleteDue() {
	c.Next.Releases = slices.Clone(c.Next.Releases)
	for _, step := range stepsOf(c.Removal.Plan) {
		switch {
		case step.Action != planner.ActionApply || !isPostDeleteHook(step.Object):
		case c.Deleting:
			c.Next.PostDeleteDue = true
		case c.Next.Release(step.Object.Release) != nil:
			c.Next.Release(step.Object.Release).PostDeleteDue = true
		}
	}
}

// dueHooks picks the post-delete hooks of a removal that has not ended well.
func (r Request) dueHooks(hooks []*manifest.Object) (due []manifest.ID) {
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
func stillDue(due []manifest.ID, hooks []*manifest.Object, cluster *live.Observation) []manifest.ID {
	return slices.DeleteFunc(slices.Clone(due), func(id manifest.ID) bool {
		return cluster.Missing[live.NamespaceID(id.Namespace)] || !slices.ContainsFunc(hooks, func(o *manifest.Object) bool { return o.ID == id })
	})
}

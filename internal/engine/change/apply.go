package change

import (
	"cmp"
	"slices"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/planner"
)

// pruneFreely is how many objects may be pruned however small the set.
const pruneFreely = 10

// CheckInput refuses an input that is empty, and a delete of only a part. It needs no cluster.
func (r Request) CheckInput() error {
	switch {
	case r.Deleting && len(r.Only) > 0:
		return refuse("--only is for apply: a delete would remove all the rest too")
	case r.Deleting && len(r.Revision.Objects) == 0 && !r.Set.Given():
		return refuse("the input has no objects")
	case !r.Deleting && len(r.Revision.byID) == 0:
		return refuse("the input has no objects; to remove a whole set, use delete")
	}
	return nil
}

func (c *ChangeSet) decideApply() (err error) {
	options := planner.Options{Hooks: c.Hooks, Order: c.Order, Only: c.Only, Cluster: c.snapshotToApply()}
	if c.Rollback != nil {
		options.Hooks = cmp.Or(options.Hooks, planner.RollbackHooks)
	} else if c.Record.Installed {
		options.Hooks = cmp.Or(options.Hooks, planner.UpgradeHooks)
	}
	c.Releases = c.releaseChanges()
	options.ReleaseHooks = hooksByRelease(c.Releases)
	if c.Main, err = planner.Apply(c.Revision.Objects, options); err != nil {
		return err
	}
	c.settleExtents(options)
	if err := cmp.Or(c.checkNotEmpty(), c.restrainRollback(), c.checkAdoption(), c.checkLeavingHooks()); err != nil {
		return err
	}
	if c.Removal, err = c.removalRequest(c.policy).decide(c.Cluster); err != nil {
		return err
	}
	c.indexFormer()
	c.settleScaling()
	if err := cmp.Or(c.checkScaleDowns(), c.checkPruneSize()); err != nil {
		return err
	}
	c.checkStoredVersions()
	c.keepRetained()
	c.warnOfHandAdded()
	c.warnOfStuckPods()
	c.warnOfDroppedClaimTemplates()
	c.warnOfSkippedInstallHooks()
	if prune := c.Removal.Plan; prune != nil {
		if err := c.pruneEarly(prune); err != nil {
			return err
		}
		c.Main.Findings = append(c.Main.Findings, prune.Findings...)
	}
	c.Namespaces = c.namespacesToCreate()
	if len(c.Namespaces) > 0 {
		c.Main.Findings = append(c.Main.Findings, planner.Finding{Severity: planner.Note, Code: "creates-namespace",
			Message: "the run first creates these namespaces, which no delete removes: " + Some(c.Namespaces)})
	}
	if !c.Set.Given() {
		c.warnOfMissingName()
		return nil
	}
	c.recordApply()
	return c.placeRecord()
}

// checkNotEmpty refuses to prune a whole set for an input of which nothing lasts, such as a Helm test.
func (c *ChangeSet) checkNotEmpty() error {
	lasts := func(s planner.Step) bool { return s.Action == planner.ActionApply && s.Handling.Hook == nil }
	applies := func(s planner.Step) bool { return s.Action == planner.ActionApply }
	replacesAll := slices.ContainsFunc(c.Absentees(), func(m record.Member) bool { return !m.Hook })
	if replacesAll && !slices.ContainsFunc(c.Main.Steps, lasts) && (c.MaxPrune == nil || !slices.ContainsFunc(c.Main.Steps, applies)) && !c.NoPrune {
		return refuse("the input has no objects that an apply would leave in the cluster; to remove a whole set, use delete")
	}
	return nil
}

func (c *ChangeSet) checkPruneSize() error {
	count, size := len(c.Removal.Permits), len(c.Record.Members)
	if c.Adopt {
		size = max(size, len(c.Revision.byID)+count)
	}
	switch {
	case c.MaxPrune != nil && count > *c.MaxPrune:
		return refuse("this would prune %d objects, and --max-prune allows %d", count, *c.MaxPrune)
	case c.MaxPrune == nil && c.Rollback == nil && count > pruneFreely && 2*count > size:
		return refuse("this would prune %d of the %d objects in set %s; if the input is really meant to be that small, pass --max-prune %d", count, size, c.Set, count)
	}
	return nil
}

// warnOfMissingName is for an apply with no name, of objects that a set has.
func (c *ChangeSet) warnOfMissingName() {
	for step, current := range c.updates {
		if c.sets.Other(current, c.Set) != "" && fieldowner.Applied(current) {
			c.warn("no-name", step.ID, "%s is in a named set, and this run has no --name: it counts as an install, prunes nothing and makes no revision", step.ID.Short())
			return
		}
	}
}

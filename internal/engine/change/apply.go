package change

import (
	"cmp"
	"slices"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/rules"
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

func (d *decider) decideApply() (err error) {
	options := planner.Options{Hooks: d.Hooks, Order: d.Order, Only: d.Only, Cluster: d.snapshotToApply()}
	if d.Rollback != nil {
		options.Hooks = cmp.Or(options.Hooks, planner.RollbackHooks)
	} else if d.Record.Installed {
		options.Hooks = cmp.Or(options.Hooks, planner.UpgradeHooks)
	}
	d.Releases = d.releaseChanges()
	options = options.WithFacts(rules.Facts{ReleaseHooks: hooksByRelease(d.Releases)})
	if d.Main, err = planner.Apply(d.Revision.Objects, options); err != nil {
		return err
	}
	d.settleExtents(options)
	if err := cmp.Or(d.checkNotEmpty(), d.restrainRollback(), d.checkAdoption(), d.checkLeavingHooks()); err != nil {
		return err
	}
	if d.Removal, err = d.removalRequest(d.policy).decide(d.Cluster); err != nil {
		return err
	}
	d.indexFormer()
	d.settleScaling()
	if err := cmp.Or(d.checkScaleDowns(), d.checkPruneSize()); err != nil {
		return err
	}
	d.checkStoredVersions()
	d.keepRetained()
	d.warnOfHandAdded()
	d.planStuckPods()
	d.planClaims()
	d.warnOfSecretChanges()
	d.warnOfDroppedClaimTemplates()
	d.warnOfSkippedInstallHooks()
	if prune := d.Removal.Plan; prune != nil {
		if err := d.pruneEarly(prune); err != nil {
			return err
		}
		d.Main.Findings = append(d.Main.Findings, prune.Findings...)
	}
	d.namespaces = d.namespacesToCreate()
	d.markFreed()
	d.findReplaced()
	if !d.Set.Given() {
		d.warnOfMissingName()
		return nil
	}
	d.recordApply()
	return d.placeRecord()
}

// checkNotEmpty refuses to prune a whole set for an input of which nothing lasts, such as a Helm test.
func (d *decider) checkNotEmpty() error {
	lasts := func(s planner.Step) bool { return s.Action == planner.ActionApply && s.Handling.Hook == nil }
	applies := func(s planner.Step) bool { return s.Action == planner.ActionApply }
	replacesAll := slices.ContainsFunc(d.Absentees(), func(m record.Member) bool { return !m.Hook })
	if replacesAll && !slices.ContainsFunc(d.Main.Steps, lasts) && (d.MaxPrune == nil || !slices.ContainsFunc(d.Main.Steps, applies)) && !d.NoPrune {
		return refuse("the input has no objects that an apply would leave in the cluster; to remove a whole set, use delete")
	}
	return nil
}

func (d *decider) checkPruneSize() error {
	count, size := len(d.Removal.Permits), len(d.Record.Members)
	if d.Adopt {
		size = max(size, len(d.Revision.byID)+count)
	}
	switch {
	case d.MaxPrune != nil && count > *d.MaxPrune:
		return refuse("this would prune %d objects, and --max-prune allows %d", count, *d.MaxPrune)
	case d.MaxPrune == nil && d.Rollback == nil && count > pruneFreely && 2*count > size:
		return refuse("this would prune %d of the %d objects in set %s; if the input is really meant to be that small, pass --max-prune %d",
			count, size, d.Set, count)
	}
	return nil
}

// warnOfMissingName is for an apply with no name, of objects that a set has.
func (d *decider) warnOfMissingName() {
	for step, current := range d.updates {
		if d.sets.Other(current, d.Set) != "" && fieldowner.Applied(current) {
			d.warn("no-name", step.ID, "%s is in a named set, and this run has no --name: it counts as an install, prunes nothing and makes no revision",
				step.ID.Short())
			return
		}
	}
}

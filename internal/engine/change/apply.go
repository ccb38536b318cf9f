package change

import (
	"cmp"

	"kdag.dev/kdag/planner"
)

// CheckInput refuses an input that is empty or is for another environment, and a delete of only a part. It needs no cluster.
func (r Request) CheckInput() error {
	switch {
	case r.Deleting && len(r.Only) > 0:
		return refuse("--only is for apply: a delete would remove all the rest too")
	case r.Deleting && len(r.Revision.Objects) == 0 && !r.Set.Given():
		return refuse("the input has no objects")
	case r.RollbackOnFailure && (!r.Set.Given() || HistoryLimit(r.Options, r.Record) == 0):
		return refuse("--rollback-on-failure needs a set with a history: give --name, and a --history above 0")
	case !r.Deleting && len(r.Revision.byID) == 0 && !r.Uninstalls && (!r.Selection.OnlyReleases() || !r.Set.Given()):
		return refuse("the input has no objects; to remove a whole set, use delete")
	}
	return r.checkEnvironment()
}

func (d *decider) decideApply() (err error) {
	options := planner.Options{Hooks: d.Hooks, Order: d.Order, Only: d.Only, Cluster: d.snapshotToApply()}
	if d.Rollback != nil {
		options.Hooks = cmp.Or(options.Hooks, planner.RollbackHooks)
	} else if d.Record.Installed || !d.Record.Exists() && d.isRunning(withoutRelease(d.Revision.Objects)) {
		options.Hooks = cmp.Or(options.Hooks, planner.UpgradeHooks)
	}
	d.Releases = d.releaseChanges()
	facts := d.commandFacts()
	facts.ReleaseHooks = hooksByRelease(d.Releases)
	options = options.WithFacts(facts)
	if d.Main, err = planner.Apply(d.Revision.Objects, options); err != nil {
		return err
	}
	d.settleExtents(options)
	d.warnOfHelmsChanges()
	d.leaveSharedCRDs()
	d.leavePaused()
	if err := cmp.Or(d.checkNotEmpty(), d.checkSelected(), d.restrainRollback(), d.checkAdoption(), d.checkOverwrites(), d.checkLeavingHooks()); err != nil {
		return err
	}
	if d.Removal, err = d.removalRequest(d.policy).decide(d.Cluster); err != nil {
		return err
	}
	d.indexFormer()
	d.settleScaling()
	if err := cmp.Or(d.checkScaleDowns(), d.checkPruneSize(), d.checkDroppedClaimTemplates()); err != nil {
		return err
	}
	d.checkStoredVersions()
	d.keepRetained()
	d.warnOfHandAdded()
	d.noteKeptKeys()
	d.planStuckPods()
	d.planClaims()
	d.warnOfSecretChanges()
	d.warnOfSkippedInstallHooks()
	d.warnOfUnknownCommands(d.Main, d.removedReleases())
	if prune := d.Removal.Plan; prune != nil {
		if err := cmp.Or(d.pruneEarly(prune), d.checkSameSet(), d.checkSubHelmfiles(d.removedReleases())); err != nil {
			return err
		}
		d.Main.Findings = append(d.Main.Findings, prune.Findings...)
	}
	d.namespaces = d.namespacesToCreate()
	d.markFreed()
	d.findReplaced()
	if !d.Set.Given() {
		d.describeReleases()
		return nil
	}
	d.recordApply()
	d.describeReleases()
	return d.placeRecord()
}

package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Request is what the user asked for, and what the set remembers.
type Request struct {
	run.Options
	Deleting bool
	// Uninstalls is set on an apply that stands for the delete of some of a set's releases. It prunes them.
	Uninstalls bool
	// Uninstalled has the releases that the input names and that are to be removed. Their Commands and Orphan apply to that.
	Uninstalled []*object.Release
	Revision    *Revision
	// Set is zero for a run with no name, whose Record is empty.
	Set    record.Name
	Record *record.Record
	// Stored holds the objects of the record's latest revision, if they were read. StoredErr is why they could not be.
	Stored    []record.Manifest
	StoredErr error
	// Helm has the metadata of Helm's own records, by release.
	Helm map[string]helmrelease.Records
	// Hider knows the values that the record's own Secret must not hold.
	Hider *redact.Hider
	// Rollback is set when the revision is a stored one.
	Rollback *Rollback
	// Confirmed, unless it is nil, holds all that may be removed.
	Confirmed map[types.UID]bool
	// Approved, unless it is nil, holds the objects of a plan that the user has approved. No other pod is deleted.
	Approved map[object.ID]bool
}

// HistoryLimit returns the most revisions that a run with those options keeps of a set.
func HistoryLimit(o run.Options, of *record.Record) int {
	return max(0, *cmp.Or(o.History, of.Limit, new(record.DefaultHistory)))
}

// A decider is a ChangeSet while it is worked out.
type decider struct {
	Request
	Cluster *live.Observation
	// Each plan but Main may be nil.
	Early, Main, Prune, RecordNamespace *planner.Plan
	Releases                            []ReleaseChange
	Removal                             *Removal
	Next                                record.Record
	Successors                          map[object.ID]object.ID

	policy guard.Policy
	sets   record.Sets
	writes map[object.ID]*Write
	side   []SideStep
	// namespaces are those to create that belong to no set.
	namespaces []string
	// scaledDown holds the PVCs that the apply makes a StatefulSet's controller delete.
	scaledDown map[object.ID]guard.Permit
	keepRecord bool
	// amends is set if the set's last revision is stored again, in place of a new one.
	amends bool
}

// Decide returns what a run will do. The observation must have the objects of
// [Request.Manifests] and [Request.Absentees], and the cascade of [Request.Candidates].
func Decide(r Request, cluster *live.Observation) (*ChangeSet, error) {
	d := &decider{Request: r, Cluster: cluster, Next: *r.Record, policy: r.policy(cluster), sets: record.SetsIn(cluster), writes: map[object.ID]*Write{}}
	c := &ChangeSet{Command: Apply, Set: r.Set, Input: r.Revision.Objects, Manifests: r.Manifests(), Leaving: r.Absentees(), Record: r.Record, Cluster: cluster,
		Helm: r.Helm}
	decide := d.decideApply
	if r.Deleting {
		c.Command, decide = Delete, d.decideDelete
	}
	if err := decide(); err != nil {
		return nil, err
	}
	c.Stages = d.stages()
	c.Plan, c.Writes, c.Commit = d.shownPlan(c.Stages), d.allWrites(c.Stages), d.commit()
	c.Removal, c.Losses, c.Successors, c.Next, c.Policy = d.Removal, d.Removal.losses(), d.Successors, d.Next, d.policy
	c.RunningHooks, c.Orphans = d.runningHooks(c.Writes), d.orphans()
	for _, permit := range d.scaledDown {
		c.Losses[permit.Object().UID] = true
	}
	return c, nil
}

// DecideForget returns the ChangeSet that takes a set's label off its members.
func DecideForget(set record.Name, from *record.Record, cluster *live.Observation) *ChangeSet {
	plan := &planner.Plan{}
	for _, m := range from.Members {
		if current := cluster.Objects[m.ID]; cluster.Errors[m.ID] != nil || current != nil && current.Labels[record.PartOfLabel] == set.ID() {
			plan.Steps = append(plan.Steps, planner.Step{ID: m.ID, Object: ReadBack(m, current), Action: planner.ActionUpdate, Reason: "loses the set's label"})
		}
	}
	return &ChangeSet{Command: Forget, Set: set, Stages: []Stage{{Kind: Main, Plan: plan}}, Plan: plan, Record: from, Next: *from, Cluster: cluster}
}

func refuse(format string, args ...any) error {
	return &run.RefusedError{Reason: fmt.Sprintf(format, args...)}
}

func (d *decider) warn(code string, about object.ID, format string, args ...any) {
	d.Main.Findings = append(d.Main.Findings, planner.Finding{Severity: planner.Warning, Code: code, Object: about, Message: fmt.Sprintf(format, args...)})
}

// policy is what the guard is told for every delete of the run.
func (r Request) policy(cluster *live.Observation) guard.Policy {
	given, recorded := keepSelectors(r.Revision.Objects), keepSelectors(r.Record.Configs())
	p := guard.Policy{Set: r.Set, Members: r.markedMembers(cluster, given, recorded), Manifests: maps.Clone(r.Revision.byID),
		Selectors: given, FormerSelectors: slices.Concat(recorded, r.Record.FormerKeep),
		DeleteData: r.DeleteData, DeleteForeign: r.DeleteForeign, Adopt: r.Adopt, Confirmed: r.Confirmed, Uninstalls: r.Uninstalls, Releases: map[string]bool{}}
	for _, entry := range r.Record.Releases {
		p.Releases[entry.String()] = r.Revision.hasRelease(entry.Header()) || !r.Selection.Covers(entry.Header())
	}
	if !r.Deleting {
		for _, o := range r.unselected() {
			p.Manifests[o.ID] = o
		}
		p.Remaining = make(map[object.ID]bool, len(p.Manifests))
		for id, obj := range p.Manifests {
			p.Remaining[id] = annotations.Read(obj).Hook == nil
		}
	}
	return p
}

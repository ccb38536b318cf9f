// Package change decides all that a run will do. It is pure: a Request and an
// Observation go in, a ChangeSet comes out, and neither is modified.
package change

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// Options are those of a run that bear on what it does. The executor package documents them.
type Options struct {
	Hooks                     planner.Hooks
	Order                     planner.Order
	Only                      []string
	DeleteData, DeleteForeign bool
	Adopt, CreateNamespace    bool
	NoPrune                   bool
	MaxPrune                  *int
	History                   int
}

// A Request is what the user asked for, and what the set remembers.
type Request struct {
	Options
	Deleting bool
	Revision *Revision
	// Set is zero for a run with no name, whose Record is empty.
	Set    record.Name
	Record *record.Record
	// Stored holds the objects of the record's latest revision, if they were read.
	Stored []record.Manifest
	// Hider knows the values that the record's own Secret must not hold.
	Hider *redact.Hider
	// Provenance goes into the revision that the run makes.
	Provenance record.Provenance
	// Rollback is set when the revision is a stored one.
	Rollback *Rollback
	// Confirmed, unless it is nil, holds all that may be removed.
	Confirmed map[types.UID]bool
}

// A ChangeSet is all that a run will do.
type ChangeSet struct { //nolint:revive // a set is a named set, and nothing else
	Request
	// Cluster is what it was decided on.
	Cluster *live.Observation
	// Namespaces are created first, and belong to no set.
	Namespaces []string
	Stages
	// Releases has those of an apply's input, in its order.
	Releases []ReleaseChange
	// Removal has the permits for every step that removes an object.
	Removal *Removal
	// Next is the record as it is to be written before the first step.
	Next record.Record
	// KeepRecord is set on a delete that leaves members which a later one could remove.
	KeepRecord bool

	policy guard.Policy
	sets   record.Sets
	// scaledDown holds the PVCs that the apply makes a StatefulSet's controller delete.
	scaledDown map[manifest.ID]guard.Permit
	// scaling has an entry for each object whose replicas are, or were, an autoscaler's.
	scaling map[manifest.ID]scaling
	// former has the stored manifests that the input replaces.
	former map[manifest.ID]map[string]any
	// amended has the specs that are sent in place of the manifests', to keep a volume or its size.
	amended       map[manifest.ID]map[string]any
	leavingByStem func() map[manifest.ID]*live.Object
	// Successors gives, for each object that is pruned first, the one that needs what it holds.
	Successors map[manifest.ID]manifest.ID
}

// Stages are the plans of a run, in order. Each but Main may be nil.
type Stages struct {
	// Early prunes what is in the way: a webhook configuration with no backend, and the holder of a port or an address.
	Early *planner.Plan
	// Main has the run's findings and timeout, and the hooks for its failure.
	Main *planner.Plan
	// Prune removes nothing unless Main has succeeded.
	Prune *planner.Plan
	// RecordNamespace deletes the Namespace that holds the record, if that is no longer needed.
	RecordNamespace *planner.Plan
}

// A Refusal says that a run looks like a mistake, or needs an option that was not given.
type Refusal struct{ Reason string }

func (e *Refusal) Error() string { return e.Reason }

func refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// Decide returns what a run will do. The observation must have the objects of
// [Request.Manifests] and [Request.Absentees], and the cascade of [Request.Candidates].
func Decide(r Request, cluster *live.Observation) (*ChangeSet, error) {
	c := &ChangeSet{Request: r, Cluster: cluster, Next: *r.Record, policy: r.policy(cluster), sets: record.SetsIn(cluster), amended: map[manifest.ID]map[string]any{}}
	c.leavingByStem = sync.OnceValue(c.indexLeavingByStem)
	if r.Deleting {
		return c, c.decideDelete()
	}
	return c, c.decideApply()
}

// Plan returns every stage as one plan, to show. Its steps are copies.
func (c *ChangeSet) Plan() *planner.Plan {
	if c.Deleting {
		whole := *c.Removal.Plan
		whole.Steps = slices.Clone(whole.Steps)
		return &whole
	}
	whole := *c.Main
	whole.Steps = slices.Concat(stepsOf(c.Early), c.Main.Steps, stepsOf(c.Prune))
	if c.Prune != nil {
		whole.Edges = slices.Concat(c.Main.Edges, c.Prune.Edges)
	}
	return &whole
}

// Losses returns the UID of all that the run removes and shows, directly or by cascade.
func (c *ChangeSet) Losses() map[types.UID]bool {
	losses := c.Removal.losses()
	for _, permit := range c.scaledDown {
		losses[permit.Object().UID] = true
	}
	return losses
}

// Refused returns the first finding that is an error, as a Refusal.
func (c *ChangeSet) Refused() error {
	for _, f := range c.Main.Findings {
		if f.Severity == planner.Error {
			return &Refusal{manifest.Fault{Source: f.Source, Message: f.Message + "; " + f.Remedy}.String()}
		}
	}
	return nil
}

func (c *ChangeSet) warn(code string, about manifest.ID, format string, args ...any) {
	c.Main.Findings = append(c.Main.Findings, planner.Finding{Severity: planner.Warning, Code: code, Object: about, Message: fmt.Sprintf(format, args...)})
}

// policy is what the guard is told for every delete of the run.
func (r Request) policy(cluster *live.Observation) guard.Policy {
	given, recorded := keepSelectors(r.Revision.Objects), keepSelectors(r.Record.Configs())
	p := guard.Policy{Set: r.Set, Members: r.markedMembers(cluster, given, recorded), Manifests: maps.Clone(r.Revision.byID),
		Selectors: given, FormerSelectors: slices.Concat(recorded, r.Record.FormerKeep),
		DeleteData: r.DeleteData, DeleteForeign: r.DeleteForeign, Adopt: r.Adopt, Confirmed: r.Confirmed}
	if !r.Deleting {
		p.Remaining = make(map[manifest.ID]bool, len(p.Manifests))
		for id, object := range p.Manifests {
			p.Remaining[id] = annotations.Read(object).Hook == nil
		}
	}
	return p
}

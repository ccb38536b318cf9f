package change

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// A Removal is a delete or a prune, with the guard's answer for each object.
// An object with neither a permit nor a reason to stay is gone already.
type Removal struct {
	// Plan is nil for a prune with no object in the cluster.
	Plan    *planner.Plan
	Permits map[object.ID]guard.Permit
	Kept    map[object.ID]string
	// Unreadable holds those of Kept that could not be read. They fail the run.
	Unreadable map[object.ID]bool
	// Cluster is what it was decided on.
	Cluster *live.Observation

	request removalRequest
	takes   map[object.ID][]object.ID
	// pvcs are those that the removed StatefulSets made, which the record takes in.
	pvcs []record.Member
	// claims is as in [guard.Verdict].
	claims map[object.ID][]object.ID
	// notOurs are the members that are gone, or that someone else has taken.
	notOurs []object.ID
}

// A removalRequest is all that a Removal is decided from, but for the cluster.
type removalRequest struct {
	policy  guard.Policy
	purpose guard.Purpose
	options planner.Options
	facts   rules.Facts
	// given are the manifests of a delete, and remaining those of the apply before a prune.
	given, remaining []*object.Object
	// members are to be removed too, and have no manifest.
	members []record.Member
	keep    map[object.ID]string
	// updating is as in [guard.Request].
	updating map[object.ID]bool
	noPrune  bool
	// neverInstalled reports whether the install of a release has never succeeded. A nil release stands for the objects that have none.
	neverInstalled func(*object.Release, *live.Observation) bool
	// callers are those that an earlier decision found with callersOf.
	callers []object.ID
}

func (r Request) removalRequest(policy guard.Policy) removalRequest {
	q := removalRequest{policy: policy, members: r.Absentees(), keep: map[object.ID]string{}, options: planner.Options{Hooks: r.Hooks, Order: r.Order}}
	q.neverInstalled, q.facts.Destroys = r.neverInstalled, r.Uninstalls
	q.facts.Uninstalled = slices.DeleteFunc(slices.Clone(r.Uninstalled), func(release *object.Release) bool {
		entry := r.Record.Release(release)
		return entry == nil || r.Revision.hasRelease(release) || !r.Deleting && r.hasObjectsInInput(*entry)
	})
	if r.Deleting {
		given, hooksDone := r.deleteInput()
		for _, o := range slices.Concat(given, hooksDone) {
			if o.ID.GroupKind() != kinds.Config {
				policy.Manifests[o.ID] = o
			}
		}
		q.given, q.options.Order = given, cmp.Or(r.Order, planner.Order(r.Record.Order))
		q.facts.DueHooks = r.dueHooks(given)
		q.members = slices.DeleteFunc(q.members, func(m record.Member) bool { return policy.Manifests[m.ID] != nil })
		return q
	}
	q.purpose, q.remaining, q.updating, q.noPrune = guard.Prune, slices.Concat(r.Revision.Objects, r.unselected()), maps.Clone(policy.Remaining), r.NoPrune
	maps.DeleteFunc(q.updating, func(id object.ID, _ bool) bool { return !r.Revision.Has(id) })
	q.facts.DeleteHooks = r.leavingHooks()
	q.facts.DueHooks = r.dueHooks(q.facts.DeleteHooks)
	for _, release := range q.facts.Uninstalled {
		if r.Record.Release(release).PostDeleteDue {
			q.facts.DueCommands = append(q.facts.DueCommands, release.String())
		}
	}
	for _, hook := range q.facts.DeleteHooks {
		policy.Manifests[hook.ID] = hook
	}
	q.keep[live.NamespaceID(r.Set.Namespace)] = "holds the set's record"
	for _, m := range q.members {
		switch {
		case r.NoPrune:
			q.keep[m.ID] = "left by --no-prune"
		case r.Rollback != nil && m.ID.GroupKind() == kinds.CRD:
			q.keep[m.ID] = "a rollback never deletes a CRD"
		case r.mayHaveMoved(m):
			q.keep[m.ID] = "may have moved to a release that -l leaves out; an apply without -l, or --delete-data, removes it"
		}
	}
	return q
}

// mayHaveMoved reports a Secret that has left a release which stays, in a run that does not read the other releases.
// If one of them now has it, a prune would lose its generated values.
func (r Request) mayHaveMoved(m record.Member) bool {
	return m.ID.GroupKind() == kinds.Secret && !m.Hook && pods.WithoutHash(m.ID) == m.ID && m.Release.To != nil && r.Revision.hasRelease(m.Release.To) &&
		r.Selection.OnlyReleases() && len(r.Selection.Unselected) > 0 && r.Rollback == nil && !r.DeleteData
}

// decide repeats planning and guard.Decide until no more objects are kept. The planner
// knows what the objects that stay need in order to work, and the guard all the rest.
func (q removalRequest) decide(cluster *live.Observation) (*Removal, error) {
	q.given, q.facts.DeleteHooks = q.withoutHooksOfMoved(q.given, cluster), q.withoutHooksOfMoved(q.facts.DeleteHooks, cluster)
	var skipped, skippedToo []planner.Finding
	q.given, skipped = q.withoutHooksThatCannotStart(q.given, cluster)
	q.facts.DeleteHooks, skippedToo = q.withoutHooksThatCannotStart(q.facts.DeleteHooks, cluster)
	q.facts.DueHooks = stillDue(q.facts.DueHooks, slices.Concat(q.given, q.facts.DeleteHooks), cluster)
	r := &Removal{request: q, Cluster: cluster, Permits: map[object.ID]guard.Permit{}, Kept: map[object.ID]string{}, Unreadable: map[object.ID]bool{}}
	objects := r.listObjects()
	objects = slices.DeleteFunc(objects, func(o *object.Object) bool {
		return slices.ContainsFunc(q.facts.DeleteHooks, func(hook *object.Object) bool { return hook.ID == o.ID && annotations.Read(hook).Hook != nil })
	})
	if q.purpose == guard.Prune && len(objects) == 0 && len(q.facts.DueHooks)+len(q.facts.DueCommands) == 0 {
		return r, nil
	}
	pvcs := pvcsOf(slices.Concat(objects, q.remaining), cluster)
	pvcs = slices.DeleteFunc(pvcs, func(m record.Member) bool {
		return q.purpose == guard.Prune && q.policy.Manifests[statefulSetOf(m)] != nil
	})
	question := guard.Request{Policy: q.policy, Purpose: q.purpose, Cluster: cluster, Keep: maps.Clone(q.keep), Updating: q.updating}
	question.Members = maps.Clone(q.policy.Members)
	q.facts.ClaimUsers = map[object.ID]object.ID{}
	for _, m := range pvcs {
		question.Members[m.ID], objects = m, append(objects, ReadBack(m, cluster.Objects[m.ID]))
		if m.Owner.Name != "" {
			q.facts.ClaimUsers[m.ID] = statefulSetOf(record.Member{ID: m.ID, StatefulSet: m.StatefulSet})
		}
	}
	callers := q.callersOf(objects, cluster)
	for _, caller := range callers {
		m := record.Member{ID: caller.ID, Inherited: true, Fingerprint: fieldowner.Fingerprint{UID: string(cluster.Objects[caller.ID].UID)}}
		question.Members[m.ID], objects, r.request.callers = m, append(objects, caller.Object), append(slices.Clip(r.request.callers), m.ID)
		if owner := q.policy.OtherOwner(cluster.Objects[m.ID], record.SetsIn(cluster)); owner != "" {
			question.Keep[m.ID] = "belongs to " + owner
		}
	}
	listed := make(map[object.ID]bool, len(objects))
	for _, o := range objects {
		listed[o.ID] = true
	}
	for kept := maps.Clone(q.keep); ; {
		plan, err := q.plan(objects, cluster, kept)
		if err != nil {
			return r, err
		}
		question.Targets = nil
		for _, step := range plan.Steps {
			if listed[step.ID] && (step.Action.Removes() || step.Action == planner.ActionKeep) {
				question.Targets = append(question.Targets, step.ID)
			}
			if step.Action == planner.ActionKeep && (kept[step.ID] == "" || len(callers) > 0) {
				question.Keep[step.ID], kept[step.ID] = step.Reason, step.Reason
			}
		}
		if verdict := guard.Decide(question); !addKept(kept, verdict, cluster, listed) && !settleCallers(callers, verdict, cluster, kept) {
			plan.Findings = slices.Concat(plan.Findings, skipped, skippedToo)
			r.finish(plan, verdict, pvcs)
			return r, nil
		}
	}
}

// addKept adds the guard's verdict to what the planner must keep, and reports whether that grew.
// Of the objects that are not listed, it needs only custom resources, for their conversion webhooks and their operators.
func addKept(kept map[object.ID]string, verdict guard.Verdict, cluster *live.Observation, listed map[object.ID]bool) (grew bool) {
	for id, reason := range verdict.Kept {
		if kept[id] == "" {
			kept[id], grew = reason, true
		}
	}
	for id := range cluster.Objects {
		if !listed[id] && kept[id] == "" && verdict.Stays(id) && !kinds.BuiltIn(id.GroupKind()) {
			kept[id], grew = "stays", true
		}
	}
	return grew
}

// listObjects returns what to plan with. For a prune, that leaves out the members that are gone.
func (r *Removal) listObjects() []*object.Object {
	q := r.request
	// One object may go by two IDs, as an Ingress did in two groups.
	remaining := map[types.UID]object.ID{}
	for _, o := range q.remaining {
		if current := r.Cluster.Objects[o.ID]; current != nil {
			remaining[current.UID] = o.ID
		}
	}
	objects := slices.Clone(q.given)
	for _, m := range q.members {
		current := r.Cluster.Objects[m.ID]
		switch {
		case current != nil && remaining[current.UID] != object.ID{}:
			r.Kept[m.ID], r.notOurs = "is in the input as "+remaining[current.UID].String(), append(r.notOurs, m.ID)
		case r.Cluster.Missing[m.ID] && q.purpose == guard.Prune:
			r.notOurs = append(r.notOurs, m.ID)
		default:
			// What is left of a hook is only deleted: the hooks to run are the recorded ones.
			obj := ReadBack(m, current)
			obj.Object = annotations.WithoutHook(obj)
			objects = append(objects, obj)
		}
	}
	return objects
}

// plan passes both flags, because the planner's own guard lacks the facts to judge data and owners by.
func (q removalRequest) plan(objects []*object.Object, cluster *live.Observation, keep map[object.ID]string) (*planner.Plan, error) {
	q.facts.Keep = keep
	options := q.options.WithFacts(q.facts)
	options.DeleteData, options.DeleteForeign, options.Cluster = true, true, snapshotOf(cluster)
	for _, o := range objects {
		if cluster.Presence(o.ID) == live.Unknown && o.ID.GroupKind() != kinds.Config {
			options.Cluster.Live[o.ID] = &metav1.PartialObjectMetadata{}
		}
	}
	if q.purpose == guard.Prune {
		return planner.Prune(objects, q.remaining, options)
	}
	return planner.Delete(objects, options)
}

// finish gives each step that removes its permit, and keeps one that has none.
func (r *Removal) finish(plan *planner.Plan, verdict guard.Verdict, pvcs []record.Member) {
	r.Plan, r.takes, r.claims = plan, verdict.Takes, verdict.Claims
	sets := record.SetsIn(r.Cluster)
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if step.Action.Removes() {
			r.permit(step, verdict)
		}
		if step.Action == planner.ActionKeep {
			step.Reason = cmp.Or(verdict.Kept[step.ID], step.Reason)
			r.Kept[step.ID] = step.Reason
			if r.Cluster.Presence(step.ID) == live.Unknown && !r.request.noPrune {
				r.Unreadable[step.ID] = true
			}
		}
		current := r.Cluster.Objects[step.ID]
		if _, member := r.request.policy.Members[step.ID]; member && step.Handling.Hook == nil && step.Action != planner.ActionAwait &&
			(r.Cluster.Missing[step.ID] || current != nil && (r.request.policy.NotOwnedReason(current, sets) != "" || record.IsStorage(current, step.ID.GroupKind()))) {
			r.notOurs = append(r.notOurs, step.ID)
		}
	}
	r.pvcs = slices.DeleteFunc(pvcs, func(m record.Member) bool { return r.Kept[statefulSetOf(m)] != "" })
}

func (r *Removal) permit(step *planner.Step, verdict guard.Verdict) {
	permit, allowed := verdict.Permits[step.ID]
	if !allowed {
		permit, allowed = verdict.PermitInCascade(step.ID)
	}
	switch confirmed := r.request.policy.Confirmed; {
	case !allowed:
		step.Action, step.Reason = planner.ActionKeep, "stays with its owner"
	case confirmed != nil && !confirmed[permit.Object().UID]:
		step.Action, step.Reason = planner.ActionKeep, "was not in the plan that was confirmed, and is left to its owner"
	default:
		r.Permits[step.ID] = permit
		step.Reason = cmp.Or(step.Reason, takenWith(step.ID, verdict))
		if slices.Contains(r.request.callers, step.ID) {
			step.Reason = "was registered at run time, and calls only backends that this run removes"
		}
	}
}

// takenWith names each Secret that goes with a target, and the first few of the other objects that a flag lets go.
func takenWith(target object.ID, verdict guard.Verdict) string {
	var names []string
	for _, secret := range verdict.Secrets[target] {
		names = append(names, secret.Short())
	}
	others := slices.DeleteFunc(slices.Clone(verdict.Takes[target]), func(id object.ID) bool { return slices.Contains(verdict.Secrets[target], id) })
	if len(others) > 0 {
		names = append(names, listOf(others))
	}
	if len(names) == 0 {
		return ""
	}
	return "takes " + strings.Join(names, ", ") + " with it"
}

func (r *Removal) losses() map[types.UID]bool {
	losses := map[types.UID]bool{}
	for id, permit := range r.Permits {
		losses[permit.Object().UID] = true
		for _, taken := range r.takes[id] {
			losses[r.Cluster.Objects[taken].UID] = true
		}
	}
	return losses
}

// Targets lists the objects that have a permit.
func (r *Removal) Targets() []object.ID {
	return slices.SortedFunc(maps.Keys(r.Permits), object.ID.Compare)
}

// Narrowed decides again after a later look at some of the cluster. It gives no permit that is new.
// By then a prune's apply has ended, so the pods that still run will go on running.
func (r *Removal) Narrowed(later *live.Observation) (*Removal, error) {
	q := r.request
	q.policy.Confirmed, q.keep, q.updating = r.losses(), maps.Clone(q.keep), nil
	maps.Copy(q.keep, r.Kept)
	return q.decide(r.Cluster.With(later))
}

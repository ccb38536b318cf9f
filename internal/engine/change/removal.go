package change

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// A Removal is a delete or a prune, with the guard's answer for each object.
// An object with neither a permit nor a reason to stay is gone already.
type Removal struct {
	// Plan is nil for a prune with no object in the cluster.
	Plan    *planner.Plan
	Permits map[manifest.ID]guard.Permit
	Kept    map[manifest.ID]string
	// Unreadable holds those of Kept that could not be read. They fail the run.
	Unreadable map[manifest.ID]bool
	// Cluster is what it was decided on.
	Cluster *live.Observation

	request removalRequest
	takes   map[manifest.ID][]manifest.ID
	// pvcs are those that the removed StatefulSets made, which the record takes in.
	pvcs []record.Member
	// notOurs are the members that are gone, or that someone else has taken.
	notOurs []manifest.ID
}

// A removalRequest is all that a Removal is decided from, but for the cluster.
type removalRequest struct {
	policy  guard.Policy
	purpose guard.Purpose
	options planner.Options
	// given are the manifests of a delete, and remaining those of the apply before a prune.
	given, remaining []*manifest.Object
	// members are to be removed too, and have no manifest.
	members []record.Member
	keep    map[manifest.ID]string
	// updating is as in [guard.Request].
	updating map[manifest.ID]bool
	noPrune  bool
}

func (r Request) removalRequest(policy guard.Policy) removalRequest {
	q := removalRequest{policy: policy, members: r.Absentees(), keep: map[manifest.ID]string{}, options: planner.Options{Hooks: r.Hooks, Order: r.Order}}
	if r.Deleting {
		given, hooksDone := r.deleteInput()
		for _, o := range slices.Concat(given, hooksDone) {
			if o.ID.GroupKind() != kinds.Config {
				policy.Manifests[o.ID] = o
			}
		}
		q.given, q.options.Order = given, cmp.Or(r.Order, planner.Order(r.Record.Order))
		q.options.DueHooks = r.dueHooks(given)
		q.members = slices.DeleteFunc(q.members, func(m record.Member) bool { return policy.Manifests[m.ID] != nil })
		return q
	}
	q.purpose, q.remaining, q.updating, q.noPrune = guard.Prune, r.Revision.Objects, policy.Remaining, r.NoPrune
	q.options.DeleteHooks = r.leavingHooks()
	q.options.DueHooks = r.dueHooks(q.options.DeleteHooks)
	for _, hook := range q.options.DeleteHooks {
		policy.Manifests[hook.ID] = hook
	}
	q.keep[live.NamespaceID(r.Set.Namespace)] = "holds the set's record"
	for _, m := range q.members {
		if r.NoPrune {
			q.keep[m.ID] = "left by --no-prune"
		} else if r.Rollback != nil && m.ID.GroupKind() == kinds.CRD {
			q.keep[m.ID] = "a rollback never deletes a CRD"
		}
	}
	return q
}

// decide lets the planner and the guard take turns until they agree. The planner
// knows what the objects that stay need in order to work, and the guard all the rest.
func (q removalRequest) decide(cluster *live.Observation) (*Removal, error) {
	q.given, q.options.DeleteHooks = q.withoutHooksOfMoved(q.given, cluster), q.withoutHooksOfMoved(q.options.DeleteHooks, cluster)
	q.options.DueHooks = stillDue(q.options.DueHooks, slices.Concat(q.given, q.options.DeleteHooks), cluster)
	r := &Removal{request: q, Cluster: cluster, Permits: map[manifest.ID]guard.Permit{}, Kept: map[manifest.ID]string{}, Unreadable: map[manifest.ID]bool{}}
	objects := r.listObjects()
	objects = slices.DeleteFunc(objects, func(o *manifest.Object) bool {
		return slices.ContainsFunc(q.options.DeleteHooks, func(hook *manifest.Object) bool { return hook.ID == o.ID && annotations.Read(hook).Hook != nil })
	})
	if q.purpose == guard.Prune && len(objects) == 0 && len(q.options.DueHooks) == 0 {
		return r, nil
	}
	pvcs := pvcsOf(slices.Concat(objects, q.remaining), cluster)
	pvcs = slices.DeleteFunc(pvcs, func(m record.Member) bool {
		return q.purpose == guard.Prune && q.policy.Manifests[statefulSetOf(m)] != nil
	})
	question := guard.Request{Policy: q.policy, Purpose: q.purpose, Cluster: cluster, Keep: maps.Clone(q.keep), Updating: q.updating}
	question.Members = maps.Clone(q.policy.Members)
	for _, m := range pvcs {
		question.Members[m.ID], objects = m, append(objects, ReadBack(m, cluster.Objects[m.ID]))
	}
	listed := make(map[manifest.ID]bool, len(objects))
	for _, o := range objects {
		listed[o.ID] = true
	}
	for told := maps.Clone(q.keep); ; {
		plan, err := q.plan(objects, cluster, told)
		if err != nil {
			return r, err
		}
		question.Targets = nil
		for _, step := range plan.Steps {
			if listed[step.ID] && (step.Action.Removes() || step.Action == planner.ActionKeep) {
				question.Targets = append(question.Targets, step.ID)
			}
			if step.Action == planner.ActionKeep && told[step.ID] == "" {
				question.Keep[step.ID], told[step.ID] = step.Reason, step.Reason
			}
		}
		if verdict := guard.Decide(question); !tell(told, verdict, cluster, listed) {
			r.finish(plan, verdict, pvcs)
			return r, nil
		}
	}
}

// tell adds to what the planner is told to keep, and reports whether there was any news.
// Of the objects that are not listed, it needs only custom resources, for their conversion webhooks.
func tell(told map[manifest.ID]string, verdict guard.Verdict, cluster *live.Observation, listed map[manifest.ID]bool) (news bool) {
	for id, reason := range verdict.Kept {
		if told[id] == "" {
			told[id], news = reason, true
		}
	}
	for id := range cluster.Objects {
		if !listed[id] && told[id] == "" && verdict.Stays(id) && listed[cluster.CRDID(id.GroupKind())] {
			told[id], news = "stays", true
		}
	}
	return news
}

// listObjects returns what to plan with. For a prune, that leaves out the members that are gone.
func (r *Removal) listObjects() []*manifest.Object {
	q := r.request
	// One object may go by two IDs, as an Ingress did in two groups.
	remaining := map[types.UID]manifest.ID{}
	for _, o := range q.remaining {
		if current := r.Cluster.Objects[o.ID]; current != nil {
			remaining[current.UID] = o.ID
		}
	}
	objects := slices.Clone(q.given)
	for _, m := range q.members {
		current := r.Cluster.Objects[m.ID]
		switch {
		case current != nil && remaining[current.UID] != manifest.ID{}:
			r.Kept[m.ID], r.notOurs = "is in the input as "+remaining[current.UID].String(), append(r.notOurs, m.ID)
		case r.Cluster.Missing[m.ID] && q.purpose == guard.Prune:
			r.notOurs = append(r.notOurs, m.ID)
		default:
			// What is left of a hook is only deleted: the hooks to run are the recorded ones.
			object := ReadBack(m, current)
			object.Object = annotations.WithoutHook(object)
			objects = append(objects, object)
		}
	}
	return objects
}

// plan passes both flags, because the planner's own guard lacks the facts to judge data and owners by.
func (q removalRequest) plan(objects []*manifest.Object, cluster *live.Observation, keep map[manifest.ID]string) (*planner.Plan, error) {
	options := q.options
	options.DeleteData, options.DeleteForeign, options.Keep, options.Cluster = true, true, keep, snapshotOf(cluster)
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
	r.Plan, r.takes = plan, verdict.Takes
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
			(r.Cluster.Missing[step.ID] || current != nil && (r.request.policy.Lost(current, sets) != "" || record.IsStorage(current, step.ID.GroupKind()))) {
			r.notOurs = append(r.notOurs, step.ID)
		}
	}
	r.pvcs = slices.DeleteFunc(pvcs, func(m record.Member) bool { return r.Kept[statefulSetOf(m)] != "" })
	plan.Findings = append(plan.Findings, r.passwordsOfKeptPVCs()...)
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
		if r.Permits[step.ID] = permit; len(verdict.Takes[step.ID]) > 0 && step.Reason == "" {
			step.Reason = "takes " + listOf(verdict.Takes[step.ID]) + " with it"
		}
	}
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
func (r *Removal) Targets() []manifest.ID {
	return slices.SortedFunc(maps.Keys(r.Permits), manifest.ID.Compare)
}

// Narrowed decides again after a later look at some of the cluster. It gives no permit that is new.
// By then a prune's apply has ended, so the pods that still run will go on running.
func (r *Removal) Narrowed(later *live.Observation) (*Removal, error) {
	q := r.request
	q.policy.Confirmed, q.keep, q.updating = r.losses(), maps.Clone(q.keep), nil
	maps.Copy(q.keep, r.Kept)
	return q.decide(r.Cluster.With(later))
}

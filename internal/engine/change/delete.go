package change

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func (d *decider) decideDelete() (err error) {
	covered := slices.DeleteFunc(slices.Clone(d.Record.Releases), func(r record.Release) bool { return !d.Selection.Covers(r.Header()) })
	if err := d.checkSubHelmfiles(covered); err != nil {
		return err
	}
	request := d.removalRequest(d.policy)
	for _, o := range request.given {
		if d.lacksSecrets(o.ID) && d.Hooks != planner.NoHooks {
			return refuse("the delete hook %s holds secret values, and no stored revision has them: give the set's files too, or --hooks none", o.ID.Short())
		}
	}
	if d.Removal, err = request.decide(d.Cluster); err != nil {
		return err
	}
	namespace := live.NamespaceID(d.Set.Namespace)
	d.keepRecord = d.Set.Given() && d.leavesMore(request)
	if _, removed := d.Removal.Permits[namespace]; removed && d.keepRecord {
		request.keep[namespace] = "holds the set's record, which lists what stays"
		if d.Removal, err = request.decide(d.Cluster); err != nil {
			return err
		}
	}
	if d.Set.Given() && !d.Record.Exists() {
		d.Removal.Plan.Findings = append(d.Removal.Plan.Findings, planner.Finding{Severity: planner.Warning, Code: "no-record",
			Message: NoSet(d.Set).Error()})
	}
	d.warnOfUnknownCommands(d.Removal.Plan, d.Record.Releases)
	d.Removal.Plan.Releases = uninstalls(d.Record.Releases)
	d.RecordNamespace, d.Main = split(d.Removal.Plan, func(s planner.Step) bool { return s.ID == namespace && s.Action.Removes() })
	d.Next.Members, d.Next.DependsOn = d.nextMembers(), nil
	d.notePostDeleteDue()
	return nil
}

// lacksSecrets reports a recorded hook whose secret values are in neither the input nor the stored revision.
func (r Request) lacksSecrets(id object.ID) bool {
	return r.Revision.byID[id] == nil && slices.ContainsFunc(r.Record.Manifests, func(m record.Manifest) bool { return m.ID == id && r.restored(m).Redacted })
}

// restored returns a recorded manifest with its secret values, if the stored revision has them.
func (r Request) restored(m record.Manifest) record.Manifest {
	if !m.Redacted {
		return m
	}
	if i := slices.IndexFunc(r.Stored, func(s record.Manifest) bool { return s.ID == m.ID && !s.Redacted }); i >= 0 {
		return r.Stored[i]
	}
	return m
}

// deleteInput returns the input, and the recorded Configs and hooks that it lacks:
// to leave a file out must not cost a keep mark, or a backup. Hooks that have run are left out.
func (r Request) deleteInput() (objects, hooksDone []*object.Object) {
	all := slices.Clone(r.Revision.Objects)
	for _, m := range r.Record.Manifests {
		sameConfig := func(o *object.Object) bool {
			return o.ID.GroupKind() == kinds.Config && reflect.DeepEqual(o.Object, m.Content.Object)
		}
		if r.Revision.byID[m.ID] == nil && !slices.ContainsFunc(r.Revision.Objects, sameConfig) {
			all = append(all, r.restored(m).Object())
		}
	}
	for _, o := range all {
		if hook := annotations.Read(o).Hook; r.Record.PreDeleteDone && hook != nil && slices.Equal(hook.Phases, []annotations.Phase{annotations.PreDelete}) {
			hooksDone = append(hooksDone, o)
		} else {
			objects = append(objects, o)
		}
	}
	return objects, hooksDone
}

// leavesMore reports whether the delete keeps members that a later one could remove:
// with more flags, more rights, or once nothing uses them.
func (d *decider) leavesMore(request removalRequest) bool {
	if len(d.Removal.Unreadable) > 0 {
		return true
	}
	kept := slices.Collect(maps.Keys(d.Removal.Kept))
	kept = slices.DeleteFunc(kept, func(id object.ID) bool {
		_, member := d.policy.Members[id]
		return !member && !slices.ContainsFunc(d.Removal.pvcs, func(m record.Member) bool { return m.ID == id })
	})
	if len(kept) == 0 {
		return false
	}
	// A workload that runs on for the sake of another object, as an operator does, can go once that has been removed by hand.
	if slices.ContainsFunc(kept, func(id object.ID) bool {
		return slices.Contains(kinds.Servers, id.GroupKind()) && !slices.Contains(d.Removal.notOurs, id) && d.Cluster.Objects[id] != nil &&
			guard.KeepOf(d.Cluster.Objects[id].Manifest(), nil).Or(d.policy.Members[id].Keep).OnDelete == ""
	}) {
		return true
	}
	later := d.Cluster.With(live.NewObservation())
	clear(later.Unlisted)
	maps.DeleteFunc(later.Objects, func(id object.ID, _ *live.Object) bool {
		_, member := d.policy.Members[id]
		return (kinds.IsWorkload(id.GroupKind()) && id.GroupKind() != kinds.StatefulSet || slices.Contains(admission.CallerKinds, id.GroupKind())) && !member
	})
	request.policy.DeleteData, request.policy.DeleteForeign, request.policy.Confirmed = true, true, nil
	thorough, err := request.decide(later)
	return err != nil || slices.ContainsFunc(kept, func(id object.ID) bool { return thorough.Permits[id].Object() != nil })
}

// NoSet is the error for a name that has no record.
func NoSet(name record.Name) error {
	return fmt.Errorf("there is no set %s; kdag list shows those that there are", name)
}

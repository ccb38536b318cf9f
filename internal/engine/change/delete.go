package change

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

func (c *ChangeSet) decideDelete() (err error) {
	request := c.removalRequest(c.policy)
	for _, o := range request.given {
		if c.lacksSecrets(o.ID) && c.Hooks != planner.NoHooks {
			return refuse("the delete hook %s holds secret values, and no stored revision has them: give the set's files too, or --hooks none", o.ID.Short())
		}
	}
	if c.Removal, err = request.decide(c.Cluster); err != nil {
		return err
	}
	namespace := live.NamespaceID(c.Set.Namespace)
	c.KeepRecord = c.Set.Given() && c.leavesMore(request)
	if _, removed := c.Removal.Permits[namespace]; removed && c.KeepRecord {
		request.keep[namespace] = "holds the set's record, which lists what stays"
		if c.Removal, err = request.decide(c.Cluster); err != nil {
			return err
		}
	}
	if c.Set.Given() && !c.Record.Exists() {
		c.Removal.Plan.Findings = append(c.Removal.Plan.Findings, planner.Finding{Severity: planner.Warning, Code: "no-record",
			Message: NoSet(c.Set).Error()})
	}
	c.RecordNamespace, c.Main = split(c.Removal.Plan, func(s planner.Step) bool { return s.ID == namespace && s.Action.Removes() })
	c.Next.Members = c.nextMembers()
	c.notePostDeleteDue()
	return nil
}

// lacksSecrets reports a recorded hook whose secret values are in neither the input nor the stored revision.
func (r Request) lacksSecrets(id manifest.ID) bool {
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
func (r Request) deleteInput() (objects, hooksDone []*manifest.Object) {
	all := slices.Clone(r.Revision.Objects)
	for _, m := range r.Record.Manifests {
		sameConfig := func(o *manifest.Object) bool {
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
func (c *ChangeSet) leavesMore(request removalRequest) bool {
	if len(c.Removal.Unreadable) > 0 {
		return true
	}
	kept := slices.Collect(maps.Keys(c.Removal.Kept))
	kept = slices.DeleteFunc(kept, func(id manifest.ID) bool {
		_, member := c.policy.Members[id]
		return !member && !slices.ContainsFunc(c.Removal.pvcs, func(m record.Member) bool { return m.ID == id })
	})
	if len(kept) == 0 {
		return false
	}
	later := c.Cluster.With(live.NewObservation())
	clear(later.Unlisted)
	maps.DeleteFunc(later.Objects, func(id manifest.ID, _ *live.Object) bool {
		_, member := c.policy.Members[id]
		return (id.GroupKind() == kinds.Pod || id.GroupKind() == kinds.Job) && !member
	})
	request.policy.DeleteData, request.policy.DeleteForeign, request.policy.Confirmed = true, true, nil
	thorough, err := request.decide(later)
	return err != nil || slices.ContainsFunc(kept, func(id manifest.ID) bool { return thorough.Permits[id].Object() != nil })
}

// NoSet is the error for a name that has no record.
func NoSet(name record.Name) error {
	return fmt.Errorf("there is no set %s; kdag list shows those that there are", name)
}

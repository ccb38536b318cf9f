package change

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/config"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// Absentees lists the members that are not in the input, and so are to be
// removed. With --only, none is, but for those that a rollback selects. Nor is one that the Selection leaves alone.
func (r Request) Absentees() []record.Member {
	if len(r.Only) > 0 && !r.Deleting && r.Rollback == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Record.Members), func(m record.Member) bool {
		if r.Deleting {
			return r.Revision.byID[m.ID] != nil
		}
		return r.Revision.Has(m.ID) || r.statefulSetIsBack(m) || !r.mayPrune(m.ID) || !r.Selection.Covers(m.Release.To) || r.isLastingHook(m)
	})
}

// statefulSetIsBack reports a PVC whose StatefulSet is in the input again, and has taken it back.
func (r Request) statefulSetIsBack(m record.Member) bool {
	return m.StatefulSet != "" && r.Revision.Has(statefulSetOf(m))
}

// statefulSetOf returns the member that made a PVC: its StatefulSet, or the owner of that.
func statefulSetOf(pvc record.Member) object.ID {
	return cmp.Or(pvc.Owner, object.ID{Group: kinds.StatefulSet.Group, Kind: kinds.StatefulSet.Kind, Namespace: pvc.ID.Namespace, Name: pvc.StatefulSet})
}

// ReadBack makes an object to plan with out of a member and what the cluster has of it, which may be nil.
func ReadBack(m record.Member, current *live.Object) *object.Object {
	if current == nil {
		current = &live.Object{}
		current.SetGroupVersionKind(m.ID.GroupKind().WithVersion("v1"))
		current.Name = m.ID.Name
	}
	obj := current.Manifest()
	obj.ID, obj.Source, obj.Release = m.ID, m.Source(), m.Release.To
	return obj
}

func keepSelectors(objects []*object.Object) []selector.Selector {
	var merged config.Config
	for _, o := range objects {
		if o.ID.GroupKind() == kinds.Config {
			_ = merged.Add(o) // the planner reports the faults
		}
	}
	return merged.KeepSelectors()
}

// markedMembers returns the members, each with every keep mark that its manifest or a Config gives it, now or at the last run.
// The marks are stored, so that they hold when the manifest, the Config or the working directory has gone.
func (r Request) markedMembers(cluster *live.Observation, given, recorded []selector.Selector) map[object.ID]record.Member {
	members, rebase := r.Record.ByID(), r.rebaser()
	for id, m := range members {
		obj := r.Revision.byID[id]
		if obj != nil {
			m.Keep = guard.KeepOf(obj, given).Or(m.Keep)
		}
		if len(given)+len(recorded) > 0 {
			// Only the Configs are asked: a mark on the live object counts only while it is there.
			then := ReadBack(m, cluster.Objects[id])
			now := *then
			now.Source = rebase(then.Source)
			if guard.Selects(recorded, then) || obj == nil && (guard.Selects(given, then) || guard.Selects(given, &now)) {
				m.Keep = m.Or(record.Keep{OnDelete: annotations.InConfig, OnPrune: annotations.InConfig})
			}
		}
		members[id] = m
	}
	return members
}

// rebaser returns a function that converts a recorded path to one from today's
// working directory. It goes by a member whose file has the same name at another path.
func (r Request) rebaser() func(object.Source) object.Source {
	for _, m := range r.Record.Members {
		obj := r.Revision.byID[m.ID]
		if obj == nil || m.File == obj.Source.File || filepath.Base(m.File) != filepath.Base(obj.Source.File) {
			continue
		}
		convert := func(path string) string {
			relative, err := filepath.Rel(filepath.Dir(m.File), path)
			if err != nil || path == "" {
				return path
			}
			return filepath.Join(filepath.Dir(obj.Source.File), relative)
		}
		return func(s object.Source) object.Source { s.File, s.Base = convert(s.File), convert(s.Base); return s }
	}
	return func(s object.Source) object.Source { return s }
}

// nextMembers lists those of the record that still count, and the new ones. Those of the input come first, in its order.
func (d *decider) nextMembers() []record.Member {
	members := maps.Clone(d.policy.Members)
	for _, step := range slices.Concat(d.Main.Steps, stepsOf(d.Main.OnFailure)) {
		if step.Action == planner.ActionApply && step.ID.Run == 0 && !d.Deleting {
			m := members[step.ID]
			m.ID, m.Origin, m.Hook, m.StatefulSet = step.ID, record.OriginOf(step.Object.Source), step.Handling.Hook != nil, ""
			m.Inherited, m.Owner = false, object.ID{}
			m.Release.To, m.Keep = step.Object.Release, guard.KeepOf(step.Object, d.policy.Selectors).Or(m.Keep)
			members[step.ID] = m
		}
	}
	var order []object.ID
	if !d.isPartial() && !d.Deleting {
		for _, o := range d.Revision.Objects {
			order = append(order, o.ID)
		}
	}
	for _, m := range d.Record.Members {
		order = append(order, m.ID)
		if !d.Deleting && d.statefulSetIsBack(members[m.ID]) {
			delete(members, m.ID)
		}
	}
	for _, m := range d.Removal.pvcs {
		members[m.ID], order = m, append(order, m.ID)
	}
	for id, claims := range d.Removal.claims {
		if m, member := members[id]; member {
			m.Claims = claims
			members[id] = m
		}
	}
	for _, id := range d.Removal.notOurs {
		delete(members, id)
	}
	order = append(order, slices.SortedFunc(maps.Keys(members), object.ID.Compare)...)
	next := make([]record.Member, 0, len(members))
	for _, id := range order {
		if m, listed := members[id]; listed {
			next = append(next, m)
			delete(members, id)
		}
	}
	return next
}

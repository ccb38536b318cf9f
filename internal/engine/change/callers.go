package change

import (
	"slices"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
)

// A caller is a webhook configuration or an APIService that is not the run's own, and whose backend the run may remove.
// Controllers register these at run time. Left with no backend, one could refuse every write to the cluster.
type caller struct {
	*object.Object
	// backends has, for each Service that it calls, the objects to remove whose loss would leave that Service without pods.
	backends map[object.ID]backend
}

// A backend is down once its Service has gone, or all its workloads have. Each is set only if the run may remove it.
type backend struct {
	service   object.ID
	workloads []object.ID
}

// callersOf returns the callers of some objects to remove, and those that an earlier decision found.
func (q removalRequest) callersOf(objects []*object.Object, cluster *live.Observation) (callers []caller) {
	listed := make(map[object.ID]*object.Object, len(objects))
	for _, o := range objects {
		if cluster.Objects[o.ID] != nil {
			listed[o.ID] = o
		}
	}
	for id, current := range cluster.Objects {
		if _, member := q.policy.Members[id]; member || q.policy.Manifests[id] != nil || !slices.Contains(admission.CallerKinds, id.GroupKind()) {
			continue
		}
		c, affected := caller{current.Manifest(), map[object.ID]backend{}}, slices.Contains(q.callers, id)
		c.Object.Object = annotations.WithoutHook(c.Object)
		for _, service := range admission.ServicesOf(c.Object) {
			b := backend{workloads: q.lastWorkloadsOf(cluster.Objects[service], listed, cluster)}
			if listed[service] != nil {
				b.service = service
			}
			c.backends[service], affected = b, affected || listed[service] != nil || b.workloads != nil
		}
		if affected {
			callers = append(callers, c)
		}
	}
	slices.SortFunc(callers, func(a, b caller) int { return a.ID.Compare(b.ID) })
	return callers
}

// lastWorkloadsOf returns the workloads that a Service, which may be nil, selects, if all of them are listed for removal.
func (q removalRequest) lastWorkloadsOf(service *live.Object, listed map[object.ID]*object.Object, cluster *live.Observation) (ids []object.ID) {
	if service == nil || service.Content == nil {
		return nil
	}
	selector := field.StringMap(service.Content.Object, "spec", "selector")
	serves := func(o *object.Object) bool {
		return o.ID.Namespace == service.Namespace && slices.Contains(kinds.Servers, o.ID.GroupKind()) && pods.Selected(pods.Templates(o), selector)
	}
	for id, current := range cluster.Objects {
		if id.Namespace != service.Namespace || !serves(current.Manifest()) {
			continue
		}
		if listed[id] == nil {
			return nil
		}
		ids = append(ids, id)
	}
	if slices.ContainsFunc(q.remaining, serves) {
		return nil
	}
	return ids
}

// settleCallers keeps each caller of which some backend is not removed, and the backends of each caller that stays. It reports whether it kept more.
func settleCallers(callers []caller, verdict guard.Verdict, cluster *live.Observation, kept map[object.ID]string) (grew bool) {
	stays := func(id object.ID) bool { return verdict.Permits[id].Object() == nil }
	keep := func(id object.ID, reason string) {
		if id.Name != "" && kept[id] == "" {
			kept[id], grew = reason, true
		}
	}
	for _, c := range callers {
		served := slices.ContainsFunc(field.Maps(c.Object.Object, "webhooks"), func(w map[string]any) bool { return field.String(w, "clientConfig", "url") != "" })
		for service, b := range c.backends {
			served = served || stays(b.service) && !cluster.Missing[service] && (b.workloads == nil || slices.ContainsFunc(b.workloads, stays))
		}
		if served {
			keep(c.ID, "is not part of this, and calls a backend that stays")
		}
		for _, b := range c.backends {
			for _, id := range append(slices.Clone(b.workloads), b.service) {
				if kept[c.ID] != "" {
					keep(id, "is needed to serve "+c.ID.Short()+", which stays")
				}
			}
		}
	}
	return grew
}

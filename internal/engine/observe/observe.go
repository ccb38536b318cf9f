// Package observe reads a cluster into an Observation. It writes nothing, and
// decides nothing: what it could not read is Unknown, and never Absent.
package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/readiness"
)

// discoveryAge is how old discovery may be before a removal.
const discoveryAge = time.Second

// Reads are the objects that a run must know of.
type Reads struct {
	Manifests []*object.Object
	// Applying is set if the manifests are to be applied. Otherwise only the hooks among them are.
	Applying bool
	// Members have no manifest.
	Members []record.Member
	// Set is zero for a run with no name.
	Set record.Name
}

// statusDepth is how much of a kind an apply must read. A CRD is too large to
// read for its status alone, a webhook configuration is read for its CA, a CronJob for its defaults, and a PV for its reclaim policy.
func statusDepth(kind schema.GroupKind) client.Depth {
	if readiness.ReadsStatus(kind) && kind != kinds.CRD || kinds.IsWebhooks(kind) || kind == kinds.CronJob || kind == kinds.PV {
		return client.Whole
	}
	return client.Metadata
}

// planningDepth is how much of a kind the planner reads, for an object with no manifest.
func planningDepth(kind schema.GroupKind) client.Depth {
	if readiness.ReadsStatus(kind) || kind.Group == kinds.Role.Group || kind.Group == kinds.MutatingWebhooks.Group || kind == kinds.CronJob {
		return client.Whole
	}
	return client.Metadata
}

// Wants lists the objects, and then their Namespaces, which the user may have no right to read.
func (r Reads) Wants() (wants []watch.Want, required int) {
	for _, o := range r.Manifests {
		want := watch.Want{ID: o.ID, Version: o.GroupVersionKind().Version}
		if r.Applying || annotations.Read(o).Hook != nil {
			want.Depth = statusDepth(o.ID.GroupKind())
		}
		wants = append(wants, want)
	}
	for _, m := range r.Members {
		wants = append(wants, watch.Want{ID: m.ID, Depth: planningDepth(m.ID.GroupKind())})
	}
	required = len(wants)
	namespaces := map[string]bool{r.Set.Namespace: true}
	for _, w := range wants {
		namespaces[w.ID.Namespace] = true
	}
	for _, o := range r.Manifests {
		if o.Release != nil {
			namespaces[o.Release.Namespace] = true
		}
	}
	for _, w := range wants {
		if w.ID.GroupKind() == kinds.Namespace {
			delete(namespaces, w.ID.Name)
		}
	}
	delete(namespaces, "")
	for name := range namespaces {
		wants = append(wants, watch.Want{ID: live.NamespaceID(name)})
	}
	return wants, required
}

// A Cache serves the objects of [Reads.Wants].
type Cache interface {
	Load(context.Context)
	Get(context.Context, object.ID) (*live.Object, error)
}

// Take reads some objects through a new cache, and the records of the other sets that they name.
func Take(ctx context.Context, api client.API, cache Cache, reads Reads) (*live.Observation, error) {
	unserved, err := unservedKinds(ctx, api, reads)
	if err != nil {
		return nil, err
	}
	s := newObserver(api, live.NewObservation())
	wants, required := reads.Wants()
	cache.Load(ctx)
	client.InParallel(wants, func(_ int, w watch.Want) {
		current, err := cache.Get(ctx, w.ID)
		if current == nil {
			err = cmp.Or(err, unserved[w.ID.GroupKind()])
		}
		s.set(w.ID, current, err)
	})
	for _, w := range wants[:required] {
		if err := s.cluster.Errors[w.ID]; apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return nil, fmt.Errorf("missing rights: %w", err)
		}
	}
	if s.namesOtherSet(reads.Set) {
		s.readSets(ctx, reads.Set.Namespace)
	}
	return s.cluster, ctx.Err() // an observation that was cut short must not pass for a whole one
}

// unservedKinds finds the kinds, among those to remove, that discovery lacks
// though their objects may exist: a CRD that serves no version still stores them.
func unservedKinds(ctx context.Context, api client.API, reads Reads) (map[schema.GroupKind]error, error) {
	unknown := map[schema.GroupKind]bool{}
	for _, m := range reads.Members {
		unknown[m.ID.GroupKind()] = true
	}
	for _, o := range reads.Manifests {
		if !reads.Applying {
			unknown[o.ID.GroupKind()] = true
		}
	}
	dropServed := func() bool {
		maps.DeleteFunc(unknown, func(kind schema.GroupKind, _ bool) bool {
			_, err := api.ResolveNear(kind.WithVersion(""))
			return err == nil
		})
		return len(unknown) == 0
	}
	if dropServed() {
		return nil, nil
	}
	if err := api.Discover(ctx, time.Now().Add(-discoveryAge)); err != nil || dropServed() {
		return nil, err
	}
	return crdsOf(ctx, api, unknown)
}

// crdsOf returns an error for each kind that an Established CRD defines.
func crdsOf(ctx context.Context, api client.API, unknown map[schema.GroupKind]bool) (map[schema.GroupKind]error, error) {
	groups, served := map[string]bool{}, map[string]bool{}
	for kind := range unknown {
		groups[kind.Group] = true
	}
	for _, resource := range api.Served() {
		served[resource.Plural+"."+resource.Group] = true
	}
	crds, _, err := api.ListWanted(ctx, client.Query{Resource: client.CRDs}, func(crd *live.Object) bool {
		_, group, _ := strings.Cut(crd.Name, ".")
		return groups[group] && !served[crd.Name] && !crd.Terminating()
	})
	if err != nil && !apierrors.IsForbidden(err) && !apierr.NoRoute(err) {
		return nil, err
	}
	found := map[schema.GroupKind]error{}
	for _, listed := range crds {
		crd, err := api.Get(ctx, client.CRDs.At("", listed.Name), client.Whole)
		if err != nil {
			return nil, err
		}
		if crd != nil && readiness.Of(crd.Content).State == readiness.Ready && unknown[kinds.DefinedBy(crd.Content.Object)] {
			found[kinds.DefinedBy(crd.Content.Object)] = fmt.Errorf("its CRD %s exists, and its kind is not served", crd.Name)
		}
	}
	return found, nil
}

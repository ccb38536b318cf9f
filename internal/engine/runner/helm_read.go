package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/helmstore"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// helmRecords lists Helm's own records, and remembers them, so that the render and the decision share one request.
type helmRecords struct {
	api client.API
	// adopts also looks for the records of Helm's ConfigMap driver.
	adopts bool

	mu       sync.Mutex
	records  map[string]helmrelease.Records
	unlisted map[string]error
}

// of returns the records of some releases, and of any that were asked for before. The map must not be changed.
func (h *helmRecords) of(ctx context.Context, releases []*object.Release, set *record.Record) (map[string]helmrelease.Records, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var wanted []*object.Release
	for _, release := range releases {
		if _, known := h.records[release.String()]; !known {
			wanted = append(wanted, release)
		}
	}
	found, unlisted := map[string]helmrelease.Records{}, map[string]error{}
	maps.Copy(found, h.records)
	maps.Copy(unlisted, h.unlisted)
	for _, inConfigMaps := range []bool{false, true} {
		var names []string
		for _, release := range wanted {
			entry := set.Release(release)
			if !inConfigMaps || len(found[release.String()]) == 0 && (entry == nil && h.adopts || entry != nil && entry.Helm.InConfigMaps) {
				names = append(names, release.String())
			}
		}
		listing, err := helmstore.List(ctx, h.api, names, inConfigMaps)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			found[name] = listing.Records[name]
		}
		if !inConfigMaps {
			maps.Copy(unlisted, listing.Unlisted)
		}
	}
	h.records, h.unlisted = found, unlisted
	return found, nil
}

// refusal returns the error of a user who may not list the records in a namespace, or nil.
func (h *helmRecords) refusal(namespace string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.unlisted[namespace]
}

// forget has the next call list the records again.
func (h *helmRecords) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.records, h.unlisted = nil, nil
}

// readHelm adds Helm's records to a request. It lists, as members, what Helm has of each release that it has changed or that is adopted from it.
func (r *Runner) readHelm(ctx context.Context, request *change.Request) (_ []record.Member, err error) {
	releases := request.HelmReleases()
	if request.Helm, err = r.helm.of(ctx, releases, request.Record); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var inherited []record.Member
	err = client.TryInParallel(releases, func(release *object.Release) error {
		if err := r.helm.refusal(release.Namespace); err != nil && request.Adopt && request.Record.Release(release) == nil {
			return fmt.Errorf("read Helm's record of release %s: %w", release, err)
		}
		if !request.HelmIsAhead(release) {
			return nil
		}
		// After a failed upgrade, the cluster has objects of both revisions.
		records := request.Helm[release.String()]
		base, err := helmstore.Read(ctx, r.api, records.Base())
		latest := base
		if err == nil && records.Base() != records.Latest() {
			latest, err = helmstore.Read(ctx, r.api, records.Latest())
		}
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		inherited = append(inherited, request.Inherited(release, append(base.Objects(), latest.Objects()...), client.ScopeIn(r.api))...)
		return request.CheckHelmsRelease(release, base)
	})
	slices.SortFunc(inherited, func(a, b record.Member) int { return a.ID.Compare(b.ID) })
	return inherited, err
}

package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/helmstore"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// A ChartCluster answers what charts ask of a cluster while they are rendered. It writes nothing.
type ChartCluster struct {
	api client.API
	// reached waits for discovery.
	reached func() error
	adopt   bool
	helm    *helmRecords
	store   setstore.Store

	// record is read once, by load.
	loading sync.Once
	record  *record.Record
	loadErr error

	// version is the server's, which is asked for once.
	asking     sync.Once
	version    string
	versionErr error
}

// NewChartCluster is for a run with those options. reached must wait until the client's discovery has been read.
func NewChartCluster(api client.API, reached func() error, o run.Options) *ChartCluster {
	c := &ChartCluster{api: api.Limited(cmp.Or(o.Parallel, defaultParallel)), reached: reached, adopt: o.Adopt}
	c.helm = &helmRecords{api: c.api, adopts: o.Adopt}
	c.store, c.loadErr = storeOf(c.api, o)
	return c
}

// lookupCluster returns a ChartCluster for lookups only. It has neither the set's record nor Helm's.
func (r *Runner) lookupCluster() *ChartCluster {
	return &ChartCluster{api: r.api, reached: r.discovered}
}

// Capabilities is as in [object.Cluster].
func (c *ChartCluster) Capabilities(ctx context.Context) (kubeVersion string, apiVersions []string, err error) {
	if err := c.reached(); err != nil {
		return "", nil, err
	}
	for kind := range c.api.Served() {
		for _, r := range c.api.Versions(kind) {
			apiVersions = append(apiVersions, r.GroupVersion().String(), r.GroupVersion().String()+"/"+r.Kind)
		}
	}
	for _, version := range c.api.Down() {
		apiVersions = append(apiVersions, version.String(), version.String()+"/*")
	}
	slices.Sort(apiVersions)
	c.asking.Do(func() { c.version, c.versionErr = c.api.Version(ctx) })
	return c.version, slices.Compact(apiVersions), c.versionErr
}

// Lookup is as in [object.Cluster].
func (c *ChartCluster) Lookup(ctx context.Context, lookup object.Lookup) (map[string]any, error) {
	if err := c.reached(); err != nil {
		return nil, err
	}
	resource, err := c.api.Resolve(schema.FromAPIVersionAndKind(lookup.APIVersion, lookup.Kind))
	if errors.Is(err, client.ErrUnknownKind) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !resource.Namespaced {
		lookup.Namespace = ""
	}
	if lookup.Name != "" {
		if resource.Namespaced && lookup.Namespace == "" {
			return nil, nil
		}
		found, err := c.api.Get(ctx, resource.At(lookup.Namespace, lookup.Name), client.Whole)
		if found == nil {
			return nil, err
		}
		return found.Content.Object, nil
	}
	listed, err := c.api.List(ctx, client.Query{Resource: resource, Namespace: lookup.Namespace, Depth: client.Whole})
	items := make([]any, len(listed))
	for i, item := range listed {
		items[i] = item.Content.Object
	}
	return map[string]any{"apiVersion": lookup.APIVersion, "kind": lookup.Kind + "List", "items": items}, err
}

func (c *ChartCluster) load(ctx context.Context) error {
	c.loading.Do(func() {
		c.record, c.loadErr = &record.Record{}, cmp.Or(c.loadErr, c.reached())
		if c.loadErr == nil && c.store.Name.Given() {
			c.record, c.loadErr = c.store.Load(ctx)
		}
	})
	return c.loadErr
}

// Basis names the cluster, the set and the version of its record. A render for the same basis need not be repeated.
func (c *ChartCluster) Basis(ctx context.Context) string {
	if c.load(ctx) != nil {
		return ""
	}
	return fmt.Sprint(c.api.Server(), " ", c.store.Name, " ", c.record.Location.UID, " ", c.record.Location.ResourceVersion, " ", c.adopt)
}

// Installed is as in [object.Cluster]. Helm's own record counts until the set has installed the release.
func (c *ChartCluster) Installed(ctx context.Context, release *object.Release) (*object.Installed, error) {
	if err := c.load(ctx); err != nil {
		return nil, err
	}
	entry := c.record.Release(release)
	revision, blob := c.record.LatestWith(release.String())
	// An adoption that was killed has an entry and has stored nothing. It must not generate new passwords now.
	if entry == nil || revision == nil {
		if byHelm, err := c.installedByHelm(ctx, release); byHelm != nil || err != nil {
			return byHelm, err
		}
	}
	if entry == nil {
		return c.installedBefore(ctx, release)
	}
	installed := &object.Installed{Release: entry.Header(), NextRevision: 1}
	if entry.Installed {
		records, err := c.helmRecordsOf(ctx, release)
		if err != nil {
			return nil, err
		}
		installed.NextRevision = max(entry.LastNumber(), helmrelease.Number(records.Latest()), 1) + 1
		installed.UninstalledByHelm = records.Uninstalled(entry) && c.helm.refusal(release.Namespace) == nil
	}
	if revision == nil {
		return installed, nil
	}
	stored, err := c.store.ReadRelease(ctx, c.record, revision, blob)
	if stored != nil || err != nil {
		installed.Release = stored
		return installed, err
	}
	// The blob went with the release's namespace, and so did the release.
	namespace, err := c.api.Get(ctx, client.Namespaces.At("", release.Namespace), client.Metadata)
	if err == nil && (namespace == nil || namespace.Terminating()) {
		return nil, nil
	}
	return installed, nil
}

func (c *ChartCluster) installedByHelm(ctx context.Context, release *object.Release) (*object.Installed, error) {
	if !c.adopt {
		return nil, nil
	}
	records, err := c.helmRecordsOf(ctx, release)
	if err != nil || !records.Exists() {
		return nil, err
	}
	content, err := helmstore.Read(ctx, c.api, records.Base())
	if err != nil {
		return nil, err
	}
	installed := &object.Installed{NextRevision: 1, Release: content.Release()}
	if records.LastDeployed() != nil {
		installed.NextRevision = helmrelease.Number(records.Latest()) + 1
	}
	return installed, nil
}

// helmRecordsOf returns Helm's records of a release. It lists those of the set's other releases too, so that one request serves them all.
func (c *ChartCluster) helmRecordsOf(ctx context.Context, release *object.Release) (helmrelease.Records, error) {
	if release.InKustomization {
		return nil, nil
	}
	releases := []*object.Release{release}
	for _, entry := range c.record.Releases {
		if header := entry.Header(); !header.Prerendered() && !header.Same(release) {
			releases = append(releases, header)
		}
	}
	records, err := c.helm.of(ctx, releases, c.record)
	return records[release.String()], err
}

// installedBefore gives the last render of a release that has left the set. Its claims have stayed, and need the same passwords.
func (c *ChartCluster) installedBefore(ctx context.Context, release *object.Release) (*object.Installed, error) {
	revision, blob := c.record.LatestWith(release.String())
	if revision == nil {
		return nil, nil
	}
	stored, err := c.store.ReadRelease(ctx, c.record, revision, blob)
	if stored == nil {
		return nil, err
	}
	stored.Revision, stored.Traced = 1, stored.Traced && stored.Revision == 1
	return &object.Installed{Release: stored, NextRevision: 1}, nil
}

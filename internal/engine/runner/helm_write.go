package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/helmstore"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// helmTimeAfterInterrupt bounds the writing of Helm's records by a run that was interrupted, and needs its last seconds for its own record.
const helmTimeAfterInterrupt = 2 * time.Second

// A helmWriter keeps Helm's own records of an apply's releases up to date. Its failures are warnings: the set's record is the source of truth.
type helmWriter struct {
	*execution
	// contents gives Helm's form of each release as the run applies it, and whether that is whole. Each is worked out once.
	contents map[string]func() (*helmrelease.Content, bool)

	mu sync.Mutex
	// records are those that exist, by release.
	records map[string]helmrelease.Records
}

func (e *execution) newHelmWriter() *helmWriter {
	w := &helmWriter{execution: e, contents: map[string]func() (*helmrelease.Content, bool){}, records: map[string]helmrelease.Records{}}
	manifests := sync.OnceValue(func() map[string][]record.Manifest {
		all, byRelease := e.changes.Commit.Objects, map[string][]record.Manifest{}
		if all == nil {
			for _, o := range e.changes.Input {
				all = append(all, record.ManifestOf(o))
			}
		}
		for _, m := range all {
			byRelease[m.Release.String()] = append(byRelease[m.Release.String()], m)
		}
		return byRelease
	})
	for _, r := range e.changes.Commit.Releases {
		if r.KeepsInHelm() {
			w.records[r.String()] = e.changes.Helm[r.String()]
			w.contents[r.String()] = sync.OnceValues(func() (*helmrelease.Content, bool) {
				return change.HelmContent(r.Release, manifests()[r.String()], e.changes.Policy, e.reporter.Hider)
			})
		}
	}
	return w
}

// prepare works out the contents that are sure to be needed. It is called beside the stages.
func (w *helmWriter) prepare() {
	for _, r := range w.changes.Commit.Releases {
		if r.KeepsInHelm() && r.Revised && w.changes.Commit.History > 0 {
			w.contents[r.String()]()
		}
	}
}

// free is as in [journal.Set.FreeHelmRecord].
func (w *helmWriter) free(ctx context.Context, namespace string, evenLast bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(w.records)) {
		records := w.records[name]
		if len(records) > 0 && records[0].Namespace == namespace && !records.InConfigMaps() && (evenLast || records[0] != records.Base()) {
			w.records[name] = records[1:]
			return helmstore.Remove(ctx, w.api, records[:1]) == nil
		}
	}
	return false
}

// sync brings Helm's records into line with the set's record, and notes there what it wrote.
func (w *helmWriter) sync(ctx context.Context) {
	if w.clock.root.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, helmTimeAfterInterrupt)
		defer cancel()
	}
	w.set.Edit(func(r *record.Record) {
		entries := slices.Clone(r.Releases)
		client.InParallel(r.Releases, func(i int, entry record.Release) {
			if w.contents[entry.String()] != nil {
				entries[i].Helm = w.syncRelease(ctx, r, entry)
			}
		})
		r.Releases = entries
	})
}

func (w *helmWriter) syncRelease(ctx context.Context, set *record.Record, entry record.Release) record.HelmRecords {
	records, written := w.records[entry.String()], entry.Helm
	plan := records.Sync(entry, w.helm.refusal(entry.Namespace) == nil, entry.Limit(w.changes.Commit.History))
	var uid types.UID
	err := client.TryInParallel(plan.Write, func(revision record.ReleaseRevision) error {
		reply, err := w.write(ctx, set, entry, revision)
		if err == nil && revision.Number == entry.Present().Number {
			uid = reply.UID
		}
		return err
	})
	isRefused := errors.Is(err, helmrelease.ErrTooLarge) || apierr.Code(err)/100 == 4
	if err != nil {
		w.reporter.WarnQuoting(object.ID{}, "Helm's record of release "+entry.String()+" could not be written, so Helm does not list it", err.Error())
	}
	switch {
	case isRefused:
		// An older record would show the wrong version, and helm uninstall would act on it.
		written.Latest, written.UID, plan.Supersede, plan.Remove = entry.Present().Number, "", nil, records
	case err != nil:
		return written
	case len(plan.Write) > 0:
		written.Latest, written.UID = entry.Present().Number, uid
	}
	var tidying errgroup.Group
	tidying.Go(func() error { return helmstore.Remove(ctx, w.api, plan.Remove) })
	for _, old := range plan.Supersede {
		tidying.Go(func() error { return helmstore.Supersede(ctx, w.api, old) })
	}
	if err := tidying.Wait(); err != nil {
		w.reporter.WarnQuoting(object.ID{}, "Helm's older records of release "+entry.String()+" are out of date", err.Error())
	}
	return written
}

// write stores one revision. Any but the present one is read from the set's history, and is passed over if it cannot be.
func (w *helmWriter) write(ctx context.Context, set *record.Record, entry record.Release, revision record.ReleaseRevision) (*live.Object, error) {
	content, whole := w.contents[entry.String()]()
	if revision.Number != entry.Present().Number {
		stored, _ := w.store.ReadReleaseRevision(ctx, set, revision)
		if len(stored) == 0 {
			return nil, nil
		}
		w.hideStored(stored)
		content, _ = change.HelmContent(entry.Header(), stored, w.changes.Policy, w.reporter.Hider)
	} else if !whole {
		w.reporter.Warn(object.ID{}, "Helm's record of release %s lacks its values and its Secrets in other namespaces, which readers of %s must not see",
			entry, entry.Namespace)
	}
	content.Describe(entry, revision)
	return helmstore.Write(ctx, w.api, content, entry.Helm.InConfigMaps)
}

// removeHelmRecords deletes Helm's records of the releases that the run has removed.
func (e *execution) removeHelmRecords() error {
	ctx, cancel := e.clock.finalizeContext()
	defer cancel()
	err := helmstore.Remove(ctx, e.api, slices.Concat(slices.Collect(maps.Values(e.changes.Commit.HelmRemovals))...))
	if apierr.MissingRights(err) {
		e.reporter.WarnQuoting(object.ID{}, "Helm still lists a release that was removed", err.Error())
	} else if err != nil {
		return fmt.Errorf("remove Helm's records: %w", err)
	}
	return nil
}

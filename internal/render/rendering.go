package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// maxRounds bounds the renders of one release. Each round can add APIs that another chart asks for.
const maxRounds = 6

// A rendering is one Chart unit on its way to objects.
type rendering struct {
	*unit.Unit
	// asked is set once the cluster has been asked about the release. installed is nil if it knows nothing.
	asked     bool
	installed *object.Installed
	stored    *output // what was last applied, if the chart and the values are the same
	current   *output
}

// An output is the result of one render.
type output struct {
	templates map[string]string
	notes     string
	revision  int
	objects   []*object.Object
	// faults are held until the last round, since a chart may fail for want of an API that another brings.
	faults  []object.Fault
	lookups []object.Lookup
	digest  string
	// ownSecrets names those of its own Secrets that it looked up.
	ownSecrets []string
}

// renderReleases renders every chart against the cluster as it will be: with the
// CRDs and the objects of the rest of the input. It repeats until no chart would see anything new.
func (l *renderer) renderReleases(ctx context.Context, plain []*object.Object) {
	if len(l.renderings) == 0 {
		return
	}
	l.eachRendering(func(r *rendering) { l.loadStoredRender(ctx, r) })
	// Those with CRDs go first, which spares most of the others a second render.
	first := l.project(ctx, plain, l.renderings)
	l.eachRendering(func(r *rendering) {
		if r.Templates != nil && r.current == nil && r.Templates.MayDefineKinds() {
			l.refresh(ctx, r, first)
		}
	})
	for round := 1; ctx.Err() == nil && l.failed() == nil; round++ {
		projected := l.project(ctx, plain, l.renderings)
		var changed sync.Map
		l.eachRendering(func(r *rendering) {
			if l.refresh(ctx, r, projected) {
				changed.Store(r, true)
			}
		})
		i := slices.IndexFunc(l.renderings, func(r *rendering) bool { _, ok := changed.Load(r); return ok })
		if i < 0 {
			return
		} else if round == maxRounds {
			r := l.renderings[i]
			r.current.faults = append(r.current.faults, object.Fault{Source: r.Release.Source, Message: fmt.Sprintf("release %s: its objects still change "+
				"after %d renders: it and another release each depend on what the other makes, through lookup or Capabilities", r.Release.Name, round)})
			return
		}
	}
}

func (l *renderer) eachRendering(do func(*rendering)) {
	var all errgroup.Group
	all.SetLimit(16) // lookups wait on the network, so this is more than there are processors
	for _, r := range l.renderings {
		all.Go(func() error { do(r); return nil })
	}
	_ = all.Wait()
}

// loadStoredRender asks the cluster about a release, and decodes its last render if the chart and the values are unchanged.
func (l *renderer) loadStoredRender(ctx context.Context, r *rendering) {
	if r.Templates == nil || l.cluster == nil || r.asked {
		return
	}
	installed, err := l.cluster.Installed(ctx, r.Release)
	l.fail(err)
	r.asked, r.installed = true, installed
	if installed == nil || l.mustRerender(r) {
		return
	}
	if last := installed.Release; last.Templates != nil && strings.HasPrefix(last.Digest, r.inputDigest()) {
		stored := &output{templates: last.Templates, notes: last.Notes, revision: last.Revision, lookups: last.Lookups, digest: last.Digest}
		stored.ownSecrets = last.OwnSecrets
		stored.objects, stored.faults = r.Templates.Decode(ctx, last.Templates)
		if !l.editedSinceLookup(ctx, r, stored) {
			r.stored, r.current = stored, stored
		}
	}
}

func (l *renderer) mustRerender(r *rendering) bool {
	return slices.ContainsFunc(l.options.Helm.Rerender, r.Release.Named)
}

// refresh makes a release's output agree with a projected cluster, and tells whether it had to change.
func (l *renderer) refresh(ctx context.Context, r *rendering, f *projectedCluster) (changed bool) {
	if r.Templates == nil || l.failed() != nil {
		return false
	}
	previous := r.current
	for _, known := range []*output{r.stored, r.current} {
		if known != nil && known.digest == f.digest(ctx, r, known) {
			r.current = known
			return known != previous
		}
	}
	revision := 1
	if r.installed != nil {
		revision = r.installed.NextRevision
	}
	render := func() *output { return l.renderOnce(ctx, r, f.request(ctx, r, revision)) }
	r.current = l.keptFromHelm(ctx, r, f)
	if r.current == nil {
		r.current = render()
	}
	l.keepLiveValues(ctx, r, r.current, render)
	r.current.digest = f.digest(ctx, r, r.current)
	return true
}

func (l *renderer) renderOnce(ctx context.Context, r *rendering, request unit.Request) *output {
	// A template cannot be stopped, so at the end of ctx it is left behind.
	done := make(chan *output, 1)
	go func() {
		out, answer := &output{revision: request.Revision}, request.Lookup
		request.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			if lookup := (lookupOf(apiVersion, kind, namespace, name)); !slices.Contains(out.lookups, lookup) {
				out.lookups = append(out.lookups, lookup)
			}
			return answer(apiVersion, kind, namespace, name)
		}
		out.templates, out.notes, out.faults = r.Templates.Render(ctx, request)
		done <- out
	}()
	select {
	case <-ctx.Done():
		return &output{}
	case out := <-done:
		if len(out.faults) > 0 {
			return out
		}
		out.objects, out.faults = r.Templates.Decode(ctx, out.templates)
		out.lookups = slices.DeleteFunc(out.lookups, func(lookup object.Lookup) bool {
			own := r.owns(out, lookup)
			if own && lookup.Kind == "Secret" {
				out.ownSecrets = append(out.ownSecrets, lookup.Name)
			}
			return own
		})
		return out
	}
}

// inputDigest covers what the user gave. It is the first part of a release's Digest.
func (r *rendering) inputDigest() string {
	return unit.Hash(r.Templates.Digest(), r.Release.String()) + "-"
}

// objects gives the CRDs, and then what the templates made.
func (r *rendering) objects() []*object.Object {
	if r.current == nil {
		return r.Objects
	}
	return slices.Concat(r.Objects, r.current.objects)
}

// finish copies the last render into a release, and returns its faults.
func (r *rendering) finish(release *object.Release) []object.Fault {
	out := cmp.Or(r.current, &output{})
	release.Revision, release.Digest, release.Templates, release.Notes = out.revision, out.digest, out.templates, out.notes
	release.Lookups, release.OwnSecrets = out.lookups, out.ownSecrets
	return slices.Concat(r.Faults, out.faults)
}

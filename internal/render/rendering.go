package render

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"time"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/internal/render/generate"
	"kdag.dev/kdag/object"
)

// A rendering is one Chart unit on its way to objects.
type rendering struct {
	*unit.Unit
	// asked is set once the cluster has been asked about the release. installed is nil if it knows nothing.
	asked     bool
	installed *object.Installed
	// stored is the last render that was applied, or nil.
	stored  *output
	current *output
	draws   generate.Draws
	// renamed gives the name that a kustomization gives to each object of the chart, where that differs.
	renamed map[object.Lookup]object.Lookup
	// faults and warnings are those of the last render.
	faults, warnings []object.Fault
}

// An output is the result of one render.
type output struct {
	generate.Solution
	revision int
	objects  []*object.Object
	lookups  []object.Lookup
	// digest covers all that it was rendered from.
	digest string
	// unchanged is set if it has the same objects as the stored render.
	unchanged bool
}

func (r *rendering) fault(message string) object.Fault {
	return object.Fault{Source: r.Release.Source, Message: "release " + r.Release.Name + ": " + message}
}

// loadStoredRender asks the cluster about a release, and decodes its last render.
func (l *renderer) loadStoredRender(ctx context.Context, r *rendering) {
	if r.Templates == nil || l.cluster == nil || r.asked {
		return
	}
	installed, err := l.cluster.Installed(ctx, r.Release)
	l.fail(err)
	r.asked, r.installed = true, installed
	if installed == nil || installed.Release.Templates == nil {
		return
	}
	last := installed.Release
	r.stored = &output{revision: last.Revision, lookups: last.Lookups, digest: last.Digest, unchanged: true}
	if installed.UninstalledByHelm {
		r.stored.revision, r.stored.digest = 1, "uninstalled"
	}
	r.stored.Texts, r.stored.Notes, r.stored.Results = last.Templates, last.Notes, last.Generated
	r.stored.objects, r.stored.Faults = r.Templates.Decode(ctx, last.Templates)
}

func (l *renderer) mustRerender(r *rendering) bool {
	return slices.ContainsFunc(l.options.Helm.Rerender, r.Release.Named)
}

// refresh makes a release's output agree with the projected cluster, and reports whether its objects had to change.
func (f *projectedCluster) refresh(ctx context.Context, r *rendering) (changed bool) {
	if r.Templates == nil || f.failed() != nil || r.current != nil && r.current.digest == f.digest(ctx, r, r.current) {
		return false
	}
	previous := cmp.Or(r.current, r.stored)
	next := r.stored
	if !f.cacheHolds(ctx, r) {
		next = f.renderRelease(ctx, r)
		next.digest = f.digest(ctx, r, next)
	}
	r.current = next
	return previous == nil || !previous.unchanged || !next.unchanged
}

// renderRelease renders a release so that it keeps its generated values. If the output is that
// of the stored render, the release keeps its revision and the values that change with an upgrade too.
func (f *projectedCluster) renderRelease(ctx context.Context, r *rendering) *output {
	revision := 1
	isInstall := r.installed == nil || r.installed.UninstalledByHelm
	if !isInstall {
		revision = r.installed.NextRevision
	}
	stored, readsRevision := r.stored, slices.ContainsFunc([]string{"IsInstall", "IsUpgrade", "Revision"}, r.Templates.Mentions)
	// A new input may change what only an upgrade renders. Helm's own record has no digest to tell a new input by.
	newInput := stored != nil && stored.digest != "" && !r.hasInputOf(stored)
	if stored != nil && !f.mustRerender(r) && (!newInput || !readsRevision || stored.revision > 1) {
		out := f.renderLike(ctx, r, stored)
		if !newInput {
			out = f.orAsBeforeApply(ctx, r, out, stored)
		}
		if out.unchanged {
			return out
		}
		if len(out.Results) == 0 && !readsRevision {
			out.revision = revision
			return out
		}
	}
	out := f.render(ctx, r, revision, stored, false)
	if isInstall && f.cluster != nil && readsRevision && f.isRunning(ctx, r, out) {
		r.installed = cmp.Or(r.installed, &object.Installed{Release: &object.Release{}, NextRevision: 2})
		return f.render(ctx, r, r.installed.NextRevision, stored, false)
	}
	return out
}

// isRunning reports whether the first workload of an output is in the cluster. The release is then being upgraded, though no record has it.
func (f *projectedCluster) isRunning(ctx context.Context, r *rendering, out *output) bool {
	i := slices.IndexFunc(out.objects, func(o *object.Object) bool {
		return slices.Contains(kinds.Servers, o.GroupVersionKind().GroupKind()) && !annotations.IsHook(o) && !o.CreateOnly
	})
	if i < 0 {
		return false
	}
	workload := f.liveObject(ctx, r, out.objects[i])
	return r.wrote(workload) && field.String(workload, "metadata", "deletionTimestamp") == ""
}

// renderLike renders a release with the revision and all the generated values of an earlier output, and compares the two.
func (f *projectedCluster) renderLike(ctx context.Context, r *rendering, earlier *output) *output {
	out := f.render(ctx, r, earlier.revision, earlier, true)
	// A test is never applied, and often has a random name.
	applied := func(objects []*object.Object) []*object.Object {
		return slices.DeleteFunc(slices.Clone(objects), annotations.IsHelmTest)
	}
	now, before := applied(out.objects), applied(earlier.objects)
	out.unchanged = len(out.Faults) == 0 && len(now) == len(before) && !slices.ContainsFunc(now, func(o *object.Object) bool {
		return !slices.ContainsFunc(before, func(old *object.Object) bool {
			return o.GetName() == old.GetName() && reflect.DeepEqual(o.Object, old.Object)
		})
	})
	return out
}

// orAsBeforeApply is for an output that differs from an earlier one of the same input. It returns an unchanged output in its place if the
// only cause is that the chart now finds the Secrets and ConfigMaps which it made, as they were made. A chart's branch for a password
// that it has looked up often spells it differently, and so changes a checksum. That must not restart pods when nothing has changed.
func (f *projectedCluster) orAsBeforeApply(ctx context.Context, r *rendering, out, earlier *output) *output {
	if out.unchanged {
		return out
	}
	before := *f
	before.hidden = nil
	for _, lookup := range out.lookups {
		own := r.ownObject(earlier.objects, lookup)
		live, _ := f.lookup(ctx, r, lookup) // Render reports the error
		if own != nil && (generate.IsSecret(own) || own.GetKind() == "ConfigMap") && live != nil && maps.Equal(dataOf(live), dataOf(own.Object)) {
			before.hidden = append(before.hidden, lookup)
		}
	}
	if before.hidden == nil {
		return out
	}
	if again := before.renderLike(ctx, r, earlier); again.unchanged {
		return again
	}
	return out
}

// render renders a release with the generated values that the cluster and an earlier output, which may be nil, have.
func (f *projectedCluster) render(ctx context.Context, r *rendering, revision int, earlier *output, keepAll bool) *output {
	out := f.solve(ctx, r, revision, earlier, keepAll)
	if len(out.Faults) == 0 && f.cluster != nil {
		f.keepCreatedOnce(ctx, r, out, earlier, keepAll)
	}
	return out
}

func (f *projectedCluster) solve(ctx context.Context, r *rendering, revision int, earlier *output, keepAll bool) *output {
	out := &output{revision: revision}
	p := generate.Problem{KeepAll: keepAll, Draws: &r.draws, Now: time.Now(), Live: func(*object.Object) map[string]any { return nil }}
	p.Render = func(functions template.FuncMap) (result generate.Output) {
		request := unit.Request{Revision: revision, KubeVersion: f.kubeVersionOf(r), APIVersions: f.apiVersionsOf(r), Functions: functions}
		request.Lookup = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			lookup := lookupOf(apiVersion, kind, namespace, name)
			if !slices.Contains(out.lookups, lookup) {
				out.lookups = append(out.lookups, lookup)
			}
			return f.answer(ctx, r, lookup, overlay)
		}
		result.Texts, result.Notes, result.Faults = r.Templates.Render(ctx, request)
		return result
	}
	p.Decode = func(name, text string) ([]*object.Object, bool) {
		objects, faults := r.Templates.Decode(ctx, map[string]string{name: text})
		return objects, len(faults) == 0
	}
	if !f.mustRerender(r) {
		p.Live = func(o *object.Object) map[string]any { return f.liveObject(ctx, r, o) }
		if earlier != nil {
			p.Stored, p.Results = earlier.objects, earlier.Results
		}
	}
	if f.cluster == nil {
		out.Solution = generate.Once(p)
	} else {
		out.Solution = generate.Solve(p)
	}
	if len(out.Faults) == 0 {
		out.objects, out.Faults = r.Templates.Decode(ctx, out.Texts)
	}
	return out
}

// inputDigest covers what the user gave. It is the first part of a release's Digest.
func (r *rendering) inputDigest() string {
	return unit.Hash(r.Templates.Digest(), r.Release.String()) + "-"
}

// hasInputOf reports whether the release has the chart and the values that an output was rendered from.
func (r *rendering) hasInputOf(out *output) bool {
	return strings.HasPrefix(out.digest, r.inputDigest())
}

// objects gives the CRDs, and then what the templates made, or last made.
func (r *rendering) objects() []*object.Object {
	return slices.Concat(r.Objects, cmp.Or(r.current, r.stored, &output{}).objects)
}

package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/render"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// learnSecrets tells the reporter the values that are not in the input, which the cluster may repeat.
// Those that the run will overwrite or remove are read now, and the rest only if there is text to check.
func (r *Runner) learnSecrets(ctx context.Context, changes *change.ChangeSet) {
	deleting := changes.Command == change.Delete
	runsHooks := slices.ContainsFunc(changes.Stage(change.Main).Steps, func(s planner.Step) bool { return s.Handling.Hook != nil })
	var now, later []object.ID
	for id := range changes.Cluster.Objects {
		_, member := changes.Policy.Members[id]
		_, removed := changes.Removal.Permits[id]
		switch {
		case id.GroupKind() != kinds.Secret || changes.Policy.Manifests[id] == nil && !member:
		case removed && (runsHooks || !deleting):
			now = append(now, id)
		case !slices.ContainsFunc(changes.Cluster.Secrets, func(read *object.Object) bool { return read.ID == id }):
			later = append(later, id)
		}
	}
	r.reporter.Hider.AddNames(maps.Keys(changes.Cluster.Objects))
	r.reporter.Hider.Add(append(observe.Secrets(ctx, r.api, now), changes.Cluster.Secrets...))
	r.learnLater(changes.Record, later)
	// A delete removes the blobs with their namespaces, before a post-delete hook's log is read.
	if deleting && runsHooks {
		r.reporter.Learn()
		r.reporter.Learn = nil
	}
}

// learnLater has the reporter read, when it first needs them, some live Secrets, the secret values of every stored revision,
// and the latest revision of each release that the run does not render. The live objects of such a release may still have its decrypted values.
func (r *Runner) learnLater(from *record.Record, secrets []object.ID) {
	isRendered := map[string]bool{}
	for _, o := range r.objects {
		if o.Release != nil && o.Release.Templates != nil {
			isRendered[o.Release.String()] = true
		}
	}
	latest := change.BlobsToRead(*cmp.Or(from.Latest(), &record.Revision{}), r.options.Selection).Blobs
	r.reporter.Learn = func() {
		ctx, cancel := r.clock.finalizeContext()
		defer cancel()
		r.reporter.Hider.Add(observe.Secrets(ctx, r.api, secrets))
		client.InParallel(from.Blobs(), func(_ int, b record.Blob) {
			if b.Secret || b.Release != "" && !isRendered[b.Release] && slices.Contains(latest, b) {
				stored, _ := r.store.ReadBlobs(ctx, from, []record.Blob{b}) // an old revision that is lost stops nothing
				r.hideStored(stored)
			}
		})
	}
}

// hideStored hides the secret values of some stored objects, and of their releases.
func (r *Runner) hideStored(stored []record.Manifest) {
	var secrets []*object.Object
	seen := map[*object.Release]bool{nil: true}
	for _, m := range stored {
		r.reporter.Hider.AddParts(m.Hidden)
		if release := m.Release.To; !seen[release] {
			seen[release] = true
			r.reporter.Hider.AddParts(release.Decrypted)
		}
		if m.ID.GroupKind() == kinds.Secret {
			secrets = append(secrets, m.Object())
		}
	}
	for _, secret := range secrets {
		if secret.Release != nil && secret.Release.Hidden == nil {
			secret.Release.Hidden = render.Hidden(secret.Release, secrets)
		}
	}
	r.reporter.Hider.Add(secrets)
}

package change

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/manifest"
)

// A Revision is what the user asked for. It must not be changed.
type Revision struct {
	// Objects has the Configs and all hooks too. Each ID agrees with the scope of its kind, where that is known.
	Objects []*manifest.Object

	byID map[manifest.ID]*manifest.Object
	// releases holds those of the objects, by name.
	releases map[string][]*manifest.Release
	// unscoped holds the IDs that an object of an unknown kind may turn out to have.
	unscoped map[manifest.ID]bool
	digests  func() digests
}

type digests struct {
	// objects has that of each Body that needs no schema.
	objects map[manifest.ID]string
	// releases has that of each release's objects, by its String.
	releases map[string]string
	whole    string
}

// A Scope tells whether a kind is namespaced, if the cluster serves it.
type Scope func(schema.GroupKind) (namespaced, known bool)

// NewRevision settles the ID of each object. Those that it must change are copied.
func NewRevision(objects []*manifest.Object, set record.Name, defaultNamespace string, scope Scope) *Revision {
	r := &Revision{byID: make(map[manifest.ID]*manifest.Object, len(objects)), unscoped: map[manifest.ID]bool{}, releases: map[string][]*manifest.Release{}}
	defined := definedScopes(objects)
	for _, o := range objects {
		if kind := o.ID.GroupKind(); kind != kinds.Config {
			namespaced, known := defined[kind]
			if !known {
				namespaced, known = scope(kind)
			}
			if known {
				o = inNamespace(o, Scoped(o.ID, namespaced, defaultNamespace).Namespace)
			} else {
				r.unscoped[Scoped(o.ID, true, defaultNamespace)], r.unscoped[Scoped(o.ID, false, "")] = true, true
			}
			r.byID[o.ID] = o
		}
		if release := o.Release; release != nil && !slices.Contains(r.releases[release.Name], release) {
			r.releases[release.Name] = append(r.releases[release.Name], release)
		}
		r.Objects = append(r.Objects, o)
	}
	r.digests = sync.OnceValue(func() digests { return digestsOf(r.Objects, set) })
	return r
}

func definedScopes(objects []*manifest.Object) map[schema.GroupKind]bool {
	scopes := map[schema.GroupKind]bool{}
	for _, o := range objects {
		if scope := field.String(o.Object, "spec", "scope"); o.ID.GroupKind() == kinds.CRD && scope != "" {
			scopes[kinds.DefinedBy(o.Object)] = scope != "Cluster"
		}
	}
	return scopes
}

// Scoped makes an ID agree with the scope of its kind.
func Scoped(id manifest.ID, namespaced bool, defaultNamespace string) manifest.ID {
	if id.Namespace = cmp.Or(id.Namespace, defaultNamespace); !namespaced {
		id.Namespace = ""
	}
	return id
}

func inNamespace(o *manifest.Object, namespace string) *manifest.Object {
	if o.ID.Namespace == namespace {
		return o
	}
	moved := *o
	moved.SameIDHooks = nil
	for _, hook := range o.SameIDHooks {
		moved.SameIDHooks = append(moved.SameIDHooks, inNamespace(hook, namespace))
	}
	if moved.ID.Namespace, moved.Object = namespace, payload.Without(o.Object, "metadata", "namespace"); namespace != "" {
		moved.Object = payload.With(o.Object, namespace, "metadata", "namespace")
	}
	return &moved
}

// Has reports whether an object is in the input, or may prove to be once its kind is served.
func (r *Revision) Has(id manifest.ID) bool { return r.byID[id] != nil || r.unscoped[id] }

// Body returns what is sent to apply an object. The schema is as for [payload.Of].
func Body(object *manifest.Object, set record.Name, schema func() map[string]any) map[string]any {
	body := payload.Without(payload.Of(object, schema), "metadata", "labels", record.PartOfLabel)
	if body = withHelmMarks(body, object); set.Given() {
		body = payload.With(body, set.ID(), "metadata", "labels", record.PartOfLabel)
	}
	return body
}

// DigestOf returns the digest that a member has for a body.
func DigestOf(body map[string]any) string {
	text, _ := json.Marshal(body) // a failure shows when it is sent
	return fieldowner.Digest(text)
}

func digestsOf(objects []*manifest.Object, set record.Name) digests {
	d := digests{objects: make(map[manifest.ID]string, len(objects)), releases: map[string]string{}}
	all, byRelease := make([]string, 0, len(objects)), map[*manifest.Release][]string{}
	for _, named := range objects {
		for _, o := range append([]*manifest.Object{named}, named.SameIDHooks...) {
			needsSchema := false
			digest := DigestOf(Body(o, set, func() map[string]any { needsSchema = true; return nil }))
			if all = append(all, digest); !needsSchema && o == named {
				d.objects[o.ID] = digest
			}
			if o.Release != nil && !neverRuns(o) {
				byRelease[o.Release] = append(byRelease[o.Release], digest)
			}
		}
	}
	for release, members := range byRelease {
		// What a release was rendered from counts too: a new revision must store it.
		if d.releases[release.String()] = digestOfAll(members); release.Namespace != "" {
			all = append(all, fmt.Sprint(release, release.Digest, release.Needs, release.NoWait, release.Timeout))
		}
	}
	d.whole = digestOfAll(all)
	return d
}

func digestOfAll(texts []string) string {
	slices.Sort(texts)
	return fieldowner.Digest([]byte(strings.Join(texts, " ")))
}

// Digest is of all the objects, whichever files they came from and in whatever order.
func (r *Revision) Digest() string { return r.digests().whole }

// ObjectDigest returns DigestOf an object's Body, or "" if that depends on its CRD.
func (r *Revision) ObjectDigest(id manifest.ID) string { return r.digests().objects[id] }

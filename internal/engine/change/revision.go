package change

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/object"
)

// A Revision is what the user asked for. It must not be changed.
type Revision struct {
	// Objects has the Configs and all hooks too. Each ID agrees with the scope of its kind, where that is known.
	Objects []*object.Object

	byID map[object.ID]*object.Object
	// releases holds those of the objects, by name.
	releases map[string][]*object.Release
	// unscoped holds the IDs that an object of an unknown kind may turn out to have.
	unscoped map[object.ID]bool
	digests  func() digests
}

type digests struct {
	// objects has that of each Body that needs no schema.
	objects map[object.ID]string
	// releases has that of each release's objects, by its String.
	releases map[string]string
	// plain is of the objects with no release, and whole of all. formerWhole is as whole, with each release's FormerDigest.
	plain, whole, formerWhole string
}

// NewRevision settles the ID of each object. Those that it must change are copied.
func NewRevision(objects []*object.Object, set record.Name, scopes scope.Resolver) *Revision {
	r := &Revision{byID: make(map[object.ID]*object.Object, len(objects)), unscoped: map[object.ID]bool{}, releases: map[string][]*object.Release{}}
	for _, o := range objects {
		if o.ID.GroupKind() != kinds.Config {
			var known bool
			o, known = scopes.Settle(o)
			r.byID[o.ID] = o
			if !known {
				r.unscoped[scopes.IDAs(o.ID, true)], r.unscoped[scopes.IDAs(o.ID, false)] = true, true
			}
		}
		if release := o.Release; release != nil && !slices.Contains(r.releases[release.Name], release) {
			r.releases[release.Name] = append(r.releases[release.Name], release)
		}
		r.Objects = append(r.Objects, o)
	}
	r.digests = sync.OnceValue(func() digests { return digestsOf(r.Objects, set) })
	return r
}

// Has reports whether an object is in the input, or may prove to be once its kind is served.
func (r *Revision) Has(id object.ID) bool { return r.byID[id] != nil || r.unscoped[id] }

// Body returns what is sent to apply an object. The schema is as for [payload.Of].
func Body(obj *object.Object, set record.Name, schema func() map[string]any) map[string]any {
	body := payload.Without(payload.Of(obj, schema), "metadata", "labels", record.PartOfLabel)
	body = withHelmMarks(body, obj)
	if set.Given() {
		body = payload.With(body, set.ID(), "metadata", "labels", record.PartOfLabel)
	}
	return body
}

// DigestOf returns the digest that a member has for a body.
func DigestOf(body map[string]any) string {
	text, _ := json.Marshal(body) // a failure shows when it is sent
	return fieldowner.Digest(text)
}

func digestsOf(objects []*object.Object, set record.Name) digests {
	d := digests{objects: make(map[object.ID]string, len(objects)), releases: map[string]string{}}
	all, byRelease := make([]string, 0, len(objects)), map[*object.Release][]string{}
	var plain []string
	for _, named := range objects {
		for _, o := range append([]*object.Object{named}, named.SameIDHooks...) {
			needsSchema := false
			digest := DigestOf(Body(o, set, func() map[string]any { needsSchema = true; return nil }))
			all = append(all, digest)
			if !needsSchema && o == named {
				d.objects[o.ID] = digest
			}
			if o.Release == nil {
				plain = append(plain, digest)
			} else if !neverRuns(o) {
				byRelease[o.Release] = append(byRelease[o.Release], digest)
			}
		}
	}
	former := slices.Clone(all)
	for release, members := range byRelease {
		// What a release was rendered from counts too: a new revision must store it.
		d.releases[release.String()] = digestOfAll(members)
		if release.Namespace != "" {
			all = append(all, fmt.Sprint(release, release.Digest, release.Needs, release.NoWait, release.Timeout))
			former = append(former, fmt.Sprint(release, cmp.Or(release.FormerDigest, release.Digest), release.Needs, release.NoWait, release.Timeout))
		}
	}
	d.plain, d.whole, d.formerWhole = digestOfAll(plain), digestOfAll(all), digestOfAll(former)
	return d
}

func digestOfAll(texts []string) string {
	slices.Sort(texts)
	return fieldowner.Digest([]byte(strings.Join(texts, " ")))
}

// Digest is of all the objects, whichever files they came from and in whatever order.
func (r *Revision) Digest() string { return r.digests().whole }

// ObjectDigest returns DigestOf an object's Body, or "" if that depends on its CRD.
func (r *Revision) ObjectDigest(id object.ID) string { return r.digests().objects[id] }

// ReleaseDigest is of one release's objects.
func (r *Revision) ReleaseDigest(release *object.Release) string {
	return r.digests().releases[release.String()]
}

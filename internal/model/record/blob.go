package record

import (
	"cmp"
	"encoding/json"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// A Blob names some of a revision's objects, by the hash of their packed form.
type Blob struct {
	Namespace string `json:"namespace"`
	SHA256    string `json:"sha256"`
	Parts     int    `json:"parts"`
	// Secret is set on a blob with the objects of its namespace that hold secret
	// values. The revision's other blobs have only their metadata.
	Secret bool `json:"secret,omitempty"`
	// Release is set, as NAMESPACE/NAME, on a blob with a release's values and objects. The revision's first blob has only their names.
	// A Secret blob without it may have objects of any release.
	Release string `json:"release,omitempty"`
	// Separate is set on a release's blob if its objects with secret values are in Secret blobs that name the release. Format 2 has none.
	Separate bool `json:"separate,omitempty"`
	// Refused is set if the blob could not be written.
	Refused bool `json:"refused,omitempty"`
}

// A PackedBlob is a blob with its bytes.
type PackedBlob struct {
	Blob
	Packed
}

// blobContent has the set's name, so that two sets never share a blob.
type blobContent struct {
	Set     string          `json:"set"`
	Objects []Manifest      `json:"objects"`
	Release *object.Release `json:"release,omitempty"`
}

// PackRevision turns objects into blobs. An object with a secret value is stored in its own
// namespace, and a release in its, so that the record's readers learn no Secret of another.
// Of a release whose blobs are carried over from an earlier revision, only the names of the objects are packed.
func PackRevision(name Name, objects []Manifest, carried []Blob, hider *redact.Hider) ([]PackedBlob, error) {
	first := Blob{Namespace: name.Namespace}
	contents, releases := map[Blob][]Manifest{first: {}}, map[Blob]*object.Release{}
	// withheld has the blobs of the releases that have secret values in another namespace.
	isCarried, withheld := map[string]bool{}, map[Blob]bool{}
	for _, b := range carried {
		isCarried[b.Release] = b.Release != ""
	}
	for _, whole := range objects {
		ofRelease := whole.Release.To != nil && whole.ID.GroupKind() != kinds.Config
		if ofRelease && isCarried[whole.Release.String()] {
			contents[first] = append(contents[first], whole.nameOnly())
			continue
		}
		m, namespace := whole.WithoutSecrets(hider)
		if release := m.Release.To; ofRelease {
			own := Blob{Namespace: cmp.Or(release.Namespace, name.Namespace), Release: release.String(), Separate: true}
			contents[own], m = append(contents[own], m), m.nameOnly()
			releases[own] = cmp.Or(releases[own], release)
			if namespace != "" && namespace != own.Namespace {
				releases[own], whole.Templates = withoutTemplateOf(releases[own], whole, hider)
				withheld[own] = true
			}
		}
		if namespace != "" {
			secret := Blob{Namespace: namespace, Secret: true, Release: whole.Release.String()}
			if whole.ID.GroupKind() != kinds.Secret {
				whole.Hidden = hider.OthersIn(whole.contents())
			}
			contents[secret] = append(contents[secret], whole)
		}
		contents[first] = append(contents[first], m)
	}

	for own := range withheld {
		// A decrypted value may be in a Secret of another namespace. Only those that the release's blob shows anyway are kept.
		text, _ := json.Marshal(contents[own]) // pack reports an error
		releases[own].Decrypted = redact.UsedIn(releases[own].Decrypted, text)
	}

	places := slices.SortedFunc(maps.Keys(contents), func(a, b Blob) int { return cmp.Compare(a.sortKey(), b.sortKey()) })
	blobs := make([]PackedBlob, len(places))
	var packing errgroup.Group
	packing.SetLimit(runtime.GOMAXPROCS(0))
	for i, b := range places {
		packing.Go(func() error {
			packed, err := pack(blobContent{Set: name.String(), Objects: contents[b], Release: releases[b]})
			b.SHA256, b.Parts = packed.Sum(), len(packed.Chunks())
			blobs[i] = PackedBlob{b, packed}
			return err
		})
	}
	return blobs, packing.Wait()
}

// blobsOf picks those of a revision's blobs that may hold objects of a release, which is named as NAMESPACE/NAME. Its own blob comes first.
func blobsOf(blobs []Blob, release string) (own []Blob) {
	isNamed := func(b Blob) bool { return b.Release == release }
	if !slices.ContainsFunc(blobs, isNamed) {
		return nil
	}
	sharesSecrets := !slices.ContainsFunc(blobs, func(b Blob) bool { return isNamed(b) && b.Separate })
	for _, secret := range []bool{false, true} {
		for _, b := range blobs {
			if b.Secret == secret && (isNamed(b) || secret && sharesSecrets && b.Release == "") {
				own = append(own, b)
			}
		}
	}
	return own
}

// sortKey puts the blob with the order of all objects first.
func (b Blob) sortKey() string {
	if b.Secret {
		return "secret " + b.Namespace + " " + b.Release
	}
	return "release " + b.Release
}

// nameOnly holds an object's place. It has no labels, which change with a chart's version.
func (m Manifest) nameOnly() Manifest {
	bare := &unstructured.Unstructured{}
	bare.SetGroupVersionKind(m.Content.GroupVersionKind())
	bare.SetNamespace(m.ID.Namespace)
	bare.SetName(m.ID.Name)
	return Manifest{ID: m.ID, Content: bare, Release: m.Release, Redacted: true}
}

// WithoutSecrets returns only the metadata of an object that holds secret values,
// and the namespace in which the whole may be stored, if there is one.
func (m Manifest) WithoutSecrets(hider *redact.Hider) (_ Manifest, namespace string) {
	kind := m.ID.GroupKind()
	// A CRD's descriptions are long, and have words that a Secret may have too.
	if m.Redacted || kind == kinds.Config || kind == kinds.CRD {
		return m, ""
	}
	if kind != kinds.Secret {
		var found bool
		namespace, found = hider.Find(m.contents())
		if !found {
			return m, ""
		}
	}
	bare := payload.Identity(m.Content.Object)
	for _, group := range []string{"labels", "annotations"} {
		for key, value := range field.Map(bare, "metadata", group) {
			if _, found := hider.Find(value); found {
				bare = payload.Without(bare, "metadata", group, key)
			}
		}
	}
	m.Content, m.SameIDHooks, m.Redacted = &unstructured.Unstructured{Object: bare}, nil, true
	return m, cmp.Or(m.ID.Namespace, namespace)
}

// contents gives the unstructured object, and those of its SameIDHooks.
func (m Manifest) contents() []any {
	contents := []any{m.Content.Object}
	for _, hook := range m.SameIDHooks {
		contents = append(contents, hook.Content.Object)
	}
	return contents
}

// Unpack checks a blob's bytes against its name, and returns its objects.
func (b Blob) Unpack(packed Packed) ([]Manifest, error) {
	var content blobContent
	if err := packed.unpack(b.SHA256, &content); err != nil {
		return nil, err
	}
	if content.Release != nil {
		for i := range content.Objects {
			content.Objects[i].Release.To = content.Release
		}
	}
	return content.Objects, checkManifests(content.Objects)
}

// UnpackRelease is Unpack for the blob's release alone, which may be nil. Most of the time of Unpack goes to the objects.
func (b Blob) UnpackRelease(packed Packed) (*object.Release, error) {
	var content struct {
		Release *object.Release `json:"release"`
	}
	err := packed.unpack(b.SHA256, &content)
	return content.Release, err
}

package record

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
)

// A Record is what a set remembers between runs. That of a new set is empty.
type Record struct {
	Head
	Body
	Location Location
}

// A Location is where and how a record was last read or written.
type Location struct {
	// Secret has the head. It is set for a new record too.
	Secret string
	// UID and ResourceVersion are zero until the record exists.
	UID             types.UID
	ResourceVersion string
	// Parts name the Secrets that hold the body, if it is too large for that one.
	Parts []string
}

// Exists reports whether the record is in the cluster.
func (r *Record) Exists() bool { return r.Location.ResourceVersion != "" }

// A Head is the part of a record that can be read without the rest.
type Head struct {
	// Installed is set once an apply has succeeded.
	Installed bool `json:"installed"`
	Last      Run  `json:"lastRun"`
	// Failed names the releases whose last change failed, whatever became of the last run.
	Failed []string `json:"failedReleases,omitempty"`
}

// A Run is how a run went. One that was killed stays Running.
type Run struct {
	Command string    `json:"command"`
	Outcome string    `json:"outcome"`
	Time    time.Time `json:"time"`
}

// The outcomes of a Run or a Revision.
const (
	Running     = "running"
	Succeeded   = "succeeded"
	Failed      = "failed"
	Interrupted = "interrupted"
)

// A Body is the members, what a delete needs in place of the files, and the history.
type Body struct {
	Members []Member `json:"members"`
	// Manifests are the Configs and the delete hooks.
	Manifests []Manifest `json:"manifests,omitempty"`
	Order     string     `json:"order,omitempty"`
	// PreDeleteDone spares a second delete the hooks that the first has run.
	PreDeleteDone bool `json:"preDeleteDone,omitempty"`
	// PostDeleteDue has a second delete run the post-delete hooks, though the first has left nothing to delete.
	PostDeleteDue bool `json:"postDeleteDue,omitempty"`
	// FormerKeep holds the keep selectors of Configs that have left the input. They
	// go on protecting what leaving members hold or own, until those are all gone.
	FormerKeep []selector.Selector `json:"formerKeep,omitempty"`
	// Environment is that of the helmfile which the set was made from.
	Environment string `json:"environment,omitempty"`
	// DependsOn lists the objects outside the input that the set waits for, and by their ReleaseID the releases of others that it needs.
	DependsOn []object.ID `json:"dependsOn,omitempty"`
	// Releases has those that have left the input too, until they are pruned.
	Releases []Release `json:"releases,omitempty"`
	History
}

// A Member is an object that the set has written, or was about to.
type Member struct {
	ID object.ID `json:"id"`
	Origin
	Release ReleaseRef `json:"release,omitzero"`
	// Digest is of the object as last applied, and Fingerprint of the reply.
	Digest string `json:"digest,omitempty"`
	fieldowner.Fingerprint
	// Completed is set on a Job that was seen to complete with this digest.
	Completed bool `json:"completed,omitempty"`
	// NamespaceUID is that of the Namespace in which it completed, if that could be read.
	NamespaceUID string `json:"namespaceUID,omitempty"`
	// Hook is set on an object that may be absent with nothing wrong.
	Hook bool `json:"hook,omitempty"`
	Keep
	// AdoptedFrom names the installer whose mark the object had when --adopt took it.
	AdoptedFrom fieldowner.InstallerID `json:"adoptedFrom,omitempty"`
	// Inherited is set on an object that kdag never wrote: an adopted Helm release had it, and the input does not.
	Inherited bool `json:"inherited,omitempty"`
	// StatefulSet is set on a PVC that kdag never wrote, which that member made and left behind.
	StatefulSet string `json:"statefulSet,omitempty"`
	// Owner is set with StatefulSet if that was no member itself, but was owned by this one.
	Owner object.ID `json:"owner,omitzero"`
	// Claims is set on a Secret. It lists the PVCs that were mounted beside it by a workload that has been removed.
	Claims []object.ID `json:"claims,omitempty"`
	// AwaitedImage is set on a custom resource whose operator had not started to roll out a new image when the last run ended.
	AwaitedImage *ImageChange `json:"awaitedImage,omitempty"`
}

// An ImageChange replaces the image From by one that contains a value of To.
type ImageChange struct {
	From string   `json:"from"`
	To   []string `json:"to"`
}

// Keep says why an object stays on a delete, and on a prune. Empty means that it may go.
type Keep struct {
	OnDelete annotations.Mark `json:"keepOnDelete,omitempty"`
	OnPrune  annotations.Mark `json:"keepOnPrune,omitempty"`
}

// Or fills in what k lacks from another Keep.
func (k Keep) Or(other Keep) Keep {
	return Keep{cmp.Or(k.OnDelete, other.OnDelete), cmp.Or(k.OnPrune, other.OnPrune)}
}

// An Origin is where an object came from, for selectors by source and orders by application.
type Origin struct {
	File        string `json:"file,omitempty"`
	Base        string `json:"base,omitempty"`
	Application int    `json:"application,omitempty"`
}

// OriginOf leaves the line out, which would go stale.
func OriginOf(source object.Source) Origin {
	return Origin{source.File, source.Base, source.Application}
}

// Source is the reverse of OriginOf.
func (o Origin) Source() object.Source {
	return object.Source{File: o.File, Base: o.Base, Application: o.Application}
}

// A Manifest is an object kept whole.
type Manifest struct {
	ID object.ID `json:"id"`
	Origin
	Content *unstructured.Unstructured `json:"content"`
	// These are as in [object.Object].
	Release     ReleaseRef `json:"release,omitzero"`
	FromCRDs    bool       `json:"fromCRDs,omitempty"`
	CreateOnly  bool       `json:"createOnly,omitempty"`
	SameIDHooks []Manifest `json:"sameIDHooks,omitempty"`
	// Templates is set only within a blob, on an object that holds secret values outside its release's namespace.
	Templates map[string]string `json:"templates,omitempty"`
	// Hidden has the secret values in the object that no Secret has, such as those of an encrypted manifest. PackRevision sets it.
	Hidden []string `json:"hidden,omitempty"`
	// Redacted is set where secret values were left out, so that it cannot be applied.
	Redacted bool `json:"redacted,omitempty"`
}

// ManifestOf shares the object's content.
func ManifestOf(obj *object.Object) Manifest {
	m := Manifest{ID: obj.ID, Origin: OriginOf(obj.Source), Content: &obj.Unstructured, Release: ReleaseRef{obj.Release}, FromCRDs: obj.FromCRDs}
	m.CreateOnly = obj.CreateOnly
	for _, hook := range obj.SameIDHooks {
		m.SameIDHooks = append(m.SameIDHooks, ManifestOf(hook))
	}
	return m
}

// Object is the reverse of ManifestOf.
func (m Manifest) Object() *object.Object {
	obj := &object.Object{ID: m.ID, Source: m.Source(), Unstructured: *m.Content, Release: m.Release.To, FromCRDs: m.FromCRDs, CreateOnly: m.CreateOnly}
	for _, hook := range m.SameIDHooks {
		hook.Release = m.Release
		obj.SameIDHooks = append(obj.SameIDHooks, hook.Object())
	}
	return obj
}

// ByID indexes the members.
func (b *Body) ByID() map[object.ID]Member {
	members := make(map[object.ID]Member, len(b.Members))
	for _, m := range b.Members {
		members[m.ID] = m
	}
	return members
}

// Configs returns the recorded Configs.
func (b *Body) Configs() []*object.Object {
	var configs []*object.Object
	for _, m := range b.Manifests {
		if m.ID.GroupKind() == kinds.Config {
			configs = append(configs, m.Object())
		}
	}
	return configs
}

// Owns reports whether a live object is still the set's member. The label alone
// does not show that, since operators copy labels to their children.
func (n Name) Owns(m Member, current *live.Object) bool {
	if m.StatefulSet != "" || m.Inherited {
		return m.UID == string(current.UID) && (current.Labels[PartOfLabel] == n.ID() || !fieldowner.Applied(current))
	}
	return current.Labels[PartOfLabel] == n.ID() && (m.UID == string(current.UID) || fieldowner.Applied(current))
}

package live

import (
	"maps"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// Presence says whether an object exists. The zero value is Unknown, so that an
// object which nobody read is never taken for Absent.
type Presence int

// The three answers.
const (
	Unknown Presence = iota
	Absent
	Present
)

// An Observation is a cluster as it was read at one time.
type Observation struct {
	// Objects holds what is Present. It has the owners of each: one that is missing is gone.
	Objects map[object.ID]*Object
	// Missing holds what is Absent.
	Missing map[object.ID]bool
	// Errors says why an object that was asked for is Unknown.
	Errors map[object.ID]error
	// Unlisted says why what an object holds or owns is Unknown.
	Unlisted map[object.ID]string
	// Resources gives the plural name of each kind that the cluster serves.
	Resources map[schema.GroupKind]string
	// Down holds the Services behind webhooks that have no ready endpoint.
	Down map[object.ID]bool
	// Autoscalers holds the HorizontalPodAutoscalers and ScaledObjects of each namespace in which they were listed.
	Autoscalers map[string][]*Object
	// Pods and Claims hold those of each namespace with a StatefulSet whose rollout is stuck, or whose claim templates change.
	Pods, Claims map[string][]*Object
	// Secrets holds, whole, those that the run may overwrite.
	Secrets []*object.Object
	// Definitions holds each CRD that the run may change.
	Definitions map[object.ID]*Definition
	// AllSets is set when Objects has the record of every set in the cluster.
	AllSets bool
}

// A Definition is a CRD that was read whole.
type Definition struct {
	CRD map[string]any
	// Instances are listed only in the versions from which the input drops a field. Err says why they could not be.
	Instances []*Object
	Err       error
}

// NewObservation returns an Observation in which everything is Unknown.
func NewObservation() *Observation {
	return &Observation{Objects: map[object.ID]*Object{}, Missing: map[object.ID]bool{}, Errors: map[object.ID]error{},
		Unlisted: map[object.ID]string{}, Resources: map[schema.GroupKind]string{}, Down: map[object.ID]bool{}}
}

// Presence reports whether an object exists.
func (o *Observation) Presence(id object.ID) Presence {
	switch {
	case o.Objects[id] != nil:
		return Present
	case o.Missing[id]:
		return Absent
	}
	return Unknown
}

// Set notes the result of reading one object, which is nil if there is none.
// An object that was read whole stays whole when only its metadata is read again.
func (o *Observation) Set(id object.ID, obj *Object, err error) {
	if before := o.Objects[id]; before != nil && obj != nil && before.UID == obj.UID && before.Content != nil && obj.Content == nil {
		obj = obj.withContent(before.Content)
	}
	delete(o.Objects, id)
	delete(o.Missing, id)
	delete(o.Errors, id)
	switch {
	case err != nil:
		o.Errors[id] = err
	case obj == nil:
		o.Missing[id] = true
	default:
		o.Objects[id] = obj
	}
}

// With returns a copy that has a later observation laid over it.
func (o *Observation) With(later *Observation) *Observation {
	merged := new(*o)
	merged.Objects, merged.Missing, merged.Errors = maps.Clone(o.Objects), maps.Clone(o.Missing), maps.Clone(o.Errors)
	merged.Unlisted, merged.Resources, merged.AllSets = maps.Clone(o.Unlisted), maps.Clone(o.Resources), o.AllSets || later.AllSets
	for id, obj := range later.Objects {
		merged.Set(id, obj, nil)
	}
	for id := range later.Missing {
		merged.Set(id, nil, nil)
	}
	for id, err := range later.Errors {
		merged.Set(id, nil, err)
	}
	maps.Copy(merged.Unlisted, later.Unlisted)
	maps.Copy(merged.Resources, later.Resources)
	return merged
}

// Explains reports whether a later observation shows no object that is new, marked differently, or Unknown.
func (o *Observation) Explains(later *Observation) bool {
	for id, obj := range later.Objects {
		if !obj.Terminating() && !obj.SameMarks(o.Objects[id]) {
			return false
		}
	}
	return len(later.Unlisted) == 0 && len(later.Errors) == 0
}

// NamespaceID returns the ID of a Namespace.
func NamespaceID(name string) object.ID { return object.ID{Kind: kinds.Namespace.Kind, Name: name} }

// CRDID returns the ID of the CRD that defines a kind, or the zero ID for a built-in kind.
func (o *Observation) CRDID(kind schema.GroupKind) object.ID {
	if kinds.BuiltIn(kind) {
		return object.ID{}
	}
	plural, served := o.Resources[kind]
	if !served {
		guess, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
		plural = guess.Resource
	}
	return object.ID{Group: kinds.CRD.Group, Kind: kinds.CRD.Kind, Name: plural + "." + kind.Group}
}

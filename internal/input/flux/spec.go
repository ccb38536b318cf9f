package flux

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"kdag.dev/kdag/object"
)

// A reference names another object. An empty namespace means that of the object which holds the reference.
type reference struct {
	APIVersion, Kind, Namespace, Name string
	Optional                          bool
}

// commonSpec has the fields that a Kustomization and a HelmRelease share.
type commonSpec struct {
	DependsOn       []reference
	TargetNamespace string
	CommonMetadata  struct{ Labels, Annotations map[string]string }
	Suspend         bool
	KubeConfig      *struct{}
}

// changes are what a Kustomization, or a HelmRelease's post-renderer, asks of kustomize.
type changes struct {
	Patches []types.Patch
	Images  []types.Image
}

// readSpec fills a struct from an object's spec. It reports false after a fault.
func readSpec[T any](x *expansion, o *object.Object, spec *T) bool {
	text, err := json.Marshal(o.Object["spec"])
	if err == nil {
		err = json.Unmarshal(text, spec)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		path := strings.Split("spec."+strings.NewReplacer("commonSpec.", "", "changes.", "").Replace(wrong.Field), ".")
		for i, name := range path {
			path[i] = strings.ToLower(name[:min(1, len(name))]) + name[min(1, len(name)):]
		}
		x.refuse(o, fmt.Errorf("%s cannot be a %s", strings.TrimSuffix(strings.Join(path, "."), "."), wrong.Value), path...)
	} else if err != nil {
		x.refuse(o, err)
	}
	return err == nil
}

// refuse adds a fault at a field of one of Flux's objects.
func (x *expansion) refuse(o *object.Object, err error, path ...string) {
	x.Refuse(o.SourceOf(path...), o.GetKind()+" "+o.GetName()+": "+err.Error())
}

// newFluxObject registers an object with its parent. It returns nil for one that Flux would not apply to this cluster.
func (x *expansion) newFluxObject(o *object.Object, spec commonSpec) *object.FluxObject {
	f := &object.FluxObject{ID: idOf(o), Source: o.Source, Parent: o.Flux}
	switch {
	case spec.Suspend:
		x.Note(o.SourceOf("spec", "suspend"), f.String()+" is suspended, so its objects are left out")
		return nil
	case spec.KubeConfig != nil:
		x.Note(o.SourceOf("spec", "kubeConfig"), f.String()+" is for another cluster, so its objects are left out")
		return nil
	}
	for i, d := range spec.DependsOn {
		id := f.ID
		id.Namespace, id.Name = cmp.Or(d.Namespace, id.Namespace), d.Name
		f.DependsOn = append(f.DependsOn, object.FluxDependency{ID: id, Source: o.SourceOf("spec", "dependsOn", strconv.Itoa(i))})
	}
	f.Parent.Children = append(f.Parent.Children, f)
	return f
}

// from gives the ID of what a reference names, as seen from a namespace.
func (r reference) from(namespace string) object.ID {
	group := schema.FromAPIVersionAndKind(r.APIVersion, r.Kind).Group
	return object.ID{Group: group, Kind: r.Kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

// sourceFrom is from for a reference to a source.
func (r reference) sourceFrom(namespace string) object.ID {
	id := r.from(namespace)
	id.Group = "source.toolkit.fluxcd.io"
	return id
}

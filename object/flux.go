package object

// A FluxObject is a Flux Kustomization or HelmRelease that an Input of the mode Flux has expanded. It says in what order Flux would apply its objects.
type FluxObject struct {
	ID     ID
	Source Source
	// Parent is the Kustomization that applies this object. It is nil for the root, which stands for the Input's path.
	Parent   *FluxObject
	Children []*FluxObject

	DependsOn []FluxDependency
	// Wait is set if it is ready only once all its objects are. Otherwise it waits for its HealthChecks alone.
	Wait         bool
	HealthChecks []ID
	// Reads has what must exist before it can start: its source, and the ConfigMaps and Secrets of its variables or values.
	Reads []ID
	// AsksFor reports whether a HelmRelease's chart may leave out the objects of an API group that the cluster lacks. It may be nil.
	AsksFor func(group string) bool
}

// A FluxDependency is an entry of dependsOn.
type FluxDependency struct {
	ID     ID
	Source Source
}

// String gives the kind, and then NAMESPACE/NAME.
func (f *FluxObject) String() string { return f.ID.Kind + " " + f.ID.Namespace + "/" + f.ID.Name }

// IsRelease tells a HelmRelease from a Kustomization.
func (f *FluxObject) IsRelease() bool { return f.ID.Kind == "HelmRelease" }

// Root gives the Kustomization that stands for the Input's path.
func (f *FluxObject) Root() *FluxObject {
	if f.Parent == nil {
		return f
	}
	return f.Parent.Root()
}

// InFluxNamespace reports an object of a Flux repository that lives where Flux itself runs. That namespace is taken to exist.
func (o *Object) InFluxNamespace() bool {
	return o.Flux != nil && o.ID.Namespace == o.Flux.Root().ID.Namespace
}

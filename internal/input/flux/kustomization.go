package flux

import (
	"context"
	"fmt"

	"kdag.dev/kdag/internal/input/kustomize"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

type kustomizationSpec struct {
	commonSpec
	changes
	SourceRef               reference
	Path                    string
	NamePrefix, NameSuffix  string
	Components              []string
	IgnoreMissingComponents bool
	PostBuild               struct {
		Substitute     map[string]string
		SubstituteFrom []reference
	}
	Wait         bool
	HealthChecks []reference
}

// A kustomization is one of Flux's, and not a file of kustomize.
type kustomization struct {
	*object.FluxObject
	manifest *object.Object
	spec     kustomizationSpec
}

func (k *kustomization) source() object.ID { return k.spec.SourceRef.sourceFrom(k.ID.Namespace) }

// takeOrder copies from the spec what it waits for.
func (k *kustomization) takeOrder() {
	k.Wait = k.spec.Wait
	for _, check := range k.spec.HealthChecks {
		k.HealthChecks = append(k.HealthChecks, check.from(k.ID.Namespace))
	}
}

func (x *expansion) queueKustomization(o *object.Object) {
	k := &kustomization{manifest: o}
	if !readSpec(x, o, &k.spec) {
		return
	}
	if k.FluxObject = x.newFluxObject(o, k.spec.commonSpec); k.FluxObject == nil {
		return
	}
	k.takeOrder()
	k.Reads = []object.ID{k.source()}
	for _, from := range k.spec.PostBuild.SubstituteFrom {
		if !from.Optional {
			k.Reads = append(k.Reads, from.from(k.ID.Namespace))
		}
	}
	x.pending = append(x.pending, k)
}

// expandRoot builds the folder that Flux is pointed at. If that holds a Kustomization of the folder itself, its spec counts.
func (x *expansion) expandRoot(ctx context.Context, folder string) {
	id := object.ID{Group: kinds.FluxKustomization.Group, Kind: kinds.FluxKustomization.Kind, Namespace: bootstrapName, Name: bootstrapName}
	root := &kustomization{FluxObject: &object.FluxObject{ID: id, Source: object.Source{File: folder}}}
	objects, faults := x.build(ctx, root, x.own, folder)
	if self := x.findRoot(objects, folder); self != nil && readSpec(x, self, &root.spec) {
		root.ID, root.Source, root.manifest = idOf(self), self.Source, self
		root.takeOrder()
		x.ownSources = append(x.ownSources, root.source())
		objects, faults = x.build(ctx, root, x.own, folder)
		// Its variables are usually among its own objects.
		for _, o := range objects {
			if kind := idOf(o).GroupKind(); kind == kinds.ConfigMap || kind == kinds.Secret {
				x.found[idOf(o)] = o
			}
		}
	}
	x.finish(root, objects, faults)
}

func (x *expansion) findRoot(objects []*object.Object, folder string) (self *object.Object) {
	for _, o := range objects {
		path, err := x.own.path(field.String(o.Object, "spec", "path"))
		if idOf(o).GroupKind() == kinds.FluxKustomization && err == nil && sameFolder(path, folder) && (self == nil || o.GetName() == bootstrapName) {
			self = o
		}
	}
	return self
}

func (x *expansion) expand(ctx context.Context, k *kustomization) {
	depth := 0
	for above := k.Parent; above != nil; above = above.Parent {
		depth++
	}
	if x.built++; depth > maxDepth || x.built > maxKustomizations {
		x.refuse(k.manifest, fmt.Errorf("there are more than %d Kustomizations, or they are nested more than %d deep; does one include itself?",
			maxKustomizations, maxDepth))
		x.pending = nil
		return
	}
	source, err := x.open(ctx, k.source())
	if err != nil {
		x.refuse(k.manifest, err, "spec", "sourceRef")
		return
	}
	folder, err := source.folderAt(k.spec.Path)
	if err != nil {
		x.refuse(k.manifest, err, "spec", "path")
		return
	}
	objects, faults := x.build(ctx, k, source, folder)
	x.finish(k, objects, faults)
}

// build runs kustomize as kustomize-controller does: it may read any file of its source, and renders no helmCharts.
func (x *expansion) build(ctx context.Context, k *kustomization, source *checkout, folder string) ([]*object.Object, []object.Fault) {
	files, isEmpty, err := generate(x.Fetcher, source, folder, k.spec)
	if err != nil {
		return nil, []object.Fault{{Source: k.Source, Message: k.String() + ": " + err.Error()}}
	}
	if isEmpty {
		return nil, nil
	}
	var report reader.Report
	options := kustomize.Options{LoadAnywhere: true, Roots: []string{source.folder}, OutsideRoots: "is outside " + source.name, Files: files}
	objects := x.Kustomize.Build(ctx, &report, folder, options, func(u *unit.Unit) []*object.Object {
		report.Refuse(u.Release.Source, "Flux does not render helmCharts; use a HelmRelease")
		return nil
	})
	for _, o := range objects {
		o.Source = source.show(o.Source)
		standInForEncrypted(&x.Report, o)
	}
	for i, fault := range report.Faults {
		// The file that kustomize read is not the one on disk, so the fault may come from the Kustomization's own fields.
		if files[fault.Source.File] != nil && k.manifest != nil {
			fault = object.Fault{Source: k.Source, Message: k.String() + ": " + fault.Message}
		}
		report.Faults[i] = object.Fault{Source: source.show(fault.Source), Message: fault.Message}
	}
	return objects, report.Faults
}

// finish does what kustomize-controller does after a build.
func (x *expansion) finish(k *kustomization, objects []*object.Object, faults []object.Fault) {
	for _, fault := range faults {
		x.Refuse(fault.Source, fault.Message)
	}
	x.substitute(k, objects)
	owner := map[string]string{k.ID.Group + "/name": k.ID.Name, k.ID.Group + "/namespace": k.ID.Namespace}
	for _, o := range objects {
		addMetadata(o, "labels", k.spec.CommonMetadata.Labels)
		addMetadata(o, "annotations", k.spec.CommonMetadata.Annotations)
		addMetadata(o, "labels", owner)
	}
	x.add(k.FluxObject, objects)
}

// addMetadata leaves bad metadata as it is, to be refused with its line.
func addMetadata(o *object.Object, section string, pairs map[string]string) {
	metadata := field.Map(o.Object, "metadata")
	values, isMap := metadata[section].(map[string]any)
	if len(pairs) == 0 || metadata == nil || !isMap && metadata[section] != nil {
		return
	}
	if values == nil {
		values = map[string]any{}
	}
	for key, value := range pairs {
		values[key] = value
	}
	metadata[section] = values
}

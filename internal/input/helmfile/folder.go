package helmfile

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/kustomize"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/payload"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// readFolder reads a release that is a folder of manifests or a kustomization.
func (r *Reader) readFolder(ctx context.Context, release *chart.Release, entry *Release) []*unit.Unit {
	header, folder := release.Release, entry.Chart.Chart
	units := r.Manifests(ctx, object.Input{Path: folder})
	var overlays []types.Kustomization
	// helmfile lays a kustomization of its own over the user's, with the release's namespace and these values.
	if kustomize.FileIn(folder) != "" {
		var given struct {
			Namespace, NamePrefix, NameSuffix string
			Images                            []types.Image
		}
		if text, err := yaml.Marshal(header.Values); err != nil || yaml.Unmarshal(text, &given) != nil {
			r.Refuse(entry.Source, "the values of a kustomization are images, namePrefix, nameSuffix and namespace")
		}
		overlays = append(overlays, types.Kustomization{Namespace: cmp.Or(entry.Namespace, given.Namespace), NamePrefix: given.NamePrefix,
			NameSuffix: given.NameSuffix, Images: given.Images})
	}
	overlays = slices.DeleteFunc(append(overlays, entry.Patches), func(k types.Kustomization) bool { return reflect.ValueOf(k).IsZero() })
	header.Decrypted = redact.UsedIn(header.Hidden, slices.Concat(entry.manifestTexts()...))
	// Nothing is rendered, so only its objects can change.
	header.Digest, header.Values = unit.Hash(header.String()), nil
	for _, u := range units {
		u.Release = header
		for _, overlay := range overlays {
			transform(u, entry.Source, kustomize.Filter(overlay).Apply)
		}
		if entry.PostRenderer.Name != "" {
			release.AddPostRenderer(entry.PostRenderer)
			transform(u, entry.Source, release.Filters[0].Apply)
		}
	}
	return append(units, &unit.Unit{Kind: unit.Objects, Release: header, Needs: release.Needs, Faults: release.Faults})
}

// placeMark is an annotation that follows an object through a transformation, so that it keeps its file and line.
const placeMark = "kdag.dev/place"

// transform turns a unit into a Build whose objects have passed through a function.
func transform(u *unit.Unit, source object.Source, apply func(context.Context, []byte) ([]byte, error)) {
	given, build := u.Objects, u.Build
	u.Kind, u.Objects = unit.Build, nil
	u.Build = func(ctx context.Context, inflate unit.Inflater) (result []*object.Object, faults []object.Fault) {
		objects := given
		if build != nil {
			objects, faults = build(ctx, inflate)
		}
		var stream []byte
		for i, o := range objects {
			if o.GroupVersionKind().GroupKind() == kinds.Config {
				result = append(result, o)
				continue
			}
			text, _ := yaml.Marshal(payload.With(o.Object, strconv.Itoa(i), "metadata", "annotations", placeMark)) // it came from YAML
			stream = append(append(stream, "---\n"...), text...)
		}
		stream, err := apply(ctx, stream)
		if err != nil {
			return nil, append(faults, object.Fault{Source: source, Message: err.Error()})
		}
		var report reader.Report
		for _, changed := range report.Decode(ctx, &document.Budget{}, report.Split(source, stream)) {
			o, notes := object.Object{Source: source}, changed.GetAnnotations()
			if i, err := strconv.Atoi(notes[placeMark]); err == nil && i >= 0 && i < len(objects) {
				o = *objects[i]
			}
			unstructured.RemoveNestedField(changed.Object, "metadata", "annotations", placeMark)
			if len(notes) == 1 && notes[placeMark] != "" {
				changed.SetAnnotations(nil)
			}
			o.Object, result = changed.Object, append(result, &o)
		}
		return result, append(faults, report.Faults...)
	}
}

package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/input/kustomize"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// chartSpec is the spec of a HelmChart, which a HelmRelease may hold in place.
type chartSpec struct {
	Chart, Version           string
	SourceRef                reference
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
}

type releaseSpec struct {
	commonSpec
	Chart       struct{ Spec chartSpec }
	ChartRef    *reference
	ReleaseName string
	Install     struct {
		CreateNamespace, DisableWait, DisableHooks, DisableSchemaValidation, SkipCRDs bool
		CRDs                                                                          string
	}
	Values     json.RawMessage
	ValuesFrom []struct {
		reference
		ValuesKey, TargetPath string
	}
	PostRenderers []struct{ Kustomize changes }
}

type helmRelease struct {
	*object.FluxObject
	manifest *object.Object
	spec     releaseSpec
}

func (x *expansion) queueRelease(o *object.Object) {
	h := &helmRelease{manifest: o}
	if !readSpec(x, o, &h.spec) {
		return
	}
	if h.FluxObject = x.newFluxObject(o, h.spec.commonSpec); h.FluxObject != nil {
		h.Wait, x.releases = !h.spec.Install.DisableWait, append(x.releases, h)
	}
}

// releaseName is the one that helm-controller gives Helm.
func (h *helmRelease) releaseName() string {
	name := h.ID.Name
	if h.spec.TargetNamespace != "" {
		name = h.spec.TargetNamespace + "-" + name
	}
	if name = cmp.Or(h.spec.ReleaseName, name); len(name) > 53 {
		return fmt.Sprintf("%s-%.6x", name[:40], sha256.Sum256([]byte(name)))
	}
	return name
}

// release starts to open a HelmRelease's chart. It gives no unit after a fault.
func (x *expansion) release(ctx context.Context, h *helmRelease) []*unit.Unit {
	spec, location, err := x.chartOf(ctx, h)
	if err != nil {
		x.refuse(h.manifest, err, "spec", "chart", "spec", "sourceRef")
		return nil
	}
	install := h.spec.Install
	r := x.Charts.NewRelease(h.releaseName(), cmp.Or(h.spec.TargetNamespace, h.ID.Namespace), h.Source, location)
	r.Release.Flux, r.Release.CreateNamespace = h.FluxObject, install.CreateNamespace
	r.SkipCRDs, r.SkipSchema, r.NoHooks = install.SkipCRDs || install.CRDs == "Skip", install.DisableSchemaValidation, install.DisableHooks
	h.AsksFor = func(group string) bool { return r.Templates != nil && r.Templates.Mentions(group) }
	for _, post := range h.spec.PostRenderers {
		r.Filters = append(r.Filters, kustomize.Filter(types.Kustomization{Patches: post.Kustomize.Patches, Images: post.Kustomize.Images}))
	}
	if common := h.spec.CommonMetadata; len(common.Labels)+len(common.Annotations) > 0 {
		r.Filters = append(r.Filters, kustomize.Filter(types.Kustomization{Patches: []types.Patch{metadataPatch(common.Labels, common.Annotations)}}))
	}
	texts, settings := x.valuesOf(h)
	x.Go(func() {
		for _, name := range spec.ValuesFiles {
			addChartValues(ctx, r, name, spec.IgnoreMissingValuesFiles)
		}
		for _, values := range texts {
			r.AddValues(values.source, values.text)
		}
		r.MergeValues(ctx, settings, h.manifest.SourceOf("spec", "valuesFrom"))
		r.Open(ctx)
	})
	return []*unit.Unit{r.Unit}
}

func metadataPatch(labels, annotations map[string]string) types.Patch {
	type metadata struct {
		Name        string            `json:"name"`
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
	}
	text, _ := json.Marshal(metadata{"any", labels, annotations}) // they are strings
	return types.Patch{Patch: "apiVersion: v1\nkind: Any\nmetadata: " + string(text), Target: &types.Selector{}}
}

// addChartValues adds one of a chart's own files. In a git source its path starts at the top of the repository.
func addChartValues(ctx context.Context, r *chart.Release, name string, mayBeMissing bool) {
	files := r.Files(ctx)
	if files == nil {
		return
	}
	for rest, more := path.Clean(name), true; more; _, rest, more = strings.Cut(rest, "/") {
		if text := files.File(rest); text != nil {
			r.AddValues(r.Release.Source, text)
			return
		}
	}
	if !mayBeMissing {
		r.Refuse(r.Release.Source, errors.New("valuesFiles: the chart has no file "+name))
	}
}

// chartOf finds a HelmRelease's chart, and adds its source to what the release reads.
func (x *expansion) chartOf(ctx context.Context, h *helmRelease) (spec chartSpec, location chart.Reference, err error) {
	spec = h.spec.Chart.Spec
	id := spec.SourceRef.sourceFrom(h.ID.Namespace)
	if h.spec.ChartRef != nil {
		id = h.spec.ChartRef.sourceFrom(h.ID.Namespace)
	}
	if helmChart := x.found[id]; helmChart != nil && id.Kind == "HelmChart" && readSpec(x, helmChart, &spec) {
		h.Reads, id = append(h.Reads, id), spec.SourceRef.sourceFrom(id.Namespace)
	}
	h.Reads = append(h.Reads, id)
	if id.Name == "" {
		return spec, location, errors.New("it has neither chart.spec.sourceRef nor chartRef")
	}
	if id.Kind != "HelmRepository" && id.Kind != "OCIRepository" {
		source, err := x.open(ctx, id)
		if err == nil {
			location.Chart, err = source.path(spec.Chart)
		}
		return spec, location, err
	}
	var source sourceSpec
	if found := x.found[id]; found != nil {
		readSpec(x, found, &source)
	}
	switch folder, isMapped := x.mapping(id); {
	case isMapped:
		location.Chart, err = chartIn(folder, cmp.Or(spec.Chart, path.Base(source.URL), id.Name))
	case x.found[id] == nil:
		err = missingSource(id)
	case id.Kind == "OCIRepository" && source.Ref.Digest != "":
		location.Chart = source.URL + "@" + source.Ref.Digest
	case id.Kind == "OCIRepository":
		location.Chart, location.Version = source.URL, cmp.Or(source.Ref.Semver, source.Ref.Tag)
	case chart.IsOCI(source.URL):
		location.Chart, location.Version = strings.TrimSuffix(source.URL, "/")+"/"+spec.Chart, spec.Version
	default:
		location.Chart, location.Version, location.Repository.URL = spec.Chart, spec.Version, source.URL
	}
	location.Repository.PlainHTTP = source.Insecure
	return spec, location, err
}

// chartIn finds a chart in a folder of charts, as a folder or an archive. The folder may also be the chart.
func chartIn(folder, name string) (string, error) {
	name = path.Base(name)
	archives, _ := filepath.Glob(filepath.Join(folder, name+"-[v0-9]*.tgz")) // a bad pattern matches nothing
	for _, candidate := range append([]string{filepath.Join(folder, name), folder}, archives...) {
		if fetch.IsFile(filepath.Join(candidate, "Chart.yaml")) || fetch.IsFile(candidate) {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("%s, which --flux-source gives for its source, has no chart %s", folder, name)
}

type valuesText struct {
	source object.Source
	text   []byte
}

// valuesOf gives a HelmRelease's values in the order in which they merge, and then those that have a targetPath.
func (x *expansion) valuesOf(h *helmRelease) (texts []valuesText, settings chart.Settings) {
	for i, from := range h.spec.ValuesFrom {
		id, key, at := from.from(h.ID.Namespace), cmp.Or(from.ValuesKey, "values.yaml"), h.manifest.SourceOf("spec", "valuesFrom", strconv.Itoa(i))
		if !from.Optional {
			h.Reads = append(h.Reads, id)
		}
		value, hasKey := standIn, true
		if holder := x.found[id]; holder != nil {
			value, hasKey = dataOf(holder)[key]
		}
		switch {
		case from.Optional && (x.found[id] == nil || !hasKey):
			continue
		case !hasKey:
			x.Refuse(at, fmt.Sprintf("%s reads the key %s, which %s %s lacks", h, key, id.Kind, id.Name))
			continue
		case value == standIn && from.TargetPath != "":
			x.Note(at, fmt.Sprintf("%s reads %s %s, which git does not hold in plain text, so %s gets the value %q", h, id.Kind, id.Name, from.TargetPath, standIn))
		case value == standIn:
			x.Note(at, fmt.Sprintf("%s reads %s %s, which git does not hold in plain text, so it is rendered without those values", h, id.Kind, id.Name))
		}
		quoted := len(value) > 1 && strings.ContainsAny(value[:1], `'"`) && value[0] == value[len(value)-1]
		switch {
		case from.TargetPath != "" && quoted:
			settings.String = append(settings.String, from.TargetPath+"="+strings.Trim(value, `'"`))
		case from.TargetPath != "":
			settings.Set = append(settings.Set, from.TargetPath+"="+value)
		case value != standIn:
			texts = append(texts, valuesText{at, []byte(value)})
		}
	}
	return append(texts, valuesText{h.manifest.SourceOf("spec", "values"), h.spec.Values}), settings
}

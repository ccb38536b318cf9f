package chart

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// DefaultKubeVersion is the version of the client libraries, which helm template assumes too.
const DefaultKubeVersion = "v1.37.0"

// DefaultAPIVersions are those that helm template assumes.
func DefaultAPIVersions() []string { return slices.Clone(common.DefaultVersionSet) }

// CheckKubeVersion refuses what is not a version.
func CheckKubeVersion(version string) error {
	if _, err := common.ParseKubeVersion(version); err != nil {
		return fmt.Errorf("%q is not a Kubernetes version, such as 1.34.0", version)
	}
	return nil
}

// checkReleaseName refuses a name that Helm would.
func checkReleaseName(name string) error {
	if chartutil.ValidateReleaseName(name) != nil {
		return fmt.Errorf("%q is not a release name: use at most 53 lower-case letters, digits, dots and dashes", name)
	}
	return nil
}

// A Prepared is a chart with its values, and with the subcharts that those enable. It can be rendered many times.
type Prepared struct {
	*helmchart.Metadata
	digest string

	source *Chart
	chart  *helmchart.Chart
	values Values
	// logic is the text that Mentions searches, and mentioned has its answer for each word.
	logic     []byte
	mentioned sync.Map
}

// prepare resolves a chart's subcharts, and checks the values against the schemas.
func (c *Chart) prepare(values Values, skipSchema bool) (*Prepared, error) {
	loaded, err := c.load()
	if err != nil {
		return nil, err
	}
	p := &Prepared{Metadata: loaded.Metadata, source: c, chart: loaded, values: values}
	encoded, err := json.Marshal(values)
	if err != nil {
		return nil, fmt.Errorf("the values are not plain data: %w", err)
	}
	hash := sha256.New()
	hash.Write(encoded)
	// 1000000 from a file prints as 1e+06, and from --set it does not.
	fmt.Fprintf(hash, "%v", values)
	for _, file := range slices.SortedFunc(slices.Values(c.files), func(a, b *archive.BufferedFile) int { return strings.Compare(a.Name, b.Name) }) {
		fmt.Fprintf(hash, "%q %d\n", file.Name, len(file.Data))
		hash.Write(file.Data)
	}
	p.digest = hex.EncodeToString(hash.Sum(nil))
	if err := chartutil.ProcessDependencies(loaded, values); err != nil {
		return nil, c.fault("", 0, err.Error())
	}
	p.logic = logicOf(loaded, encoded)
	if p.KubeVersion != "" { // the chart's constraint asks about the version too
		p.logic = append(p.logic, " KubeVersion"...)
	}
	instrumentChart(loaded)
	if skipSchema {
		return p, nil
	}
	merged, err := commonutil.CoalesceValues(loaded, values)
	if err != nil {
		return nil, c.fault("", 0, err.Error())
	}
	return p, p.checkSchemas(loaded, merged, "")
}

// Digest covers the chart's files and the values.
func (p *Prepared) Digest() string { return p.digest }

// CRDs gives the files of the crds folders, by name.
func (p *Prepared) CRDs() map[string]string {
	files := map[string]string{}
	for _, crd := range p.chart.CRDObjects() {
		files[filepath.ToSlash(crd.Filename)] = string(crd.File.Data)
	}
	return files
}

// Path gives the file of a template or of a CRD, as the user would open it.
func (p *Prepared) Path(name string) string {
	_, inside, _ := strings.Cut(name, "/")
	return p.source.path(inside)
}

// render gives the text of each template that has any, and the chart's notes.
func (p *Prepared) render(ctx context.Context, release *object.Release, r unit.Request) (templates map[string]string, notes string, err error) {
	version, err := common.ParseKubeVersion(r.KubeVersion)
	if err != nil {
		return nil, "", err
	}
	if wanted := p.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version.String()) {
		line := p.source.lineWith("Chart.yaml", "kubeVersion:")
		return nil, "", p.source.fault("Chart.yaml", line, fmt.Sprintf("the chart needs Kubernetes %s, and this is %s", wanted, version.Version))
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion, capabilities.APIVersions = *version, r.APIVersions
	options := common.ReleaseOptions{Name: release.Name, Namespace: release.Namespace, Revision: r.Revision, IsInstall: r.Revision == 1, IsUpgrade: r.Revision > 1}
	limits := newLimiter(ctx)
	functions := limits.functions()
	maps.Copy(functions, r.Functions)
	functions["lookup"] = r.Lookup
	top, err := commonutil.ToRenderValuesWithSchemaValidation(p.chart, p.values, options, capabilities, true)
	if err == nil {
		templates, err = engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(ctx, p.chart, top)
	}
	if err != nil {
		return nil, "", p.explain(err, limits.exceeded)
	}
	notes = templates[p.Name+"/templates/NOTES.txt"]
	maps.DeleteFunc(templates, func(name, text string) bool {
		return strings.HasSuffix(name, "NOTES.txt") || strings.TrimSpace(text) == ""
	})
	return templates, strings.TrimSpace(notes), nil
}

// splitRendered cuts a rendered template where Helm does, which is at any line that starts with three dashes.
// Each ends in one line end, as in Helm 3 and 4.2, so that adoption does not change a closing |+ string.
func splitRendered(text string) []string {
	var documents []string
	for part := range strings.SplitSeq("\n"+strings.TrimSpace(text), "\n---") {
		part = strings.TrimSpace(part)
		if part != "" {
			documents = append(documents, part+"\n")
		}
	}
	return documents
}

// installRank gives a kind's place in Helm's order of install. Kinds that Helm does not know come last.
func installRank(kind string) int {
	if i := slices.Index(releaseutil.InstallOrder, kind); i >= 0 {
		return i
	}
	return len(releaseutil.InstallOrder)
}

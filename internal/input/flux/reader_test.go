package flux_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/manifest"
)

func wantData(t *testing.T, bundle *manifest.Bundle, short, want string) {
	t.Helper()
	if got := fmt.Sprint(field.StringMap(find(t, bundle, short).Object, "data")); got != want {
		t.Errorf("%s has %s, want %s", short, got, want)
	}
}

func TestWhatCannotBeExpandedIsAnErrorWithItsLine(t *testing.T) {
	apps := repository{"cluster/a.yaml": kustomization("apps"), "apps/n.yaml": namespace("a")}
	for want, changes := range map[string]repository{
		"cluster/a.yaml:5: Kustomization apps: the path ../.. is outside the checkout": {"cluster/a.yaml": kustomization("apps", "path: ../..")},
		"has no folder ./gone":                              {"cluster/a.yaml": kustomization("apps", "path: ./gone")},
		"is outside the checkout":                           {"apps/kustomization.yaml": "configMapGenerator: [{name: c, files: [/etc/passwd]}]"},
		"apps/a.yaml:1: Kustomization apps includes itself": {"apps/a.yaml": kustomization("apps")},
		"cluster/a.yaml:5: Kustomization apps: its source, the GitRepository flux-system/other, is not in the repository": {
			"cluster/a.yaml": kustomization("apps", "sourceRef: {kind: GitRepository, name: other}")},
		"cluster/a.yaml:5: Kustomization apps: spec.wait cannot be a string": {"cluster/a.yaml": kustomization("apps", "wait: soon")},
		"apps/c.yaml:1: ConfigMap c has no namespace":                        {"apps/c.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"},
		"apps/r.yaml:1: ResourceSet r: kdag cannot expand":                   {"apps/r.yaml": fluxObject("fluxcd.controlplane.io/v1", "ResourceSet", "r", nil)},
		"has no chart web": {"apps/web.yaml": release("web")},
		"kdag cannot expand one that a chart makes": {
			"apps/web.yaml": release("web"), "charts/web/Chart.yaml": chartFile("web"), "charts/web/templates/r.yaml": release("inner")},
		"its url must start with": {"cluster/s.yaml": source("GitRepository", "other", "url: ext::sh"),
			"cluster/a.yaml": kustomization("apps", "sourceRef: {kind: GitRepository, name: other}")},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := apps.with(changes).tryLoad(t)
			wantFault(t, err, want)
		})
	}
}

func TestVariablesComeFromGitOrAreStandIns(t *testing.T) {
	const uses = `data: {a: "${A}", b: "${B}", hidden: "x-${HIDDEN}", ip: "${LB_IP}", other: "${OTHER:=usual}", literal: "$${A}"}`
	bundle := repository{
		"cluster/a.yaml": kustomization("apps", "dependsOn: [{name: settings}]",
			"postBuild: {substitute: {B: inline}, substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: vars}, {kind: Secret, name: outside}]}"),
		"cluster/s.yaml": kustomization("settings"),
		"settings/all.yaml": stream(plain("ConfigMap", "flux-system", "vars", "data: {A: one, B: two}"),
			plain("Secret", "flux-system", "vars", "stringData: {HIDDEN: 'ENC[AES256_GCM,data:AA==,type:str]'}\nsops: {mac: 'ENC[x]', version: 3.9.0}")),
		"apps/c.yaml": plain("ConfigMap", "default", "c", uses),
	}.load(t)
	wantData(t, bundle, "default/configmap/c", "map[a:one b:inline hidden:x-stand-in ip:192.0.2.1 literal:${A} other:usual]")
	if notes := manifest.Faults(bundle.Notes).Error(); !strings.Contains(notes, "Secret vars is encrypted") || !strings.Contains(notes, "stand-ins: LB_IP") {
		t.Errorf("the notes are:\n%s", notes)
	}
}

func TestAReleaseGetsItsNameValuesAndPostRenderers(t *testing.T) {
	bundle := repository{
		"cluster/web.yaml": release("web", "targetNamespace: shop", "values: {b: inline, c: inline}", "commonMetadata: {labels: {team: shop}}",
			"valuesFrom: [{kind: ConfigMap, name: v}, {kind: ConfigMap, name: v, valuesKey: c, targetPath: c}, {kind: Secret, name: none, optional: true}]",
			"postRenderers: [{kustomize: {patches: [{target: {kind: ConfigMap}, patch: '- {op: add, path: /data/e, value: patched}'}]}}]",
			"chart: {spec: {chart: ./charts/web, valuesFiles: [./charts/web/prod.yaml], sourceRef: {kind: GitRepository, name: flux-system}}}"),
		"cluster/v.yaml":        plain("ConfigMap", "flux-system", "v", "data: {values.yaml: '{a: from, b: from}', c: path}"),
		"charts/web/Chart.yaml": chartFile("web"), "charts/web/prod.yaml": "{a: file, d: file}",
		"charts/web/templates/c.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }} }\ndata: {{ toJson .Values }}",
	}.load(t)
	wantData(t, bundle, "shop/configmap/shop-web", "map[a:from b:inline c:path d:file e:patched]")
	if o := find(t, bundle, "shop/configmap/shop-web"); o.GetLabels()["team"] != "shop" || o.Flux.String() != "HelmRelease flux-system/web" {
		t.Errorf("it has the labels %v, and belongs to %v", o.GetLabels(), o.Flux)
	}
}

func TestAParentPatchesItsChildren(t *testing.T) {
	bundle := repository{
		"cluster/i.yaml": kustomization("infra", "patches: [{target: {kind: Kustomization}, patch: '- {op: add, path: /spec/targetNamespace, value: shop}'}]"),
		"infra/a.yaml":   kustomization("apps"), "apps/c.yaml": plain("ConfigMap", "default", "c", ""),
		".sourceignore": "apps/**/test.yaml\nc.yaml", "apps/a/b/test.yaml": "[",
		"apps/.sourceignore": "notes/\n!c.yaml", "apps/notes/todo.yaml": "not: a manifest", "apps/.sops.yaml": "creation_rules: []",
	}.load(t)
	if got := find(t, bundle, "shop/configmap/c").Source.String(); got != "apps/c.yaml:1" {
		t.Errorf("it is at %s", got)
	}
}

func TestAnArtifactGeneratorCopiesFiles(t *testing.T) {
	bundle := repository{
		"cluster/a.yaml": kustomization("apps", "path: ./", "sourceRef: {kind: ExternalArtifact, name: apps}"),
		"cluster/g.yaml": fluxObject("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "g", []string{
			"sources: [{alias: repo, kind: GitRepository, name: flux-system}]",
			`artifacts: [{name: apps, copy: [{from: "@repo/base/**", to: "@artifact/", exclude: ["*.bad.yaml"]},`,
			`  {from: "@repo/prod.yaml", to: "@artifact/c.yaml", strategy: Merge}]}]`}),
		"base/c.yaml": plain("ConfigMap", "default", "c", "data: {a: base, b: base}"), "base/x.bad.yaml": "[", "base/deep/n.yaml": namespace("a"),
		"prod.yaml": "data: {b: prod}",
	}.load(t)
	wantData(t, bundle, "default/configmap/c", "map[a:base b:prod]")
	if got := find(t, bundle, "namespace/a").Source.String(); got != "base/deep/n.yaml:1" {
		t.Errorf("it is at %s", got)
	}
}

func TestAnotherGitRepositoryIsFetched(t *testing.T) {
	git, folder := corpus.Program(t, "git"), t.TempDir()
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0"} {
		repository{"apps/c.yaml": plain("ConfigMap", "default", "c", "data: {v: "+version+"}")}.write(t, folder)
		for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm next", "tag v" + version} {
			must(t, exec.CommandContext(t.Context(), git, append([]string{"-C", folder}, strings.Fields(args)...)...).Run())
		}
	}
	server := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + folder, "GIT_HTTP_EXPORT_ALL=1"}})
	defer server.Close()
	bundle := repository{"cluster/s.yaml": source("GitRepository", "other", "url: "+server.URL+"/.git", "ref: {semver: 1.x}"),
		"cluster/a.yaml": kustomization("apps", "sourceRef: {kind: GitRepository, name: other}")}.load(t)
	wantData(t, bundle, "default/configmap/c", "map[v:1.1.0]")
	if got := find(t, bundle, "default/configmap/c").Source.File; got != server.URL+"/.git//apps/c.yaml" {
		t.Errorf("it is at %s", got)
	}
}

func TestAnOCIArtifactIsFetched(t *testing.T) {
	var layer bytes.Buffer
	zipped, text := gzip.NewWriter(&layer), plain("ConfigMap", "default", "c", "data: {from: oci}")
	archive := tar.NewWriter(zipped)
	must(t, archive.WriteHeader(&tar.Header{Name: "apps/c.yaml", Size: int64(len(text)), Mode: 0o600}))
	fmt.Fprint(archive, text)
	must(t, archive.Close())
	must(t, zipped.Close())
	digest := "sha256:" + strings.TrimPrefix(fetch.Digest(layer.Bytes()), "sha256:")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v2/apps/manifests/v1" {
			fmt.Fprint(w, layer.String())
			return
		}
		w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		fmt.Fprintf(w, `{"schemaVersion": 2, "layers": [{"mediaType": "application/gzip", "digest": %q, "size": %d}]}`, digest, layer.Len())
	}))
	defer server.Close()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	bundle := repository{"cluster/s.yaml": source("OCIRepository", "other", "url: oci://"+server.Listener.Addr().String()+"/apps", "insecure: true",
		"ref: {tag: v1}"),
		"cluster/a.yaml": kustomization("apps", "sourceRef: {kind: OCIRepository, name: other}")}.load(t)
	wantData(t, bundle, "default/configmap/c", "map[from:oci]")
}

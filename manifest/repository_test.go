package manifest_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"kdag.dev/kdag/manifest"
)

// isolateHelm gives the test a cache and Helm settings of its own.
func isolateHelm(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData", "DOCKER_CONFIG"} {
		t.Setenv(name, home)
	}
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(home, "repositories.yaml"))
	t.Setenv("HELM_REGISTRY_CONFIG", filepath.Join(home, "registry.json"))
}

func digest(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

// A chartServer is both a repository, at /charts, and a registry. It has three versions of web.
type chartServer struct {
	*httptest.Server
	host      string
	paths     files
	downloads atomic.Int32
	// intercept, unless it is nil, may answer a request itself.
	intercept func(http.ResponseWriter, *http.Request) (answered bool)
	noDigest  bool
}

func serveCharts(t *testing.T, password string) *chartServer {
	isolateHelm(t)
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	s := &chartServer{paths: files{"/v2/charts/web/tags/list": `{"tags": ["1.0.0", "1.2.0", "2.0.0-rc.1"]}`}}
	index := "apiVersion: v1\nentries:\n  web:\n"
	for _, version := range []string{"1.0.0", "2.0.0-rc.1", "1.2.0"} {
		config := `{"apiVersion": "v2", "name": "web", "version": "` + version + `"}`
		archive := chart("web", "Chart.yaml", config, "templates/a.yaml", showing(".Chart.Version")).packed(t)
		index += fmt.Sprintf("  - {version: %s, digest: %s, urls: [web-%[1]s.tgz]}\n", version, strings.TrimPrefix(digest(archive), "sha256:"))
		image := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "config": {"mediaType": "application/vnd.cncf.helm.config.v1+json", "digest": %q, "size": %d},
"layers": [{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": %q, "size": %d}]}`,
			manifestType, digest(config), len(config), digest(archive), len(archive))
		s.paths = s.paths.and(files{
			"/charts/web-" + version + ".tgz": archive, "/v2/charts/web/blobs/" + digest(archive): archive, "/v2/charts/web/blobs/" + digest(config): config,
			"/v2/charts/web/manifests/" + version: image, "/v2/charts/web/manifests/" + digest(image): image,
		})
	}
	s.paths["/charts/index.yaml"] = index
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, found := s.paths[r.URL.Path]
		switch _, given, _ := r.BasicAuth(); {
		case s.intercept != nil && s.intercept(w, r):
		case given != password:
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
		case !found:
			w.WriteHeader(http.StatusNotFound)
		default:
			if strings.HasPrefix(content, "\x1f\x8b") {
				s.downloads.Add(1)
			}
			w.Header().Set("Content-Type", manifestType)
			w.Header().Set("Content-Length", strconv.Itoa(len(content)))
			if !s.noDigest {
				w.Header().Set("Docker-Content-Digest", digest(content))
			}
			fmt.Fprint(w, content)
		}
	}))
	t.Cleanup(s.Close)
	s.host = strings.TrimPrefix(s.URL, "http://")
	return s
}

// places gives the two ways to name the chart: in the repository, and in the registry.
var places = map[string]func(*chartServer) (path, repo string){
	"repository": func(s *chartServer) (string, string) { return "web", s.URL + "/charts" },
	"registry":   func(s *chartServer) (string, string) { return "oci://" + s.host + "/charts/web", "" },
}

func TestChartsAreDownloadedOnceAndOutliveTheirServer(t *testing.T) {
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			s := serveCharts(t, "")
			path, repo := place(s)
			wantVersion := func(asked, want string) *manifest.Bundle {
				t.Helper()
				bundle := loadChart(t, path, manifest.Chart{Repo: repo, Version: asked})
				wantEqual(t, shown(t, bundle, "web"), strconv.Quote(want))
				return bundle
			}
			wantVersion("", "1.2.0")
			wantVersion("~1.0", "1.0.0")
			wantVersion("1.0.0", "1.0.0")
			wantEqual(t, s.downloads.Load(), 2)
			_, err := tryChart(t, path, manifest.Chart{Repo: repo, Version: "^3"})
			wantFaults(t, err, `no version matches "^3"; the newest are: 2.0.0-rc.1, 1.2.0, 1.0.0`)
			_, err = tryChart(t, path, manifest.Chart{Repo: repo, Version: "3.0.0"})
			wantFaults(t, err, "3.0.0")

			s.Close()
			wantMessages(t, wantVersion("1.0.0", "1.0.0").Warnings)
			_, err = tryChart(t, path, manifest.Chart{Repo: repo}) // the cache may have an older one than the cluster
			wantFaults(t, err, "refused")
			_, err = tryChart(t, path, manifest.Chart{Repo: repo, Version: "2.0.0-rc.1"})
			wantFaults(t, err, "refused")
		})
	}
}

func TestCredentials(t *testing.T) {
	for name, place := range places {
		t.Run(name, func(t *testing.T) {
			s := serveCharts(t, canary)
			path, repo := place(s)
			loadChart(t, path, manifest.Chart{Repo: repo, Username: "u", Password: canary})
			for _, password := range []string{"", canary + "x"} {
				_, err := tryChart(t, path, manifest.Chart{Repo: repo, Username: "u", Password: password})
				wantFaults(t, err, "check the credentials")
			}
			must(t, os.WriteFile(os.Getenv("HELM_REPOSITORY_CONFIG"),
				fmt.Appendf(nil, "repositories: [{name: mine, url: %s/charts, username: u, password: %s}]", s.URL, canary), 0o600))
			must(t, os.WriteFile(os.Getenv("HELM_REGISTRY_CONFIG"),
				fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, s.host, base64.StdEncoding.EncodeToString([]byte("u:"+canary))), 0o600))
			loadChart(t, path, manifest.Chart{Repo: repo})
			loadChart(t, "mine/web", manifest.Chart{})
		})
	}
}

func TestAPasswordStaysWithItsRepositoryAndADigestIsChecked(t *testing.T) {
	other, s := serveCharts(t, ""), serveCharts(t, canary)
	s.paths["/charts/index.yaml"] = "entries: {web: [{version: 1.0.0, urls: ['" + other.URL +
		"/charts/web-1.0.0.tgz']}, {version: 1.2.0, digest: " + digest("")[7:] + ", urls: [web-1.2.0.tgz]}]}"
	c := manifest.Chart{Repo: s.URL + "/charts", Username: "u", Password: canary, Version: "1.0.0"}
	loadChart(t, "web", c) // the other server refuses any password
	c.Version = "1.2.0"
	_, err := tryChart(t, "web", c)
	wantFaults(t, err, "does not have the digest")
}

func TestLocksAndAHelmfilesRepositories(t *testing.T) {
	s := serveCharts(t, canary)
	t.Setenv("MY_OCI_USERNAME", "u")
	t.Setenv("MY_OCI_PASSWORD", canary)
	files{
		"app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: web, version: 1.x, repository: '" + s.URL + "/charts'}]}",
		"app/Chart.lock": "dependencies: [{name: web, version: 1.0.0}]",
		"helmfile.lock":  "dependencies: [{name: web, version: 1.0.0}, {name: web, version: 1.2.0}]",
		"helmfile.yaml": fmt.Sprintf(`repositories: [{name: mine, url: '%s/charts', username: u, password: %s}, {name: my-oci, url: '%s/charts', oci: true}]
releases: [{name: app, chart: ./app}, {name: locked, chart: mine/web, version: 1.x}, {name: pulled, chart: my-oci/web, version: 1.2.0}]`,
			s.URL, canary, s.host),
	}.enter(t)
	bundle := loadPaths(t, "helmfile.yaml")
	wantEqual(t, shown(t, bundle, "app")+shown(t, bundle, "locked")+shown(t, bundle, "pulled"), `"1.0.0""1.0.0""1.2.0"`)
}

func TestCaseHelmfileLockPassedOver(t *testing.T) {
	s := serveCharts(t, "")
	files{"helmfile.lock": "dependencies: [{name: web, version: 1.0.0}]",
		"helmfile.yaml": "repositories: [{name: mine, url: '" + s.URL + "/charts'}]\nreleases: [{name: web, chart: mine/web, version: ^1.1}]"}.enter(t)
	_, err := tryPaths(t, "helmfile.yaml")
	wantFaults(t, err, `helmfile.lock has no version of web that fits "^1.1": run helmfile deps`)
}

func TestTheLockWinsOverAnOldArchive(t *testing.T) {
	s := serveCharts(t, "")
	files{"app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: web, version: 1.x, repository: '" + s.URL + "/charts'}]}",
		"app/Chart.lock": "dependencies: [{name: web, version: 1.2.0}]", "app/charts/web-1.0.0.tgz": s.paths["/charts/web-1.0.0.tgz"]}.enter(t)
	wantEqual(t, shown(t, loadPaths(t, "app"), "app"), `"1.2.0"`)
}

func TestCaseChartURLLacksRepositoryPassword(t *testing.T) {
	s := serveCharts(t, canary)
	must(t, os.WriteFile(os.Getenv("HELM_REPOSITORY_CONFIG"),
		fmt.Appendf(nil, "repositories: [{name: mine, url: %s/charts, username: u, password: %s}]", s.URL, canary), 0o600))
	wantEqual(t, shown(t, loadPaths(t, s.URL+"/charts/web-1.0.0.tgz"), "web"), `"1.0.0"`)
}

func TestCaseRegistry429NotRetried(t *testing.T) {
	s := serveCharts(t, "")
	var wasBusy atomic.Bool
	s.intercept = func(w http.ResponseWriter, _ *http.Request) bool {
		isFirst := !wasBusy.Swap(true)
		if isFirst {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		return isFirst
	}
	wantEqual(t, shown(t, loadPaths(t, "oci://"+s.host+"/charts/web:1.0.0"), "web"), `"1.0.0"`)
}

func TestCaseServersThatHelmReads(t *testing.T) {
	s := serveCharts(t, "")
	s.noDigest = true
	s.paths["/charts/index.yaml"] = `{"entries": {"web": [{"description": "\ud83d\ude80", "version": "1.0.0", "urls": ["web-1.0.0.tgz"]}]}}`
	s.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, ".tgz") && !strings.Contains(r.Header.Get("Accept"), "application/octet-stream")
	}
	for _, place := range places {
		path, repo := place(s)
		wantEqual(t, shown(t, loadChart(t, path, manifest.Chart{Repo: repo, Version: "1.0.0"}), "web"), `"1.0.0"`)
	}
}

func TestAnIndexMeansTheSameInAnyLayout(t *testing.T) {
	for name, index := range map[string]string{
		"as Helm writes it": "entries:\n  other:\n  - version: 9.0.0\n  web:\n  - dependencies:\n    - name: x\n      version: 7.0.0\n    description: " +
			"|\n      version: 8.0.0\n" +
			"    urls:\n    - web-1.2.0.tgz\n    version: 1.2.0\n  - version: \"1.0.0\"\n    urls: [web-1.0.0.tgz]\ngenerated: now\n",
		"indented, with CRLF": "entries:\r\n    web:\r\n        - urls: [web-1.2.0.tgz]\r\n\r\n# a comment\r\n          version: 1.2.0\r\n",
		"with anchors":        "entries:\n  other:\n  - urls: &u [web-1.2.0.tgz]\n    version: 1.0.0\n  web:\n  - urls: *u\n    version: 1.2.0\n",
	} {
		t.Run(name, func(t *testing.T) {
			s := serveCharts(t, "")
			s.paths["/charts/index.yaml"] = index
			wantEqual(t, shown(t, loadChart(t, "web", manifest.Chart{Repo: s.URL + "/charts"}), "web"), `"1.2.0"`)
		})
	}
}

func TestALoginIsForItsHostAndARepositoryForLaterFiles(t *testing.T) {
	s := serveCharts(t, canary)
	withOnlyHelmfile(t)
	pinned := "1.0.0@" + digest(s.paths["/v2/charts/web/manifests/1.0.0"])
	chart("app").and(files{"helmfile.yaml": "helmfiles: [first.yaml, second.yaml]",
		"first.yaml": fmt.Sprintf(`repositories:
- {name: mine, url: '%s/charts', username: u, password: %s}
- {name: oci, url: '%s/other', oci: true, username: u, password: %[2]s}
releases: [{name: app, chart: ./app, dependencies: [{chart: mine/web, version: 1.0.0}]}]`, s.URL, canary, s.host),
		"second.yaml": fmt.Sprintf(`releases:
- {name: listed, chart: mine/web, jsonPatches: [{target: {kind: ConfigMap}, patch: [{op: add, path: /data/patched, value: x}]}]}
- {name: pulled, chart: 'oci://%s/charts/web', version: '%s'}`, s.host, pinned)}).enter(t)
	bundle := loadPaths(t, "helmfile.yaml")
	wantEqual(t, shown(t, bundle, "app")+shown(t, bundle, "listed")+shown(t, bundle, "pulled"), `"1.0.0""1.2.0""1.0.0"`)
	wantEqual(t, stringsAt(t, bundle.Objects[1], "data")["patched"], "x")
}

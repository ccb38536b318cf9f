package helmfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/object"
)

// Any text gives releases with a name and a chart, or faults that name the file.
func FuzzRead(f *testing.F) {
	f.Add("releases:\n- {name: a, chart: ./a, needs: [b, x/y/c], values: [{a: 1}, v.yaml], set: [{name: 'a,b', values: ['{']}], condition: a.enabled}\n")
	f.Add("repositories: [{name: r, url: example.com, oci: true}]\nhelmDefaults: {timeout: 1, atomic: true}\n" +
		"releases: [{name: a, chart: r/a, version: ~1, installed: false}]\n")
	f.Add("templates: {t: &t {chart: a}}\nreleases:\n- <<: *t\n  name: a\n  hooks:\n  - events: [prepare]\n- null\n---\nbases: ['{{ . }}']\n")
	path := filepath.Join(f.TempDir(), "helmfile.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "lockFilePath") || strings.Contains(text, "/*") {
			t.Skip("it would read the paths that the fuzzer makes up")
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		r := newLoader(reader.NewSession(object.LoadOptions{NoPrograms: true}))
		defer r.Close()
		r.load(t.Context(), path)
		for _, release := range r.releases {
			if release.isWanted() && (release.Name == "" || release.Chart.Chart == "") {
				t.Errorf("got the release %+v", release)
			}
		}
		for _, fault := range slices.Concat(r.Faults, r.Warnings) {
			if fault.Source.File != path || fault.Message == "" {
				t.Errorf("got the fault %+v", fault)
			}
		}
	})
}

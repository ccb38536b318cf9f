package helmfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/object"
)

// Any flags that the stand-in notes are taken, or give faults that name the helmfile. They never change which release or chart it is.
func FuzzHelmFlags(f *testing.F) {
	f.Add("--namespace\x00a\x00--values\x00v.yaml\x00-f=/v.yaml\x00--set\x00a=b,c\x00--set-file\x00a=b\x00--kube-context=prod\x00--version\x00~1")
	f.Add("--atomic=false\x00--timeout\x005m\x00--history-max\x00-1\x00--force\x00--reuse-values=false\x00--post-renderer-args\x00--")
	f.Add("--timeout\x00soon\x00--unknown")
	f.Add("--help\x00--values")
	path := filepath.Join(f.TempDir(), "helmfile.yaml")
	if err := os.WriteFile(path, []byte("releases: [{name: a, namespace: b, chart: ./c}]\n"), 0o600); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, request string) {
		l := newLoader(reader.NewSession(object.LoadOptions{NoPrograms: true}))
		defer l.Close()
		l.load(t.Context(), path)
		release, args := l.releases[0], strings.Split(request, "\x00")
		before := *release
		l.applyFlags(release, "folder", args)
		if release.Name != before.Name || release.Namespace != before.Namespace || release.Chart.Chart != before.Chart.Chart {
			t.Errorf("got the release %+v", release)
		}
		for _, fault := range l.Faults {
			if fault.Source.File != path || fault.Message == "" {
				t.Errorf("got the fault %+v", fault)
			}
		}
		if got := valueOf(append([]string{"--output=" + args[0]}, args...), "-o", "--output"); got != args[0] {
			t.Errorf("the value of --output is %q", got)
		}
	})
}

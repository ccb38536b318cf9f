package standin

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// This package may not import strings or filepath, and must cut an answer and a path as they do.
func FuzzFieldsAndSplit(f *testing.F) {
	for _, text := range []string{"", "\x00", "/bin/helm\x00PATH\x00/a:/b\x00HELM_PLUGINS\x00", "/tmp/" + Folder + "/helm", "helm", "a//", "/\xff"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := fields(text, 0), strings.Split(text, "\x00"); !slices.Equal(got, want) {
			t.Errorf("got the fields %q, want %q", got, want)
		}
		if filepath.VolumeName(text) != "" {
			return
		}
		folder, name := split(text)
		if wantFolder, wantName := filepath.Split(text); name != wantName || folder != wantFolder[:max(0, len(wantFolder)-1)] {
			t.Errorf("%q is split into %q and %q", text, folder, name)
		}
	})
}

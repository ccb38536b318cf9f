package helmfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestASearchSaysWhenItMayHaveMissedTheFile(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"a.yaml", "b.yaml", "disk.img", "tool.yaml"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("a: ref+echo://x"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate(filepath.Join(folder, "disk.img"), searchedBytesLimit+1); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(filepath.Join(folder, "tool.yaml"), 100); err != nil { // the zeros make it a binary file
		t.Fatal(err)
	}
	for _, test := range []struct {
		name         string
		listedBefore int
		texts        int
		isIncomplete bool
	}{
		{"*.yaml", 0, 2, false}, // the large file does not match, so it is not read
		{"optional/*.yaml", 0, 0, false},
		{"*", 0, 2, true},
		{"*.json", 0, 0, true},
		{"/*", 0, 0, true},
		{"//*", 0, 0, true},
		{"*.yaml", searchedFilesLimit - 2, 1, true},
	} {
		search := newFileSearch()
		search.fileCount = test.listedBefore
		if got := search.find(test.name, []string{folder}); len(got.texts) != test.texts || got.isIncomplete != test.isIncomplete {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

package e2e

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

// caseFolder gives a test the case in testdata/GROUP/NAME, and the namespace NAME on the shared sandbox.
// Use it for a case that names no other namespace and no cluster-scoped object. For any other, use withCase.
func caseFolder(t *testing.T, folder string) *bed {
	return shared(t).in(path.Base(folder)).withCase(folder)
}

// withCase makes a copy of a folder of testdata the working directory of kdag, kubectl and Helm, so that a test names its files as a user would.
// The replacements are pairs of old and new text, applied to every file. They let a case have names of its own on the shared sandbox.
func (b *bed) withCase(folder string, replacements ...string) *bed {
	b.Helper()
	b.workDir = filepath.Join(b.TempDir(), path.Base(folder))
	must(b.T, os.CopyFS(b.workDir, os.DirFS(filepath.Join("testdata", folder))))
	must(b.T, fs.WalkDir(os.DirFS(b.workDir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && len(replacements) > 0 {
			b.rewrite(name, strings.NewReplacer(replacements...))
		}
		return err
	}))
	return b
}

// edit replaces text in one file of the case. The old text must be there.
func (b *bed) edit(name, old, replacement string) {
	b.Helper()
	if !b.rewrite(name, strings.NewReplacer(old, replacement)) {
		b.Fatalf("%s has no %q", name, old)
	}
}

func (b *bed) rewrite(name string, replacer *strings.Replacer) (changed bool) {
	file := filepath.Join(b.workDir, name)
	before, err := os.ReadFile(file)
	must(b.T, err)
	after := replacer.Replace(string(before))
	must(b.T, os.WriteFile(file, []byte(after), 0o600))
	return after != string(before)
}

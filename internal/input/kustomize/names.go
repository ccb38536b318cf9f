package kustomize

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"kdag.dev/kdag/internal/input/fetch"
)

var remoteForm = regexp.MustCompile(`(?i)^(git::|[a-z]+://|[\w.-]+@[\w.-]+[:/]|github\.com[:/])`)

// isRemote reports whether an entry is a URL, in any form that kustomize clones.
func isRemote(entry string) bool { return remoteForm.MatchString(entry) }

// names turns the absolute paths that kustomize uses into those that the user would use.
type names struct {
	target, root string // as given, and on disk
	workDir      string
	temporary    map[string]string // the name of each clone or archive, by its folder
	cloneFolder  *regexp.Regexp
	expected     []string // the URLs yet to be cloned, in order
}

func newNames(target string, archives map[string]string) names {
	n := names{
		target:      target,
		root:        fetch.RealPath(target),
		workDir:     fetch.RealPath("."),
		temporary:   map[string]string{},
		cloneFolder: regexp.MustCompile(`^` + regexp.QuoteMeta(filepath.Join(fetch.RealPath(os.TempDir()), "kustomize-")) + `\d+`),
	}
	for folder, name := range archives {
		n.temporary[fetch.RealPath(folder)] = name
	}
	return n
}

func (n *names) show(path string) string {
	n.noteClone(path)
	for folder, name := range n.temporary {
		if inside, ok := fetch.RelativeTo(folder, path); ok {
			return strings.TrimSuffix(name+"//"+filepath.ToSlash(inside), "//.")
		}
	}
	if inside, ok := fetch.RelativeTo(n.root, path); ok {
		return filepath.Join(n.target, inside)
	}
	if relative, err := filepath.Rel(n.workDir, path); err == nil && !filepath.IsAbs(n.target) {
		return relative
	}
	return path
}

// noteClone names a new clone after its repository. The first path seen in it is
// the kustomization in the folder that the URL ends with.
func (n *names) noteClone(path string) {
	clone := n.cloneFolder.FindString(path)
	if clone == "" || n.temporary[clone] != "" || len(n.expected) == 0 {
		return
	}
	address := strings.TrimRight(fetch.ShownURL(n.expected[0]), "/")
	if folder, ok := fetch.RelativeTo(clone, filepath.Dir(path)); ok && folder != "." {
		address = strings.TrimRight(strings.TrimSuffix(address, filepath.ToSlash(folder)), "/")
	}
	n.temporary[clone], n.expected = address, n.expected[1:]
}

package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/object"
)

// sourceSpec has the fields of a GitRepository, an OCIRepository and a HelmRepository.
type sourceSpec struct {
	URL           string
	Ref           struct{ Branch, Tag, Semver, Name, Commit, Digest string }
	Insecure      bool
	Include       []struct{}
	LayerSelector struct{ MediaType string }
}

// A checkout is the files of a source, on disk.
type checkout struct {
	folder string
	// name is for messages.
	name string
	// address is where a temporary folder was fetched from.
	address string
	// copiedFrom gives the place of each file that an ArtifactGenerator copied.
	copiedFrom map[string]string
	err        error
}

// findOwnCheckout takes the folder that FluxSources gives flux-system, or else the git checkout around a folder, or else the working directory.
func (x *expansion) findOwnCheckout(folder string) error {
	if !fetch.IsFolder(folder) {
		return errors.New("--flux needs the folder of one cluster, such as clusters/production")
	}
	top, given := x.Options.FluxSources[bootstrapName]
	x.mapped[bootstrapName] = true
	if !given {
		top = cmp.Or(fetch.CheckoutAround(folder), ".")
	}
	if !fetch.Within(top, folder) {
		return errors.New("it is in no git checkout; give the top of its repository with --flux-source flux-system=FOLDER")
	}
	x.own = &checkout{folder: top, name: "the checkout " + fetch.RealPath(top)}
	return nil
}

func sameFolder(a, b string) bool { return fetch.RealPath(a) == fetch.RealPath(b) }

// path gives the place on disk of a path in the source. One that starts with a slash starts at the source's top.
func (c *checkout) path(inSource string) (string, error) {
	joined := filepath.Join(c.folder, inSource)
	if !fetch.Within(c.folder, joined) {
		return "", fmt.Errorf("the path %s is outside %s", inSource, c.name)
	}
	return fetch.ExplicitPath(joined), nil
}

func (c *checkout) folderAt(inSource string) (string, error) {
	folder, err := c.path(inSource)
	if err == nil && !fetch.IsFolder(folder) {
		err = fmt.Errorf("%s has no folder %s", c.name, inSource)
	}
	return filepath.Clean(folder), err
}

// show names a place in a temporary folder as the user would find it.
func (c *checkout) show(s object.Source) object.Source {
	relative, within := fetch.RelativeTo(c.folder, s.File)
	switch {
	case c.copiedFrom[s.File] != "":
		s.File, s.Base = c.copiedFrom[s.File], filepath.Dir(c.copiedFrom[s.File])
	case c.address != "" && within:
		s.File, s.Base = c.address+"//"+relative, c.address+"//"+filepath.Dir(relative)
	}
	return s
}

// mapping gives the folder that FluxSources has for a source. An exact name comes before a pattern.
func (x *expansion) mapping(id object.ID) (folder string, found bool) {
	names := []string{id.Namespace + "/" + id.Name, id.Name}
	// A pattern is for folders of charts, and must not take the place of a checkout.
	takesPatterns := id.Kind != "GitRepository" && id.Kind != externalArtifact && !x.isOwn(id)
	for _, pattern := range slices.Concat(names, slices.Sorted(maps.Keys(x.Options.FluxSources))) {
		folder, given := x.Options.FluxSources[pattern]
		matches := func(name string) bool { matched, _ := path.Match(pattern, name); return matched }
		if given && (slices.Contains(names, pattern) || takesPatterns && slices.ContainsFunc(names, matches)) {
			x.mapped[pattern] = true
			return folder, true
		}
	}
	return "", false
}

// isOwn reports a source that stands for the checkout: flux-system, the root's own, or another with the address of one of those.
func (x *expansion) isOwn(id object.ID) bool {
	urlOf := func(id object.ID) string {
		if o := x.found[id]; o != nil {
			return strings.TrimSuffix(field.String(o.Object, "spec", "url"), ".git")
		}
		return ""
	}
	bootstrap := object.ID{Group: id.Group, Kind: id.Kind, Namespace: bootstrapName, Name: bootstrapName}
	return id.Name == bootstrapName || slices.ContainsFunc(append([]object.ID{bootstrap}, x.ownSources...), func(own object.ID) bool {
		return own == id || id.Kind == "GitRepository" && urlOf(own) != "" && urlOf(own) == urlOf(id)
	})
}

func (x *expansion) knowsSource(id object.ID) bool {
	_, isMapped := x.mapping(id)
	if generator, _, _ := x.generatorOf(id); generator != nil && !isMapped {
		return !slices.ContainsFunc(generator.Sources, func(s aliasedSource) bool {
			return s.Kind != externalArtifact && !x.knowsSource(s.sourceFrom(id.Namespace))
		})
	}
	return isMapped || x.isOwn(id) || x.found[id] != nil
}

func missingSource(id object.ID) error {
	return fmt.Errorf("its source, the %s %s/%s, is not in the repository; add it, or give its folder with --flux-source %s=FOLDER",
		id.Kind, id.Namespace, id.Name, id.Name)
}

// open gives the files of a source. It fetches each at most once.
func (x *expansion) open(ctx context.Context, id object.ID) (*checkout, error) {
	if c := x.checkouts[id]; c != nil {
		return c, c.err
	}
	c := &checkout{name: "the " + id.Kind + " " + id.Name, err: errors.New("its source is made from itself")}
	x.checkouts[id] = c
	var spec sourceSpec
	generator, artifact, manifest := x.generatorOf(id)
	switch folder, isMapped := x.mapping(id); {
	case isMapped && !fetch.IsFolder(folder):
		c.err = fmt.Errorf("--flux-source gives %s for its source, and that is no folder", folder)
	case isMapped:
		c.folder, c.name, c.err = folder, "the folder "+folder, nil
	case generator != nil:
		if c.err = x.generateArtifact(ctx, c, generator, artifact, id.Namespace); c.err != nil {
			c.err = fmt.Errorf("the ArtifactGenerator at %s: %w", manifest.Source, c.err)
		}
	case x.isOwn(id):
		*c = *x.own
	case x.found[id] == nil || !readSpec(x, x.found[id], &spec):
		c.err = missingSource(id)
	default:
		c.address = fetch.ShownURL(spec.URL)
		if c.err = x.download(ctx, c, id.Kind, spec); c.err != nil {
			c.err = fmt.Errorf("%s cannot be fetched from %s: %w; --flux-source %s=FOLDER gives a copy of it", c.name, c.address, c.err, id.Name)
		}
	}
	return c, c.err
}

// makeFolder gives a checkout a temporary folder, which lasts until the input has been read.
func (x *expansion) makeFolder(c *checkout) error {
	folder, err := os.MkdirTemp("", "kdag-flux-")
	if err == nil {
		c.folder = fetch.RealPath(folder)
		x.Defer(func() { _ = os.RemoveAll(folder) }) // it holds only copies
	}
	return err
}

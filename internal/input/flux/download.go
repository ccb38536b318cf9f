package flux

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/program"
)

var (
	// gitURL has the schemes that Flux takes. Others could have git run a program.
	gitURL    = regexp.MustCompile(`^(https?|ssh)://`)
	remoteTag = regexp.MustCompile(`(?m)\trefs/tags/(\S+)$`)
)

func (x *expansion) download(ctx context.Context, c *checkout, kind string, spec sourceSpec) error {
	switch err := x.makeFolder(c); {
	case err != nil:
		return err
	case kind == "OCIRepository":
		return pull(ctx, c.folder, spec)
	case kind != "GitRepository":
		return errors.New("kdag fetches manifests only from git and OCI")
	case len(spec.Include) > 0:
		return errors.New("kdag does not follow include")
	case !gitURL.MatchString(spec.URL):
		return errors.New("its url must start with https://, http:// or ssh://")
	}
	return x.clone(ctx, c.folder, spec)
}

// clone checks out the commit that a GitRepository names, with the user's own git and credentials.
func (x *expansion) clone(ctx context.Context, folder string, spec sourceSpec) (err error) {
	git := func(args ...string) (printed []byte) {
		if err == nil {
			var log []byte
			call := program.Call{Args: append([]string{"git", "--git-dir=.git"}, args...), Dir: folder, Env: []string{"GIT_TERMINAL_PROMPT=0"}}
			if printed, log, err = x.Run(ctx, call); err != nil {
				err = program.Explain(err, []byte(strings.ReplaceAll(string(log), spec.URL, fetch.ShownURL(spec.URL))), 1)
			}
		}
		return printed
	}
	git("--work-tree=.", "init", "--quiet")
	ref := spec.Ref
	if ref.Semver != "" && ref.Commit+ref.Name == "" {
		var tags []string
		for _, match := range remoteTag.FindAllSubmatch(git("ls-remote", "--tags", "--refs", "--", spec.URL), -1) {
			tags = append(tags, string(match[1]))
		}
		if err == nil {
			ref.Tag, err = chart.PickVersion(tags, ref.Semver)
		}
	}
	git("fetch", "--quiet", "--depth=1", "--", spec.URL, cmp.Or(ref.Commit, ref.Name, ref.Tag, ref.Branch, "master"))
	git("--work-tree=.", "checkout", "--quiet", "FETCH_HEAD")
	return err
}

// pull unpacks the layer that an OCIRepository names, with the user's own Docker logins.
func pull(ctx context.Context, folder string, spec sourceSpec) error {
	repository, err := remote.NewRepository(strings.TrimPrefix(spec.URL, "oci://"))
	if err != nil {
		return err
	}
	web, webErr := fetch.Access{}.Client(ctx)
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err := errors.Join(webErr, err); err != nil {
		return err
	}
	defer web.CloseIdleConnections()
	repository.PlainHTTP, repository.Client = spec.Insecure, &auth.Client{Client: web, Cache: auth.NewCache(), Credential: credentials.Credential(logins)}
	if spec.Ref.Semver != "" && spec.Ref.Digest == "" {
		tags, err := registry.Tags(ctx, repository)
		if err == nil {
			spec.Ref.Tag, err = chart.PickVersion(tags, spec.Ref.Semver)
		}
		if err != nil {
			return err
		}
	}
	var manifest ocispec.Manifest
	_, text, err := oras.FetchBytes(ctx, repository, cmp.Or(spec.Ref.Digest, spec.Ref.Tag, "latest"), oras.DefaultFetchBytesOptions)
	if err := cmp.Or(err, json.Unmarshal(text, &manifest)); err != nil {
		return err
	}
	i := slices.IndexFunc(manifest.Layers, func(l ocispec.Descriptor) bool {
		return cmp.Or(spec.LayerSelector.MediaType, l.MediaType) == l.MediaType
	})
	if i < 0 || manifest.Layers[i].Size > fetch.MaxUnpackedBytes {
		return fmt.Errorf("the artifact has no such layer, or it is over %d MiB", fetch.MaxUnpackedBytes>>20)
	}
	archive, err := content.FetchAll(ctx, repository, manifest.Layers[i])
	if err != nil {
		return err
	}
	return fetch.Unpack(ctx, archive, folder)
}

package binaries

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"kdag.dev/kdag/internal/input/fetch"
)

const (
	etcdVersion  = "v3.6.5"
	maxEtcdBytes = 1 << 30
)

// releases installs the downloads of the Kubernetes and etcd projects.
type releases struct {
	kubernetesURL, etcdURL string
	arch                   string
}

func officialReleases(arch string) releases {
	return releases{
		kubernetesURL: "https://dl.k8s.io/release",
		etcdURL:       "https://github.com/etcd-io/etcd/releases/download",
		arch:          arch,
	}
}

func (releases) String() string { return "the official releases" }

func (r releases) fetch(ctx context.Context, minor Minor, dir, scratch string) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range kubernetesPrograms {
		group.Go(func() error {
			url := fmt.Sprintf("%s/v%s/bin/linux/%s/%s", r.kubernetesURL, minor.release(), r.arch, name)
			return download(ctx, url, url+".sha256", filepath.Join(dir, name))
		})
	}
	group.Go(func() error {
		release := r.etcdURL + "/" + etcdVersion
		name := fmt.Sprintf("etcd-%s-linux-%s.tar.gz", etcdVersion, r.arch)
		archive := filepath.Join(scratch, name)
		if err := download(ctx, release+"/"+name, release+"/SHA256SUMS", archive); err != nil {
			return err
		}
		if err := extract(ctx, archive, etcd, dir); err != nil {
			return fmt.Errorf("unpack %s: %w", name, err)
		}
		return nil
	})
	return group.Wait()
}

func download(ctx context.Context, url, checksumURL, to string) error {
	want, err := publishedChecksum(ctx, checksumURL, path.Base(url))
	if err != nil {
		return err
	}
	hash := sha256.New()
	write := func(body io.Reader, _ int64) error { return writeProgram(to, io.TeeReader(body, hash)) }
	if err := (fetch.Access{}).Stream(ctx, url, write); err != nil {
		return fmt.Errorf("download %s: %w", url, err)
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("%s has checksum %s, but %s was published", url, got, want)
	}
	return nil
}

// publishedChecksum reads either a bare digest or the output of sha256sum.
func publishedChecksum(ctx context.Context, url, name string) (string, error) {
	text, err := new(fetch.Fetcher).Get(ctx, url)
	if err != nil {
		return "", fmt.Errorf("download %s: %w", url, err)
	}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if len(fields) == 1 || len(fields) == 2 && path.Base(strings.TrimPrefix(fields[1], "*")) == name {
			return strings.ToLower(fields[0]), nil
		}
	}
	return "", fmt.Errorf("%s has no checksum for %s", url, name)
}

// extract takes one program out of a gzipped tar file.
func extract(ctx context.Context, archive, program, dir string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	target := filepath.Join(dir, program)
	err = (&fetch.Allowance{Limit: maxEtcdBytes}).EachEntry(ctx, file, func(header *tar.Header, content io.Reader) error {
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == program {
			return writeProgram(target, content)
		}
		return nil
	})
	if err == nil && !fetch.IsFile(target) {
		return fmt.Errorf("it holds no %s", program)
	}
	return err
}

package chart

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"kdag.dev/kdag/internal/input/fetch"
)

// IsOCI reports whether a location is the address of a chart in a registry.
func IsOCI(location string) bool { return registry.IsOCI(location) }

// pull gives a chart's archive from a registry. One on loopback may speak plain HTTP, as it may for Docker.
func (r Repository) pull(ctx context.Context, address, version string) ([]byte, error) {
	data, err := r.pullOnce(ctx, strings.TrimPrefix(address, "oci://"), version)
	if response, answered := errors.AsType[*errcode.ErrorResponse](err); answered {
		err = fmt.Errorf("%w: %w", fetch.StatusError(response.StatusCode), err)
	}
	switch {
	case err == nil:
		return data, nil
	case errors.Is(err, http.ErrSchemeMismatch) && !r.PlainHTTP:
		if !isLoopback(address) {
			return nil, errors.New("the registry does not speak HTTPS; --plain-http allows that")
		}
		r.PlainHTTP = true
		return r.pull(ctx, address, version)
	case errors.Is(err, auth.ErrBasicCredentialNotFound), fetch.Denied(err):
		return nil, errors.New("the registry refused access; check the credentials of helm registry login, or of --username and --password")
	}
	return nil, err
}

func (r Repository) pullOnce(ctx context.Context, name, version string) ([]byte, error) {
	web, err := r.Client(ctx)
	if err != nil {
		return nil, err
	}
	defer web.CloseIdleConnections()
	options := []registry.ClientOption{
		registry.ClientOptHTTPClient(web), registry.ClientOptEnableCache(true),
		registry.ClientOptCredentialsFile(os.Getenv("HELM_REGISTRY_CONFIG")), registry.ClientOptBasicAuth(r.Username, r.Password),
	}
	if r.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, err
	}
	last := path.Base(name)
	_, tag, _ := strings.Cut(last, ":")
	switch {
	case strings.Contains(last, "@"):
	case tag != "" && version != "" && tag != version:
		return nil, fmt.Errorf("the address has the version %s, and %s is asked for", tag, version)
	case tag != "":
	case isExact(version):
		name += ":" + version
	default:
		tags, err := client.Tags(name)
		if err != nil {
			return nil, err
		}
		if version, err = PickVersion(tags, version); err != nil {
			return nil, err
		}
		name += ":" + version
	}
	name = strings.ReplaceAll(name, "+", "_") // as Helm pushes it, since a tag has no plus sign
	// The digest only spares a download, and some registries do not give it.
	descriptor, err := client.Resolve(name)
	switch {
	case errors.Is(err, errdef.ErrNotFound):
		return nil, fmt.Errorf("the registry has no %s", path.Base(name))
	case err == nil:
		if data := fetch.Recall(descriptor.Digest.String()); data != nil {
			return data, nil
		}
	case !strings.Contains(err.Error(), "Docker-Content-Digest"):
		return nil, err
	}
	pulled, err := client.Pull(name)
	if err != nil {
		return nil, err
	}
	fetch.Remember(pulled.Manifest.Digest, pulled.Chart.Data)
	return pulled.Chart.Data, nil
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

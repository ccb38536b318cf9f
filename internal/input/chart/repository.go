package chart

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/helmpath"

	"kdag.dev/kdag/internal/input/check"
	"kdag.dev/kdag/internal/input/fetch"
)

// A Repository is a chart repository or an OCI registry. Its tags are those of Helm's repositories.yaml.
type Repository struct {
	Name         string `yaml:"name"`
	URL          string `yaml:"url"`
	fetch.Access `yaml:",inline"`
	// PassCredentials sends the password to other hosts that the index names.
	PassCredentials bool `yaml:"pass_credentials_all"`
	PlainHTTP       bool `yaml:"-"`
}

// locate gives a remote chart's repository, and its name there.
func (r Reference) locate() (Repository, string, error) {
	if IsOCI(r.Chart) {
		return r.Repository, "", nil
	}
	known, err := ConfiguredRepositories()
	if err != nil {
		return Repository{}, "", err
	}
	known = slices.Concat(r.Known, known)
	if fetch.IsURL(r.Chart) {
		if i := slices.IndexFunc(known, func(k Repository) bool { return strings.HasPrefix(r.Chart, strings.TrimSuffix(k.URL, "/")+"/") }); i >= 0 {
			return r.Repository.over(known[i]), "", nil
		}
		return r.Repository, "", nil
	}
	if strings.Contains(r.Chart, "://") {
		return Repository{}, "", errors.New("a chart's address starts with https://, http:// or oci://; Helm's downloader plugins are not run")
	}
	alias, name, _ := strings.Cut(r.Chart, "/")
	match := func(k Repository) bool { return k.Name == alias }
	if r.Repository.URL != "" {
		match = func(k Repository) bool {
			return strings.TrimSuffix(k.URL, "/") == strings.TrimSuffix(r.Repository.URL, "/")
		}
		if name == "" || IsOCI(r.Repository.URL) {
			name = r.Chart
		}
	}
	i := slices.IndexFunc(known, match)
	switch {
	case i >= 0:
		return r.Repository.over(known[i]), name, nil
	case r.Repository.URL != "":
		return r.Repository, name, nil
	}
	names := make([]string, len(known))
	for i, k := range known {
		names[i] = k.Name
	}
	return Repository{}, "", fmt.Errorf("there is no such folder, and no repository is named %s%s", alias, check.Suggest(alias, names))
}

// over fills in what r lacks from a repository that the user has configured.
func (r Repository) over(known Repository) Repository {
	if r.Username != "" {
		known.Username, known.Password = r.Username, r.Password
	}
	known.CAFile, known.CertFile, known.KeyFile = cmp.Or(r.CAFile, known.CAFile), cmp.Or(r.CertFile, known.CertFile), cmp.Or(r.KeyFile, known.KeyFile)
	known.PassCredentials = known.PassCredentials || r.PassCredentials
	known.Insecure, known.PlainHTTP = known.Insecure || r.Insecure, known.PlainHTTP || r.PlainHTTP
	return known
}

// withLogin adds the credentials that another repository has for the same registry, since a login is for a whole host.
func (r Repository) withLogin(address string, known []Repository) Repository {
	host := func(address string) string { return strings.SplitN(strings.TrimPrefix(address, "oci://"), "/", 2)[0] }
	i := slices.IndexFunc(known, func(k Repository) bool { return IsOCI(k.URL) && k.Username != "" && host(k.URL) == host(address) })
	if i < 0 || r.Username != "" {
		return r
	}
	return r.over(known[i])
}

// ConfiguredRepositories reads what helm repo add has written.
func ConfiguredRepositories() ([]Repository, error) {
	path := cmp.Or(os.Getenv("HELM_REPOSITORY_CONFIG"), helmpath.ConfigPath("repositories.yaml"))
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file struct {
		Repositories []Repository `yaml:"repositories"`
	}
	if yaml.Unmarshal(data, &file) != nil { // its error may quote a password
		return nil, fmt.Errorf("%s is not a list of Helm repositories", path)
	}
	return file.Repositories, nil
}

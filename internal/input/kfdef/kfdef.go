// Package kfdef reads the two kinds that Kubeflow's kfctl took as input: KfDef
// and ConfigMapMerge.
package kfdef

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"kdag.dev/kdag/internal/input/check"
)

// A Spec is the spec of a KfDef.
type Spec struct {
	Applications []Application `json:"applications"`
	Repos        []Repo        `json:"repos"`
	Version      string        `json:"version"`
	// Plugins and Secrets are for the cloud resources that kfctl also made.
	Plugins []runtime.RawExtension `json:"plugins"`
	Secrets []runtime.RawExtension `json:"secrets"`
}

// An Application is one kustomization in a Repo.
type Application struct {
	Name            string `json:"name"`
	KustomizeConfig struct {
		RepoRef struct {
			Name string `json:"name"`
			Path string `json:"path"`
		} `json:"repoRef"`
		Overlays   []string    `json:"overlays"`
		Parameters []Parameter `json:"parameters"`
	} `json:"kustomizeConfig"`
}

// A Parameter sets a line of an application's params.env files.
type Parameter struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// A Repo is a folder or an archive of kustomizations.
type Repo struct {
	Name string `json:"name"`
	URI  string `json:"uri"`
}

// parseSpec reads a KfDef. The Spec is of use only if there are no problems.
func parseSpec(object map[string]any) (Spec, []check.Problem) {
	spec, problems := check.Spec[Spec](object)
	if len(problems) > 0 {
		return spec, problems
	}
	if len(spec.Applications) == 0 {
		problems = append(problems, check.At("lists no application", "spec", "applications"))
	}
	for i, application := range spec.Applications {
		config := application.KustomizeConfig
		refuse := func(message string, path ...string) {
			problems = append(problems, check.At(message, slices.Concat([]string{"spec", "applications", strconv.Itoa(i), "kustomizeConfig"}, path)...))
		}
		if !slices.ContainsFunc(spec.Repos, func(r Repo) bool { return r.Name == config.RepoRef.Name }) {
			refuse(fmt.Sprintf("no repo is named %q", config.RepoRef.Name), "repoRef", "name")
		}
		if !filepath.IsLocal(strings.TrimPrefix(config.RepoRef.Path, "/")) {
			refuse("must be a folder inside the repo", "repoRef", "path")
		}
		for j, overlay := range config.Overlays {
			if !filepath.IsLocal(overlay) {
				refuse("must be a folder inside the application's overlays", "overlays", strconv.Itoa(j))
			}
		}
		for j, p := range config.Parameters {
			if strings.ContainsAny(p.Value, "\r\n") {
				refuse("must be one line", "parameters", strconv.Itoa(j), "value")
			}
		}
	}
	return spec, problems
}

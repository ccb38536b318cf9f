package kustomize

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"kdag.dev/kdag/internal/input/check"
)

// isMerge tells whether a kind is ConfigMapMerge, which is written with no group
// or with one of Kubeflow's.
func isMerge(kind schema.GroupVersionKind) bool {
	return kind.Kind == "ConfigMapMerge" && (kind.Group == "" || strings.HasSuffix(kind.Group, "kubeflow.org"))
}

type mergeSpec struct {
	ConfigMaps []struct {
		Name     string   `json:"name"`
		Behavior string   `json:"behavior"`
		Literals []string `json:"literals"`
	} `json:"configMaps"`
}

// A parsedMerge is a ConfigMapMerge, with its variables filled in.
type parsedMerge struct {
	Settings []Setting // one for each of spec.configMaps
	Hidden   []string  // the values that came from the environment
}

var variable = regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)\}`)

// parseMerge reads a ConfigMapMerge. No problem quotes a value.
func parseMerge(object map[string]any) (parsedMerge, []check.Problem) {
	var merge parsedMerge
	spec, problems := check.Spec[mergeSpec](object)
	if len(problems) == 0 && len(spec.ConfigMaps) == 0 {
		problems = append(problems, check.At("lists no ConfigMap", "spec", "configMaps"))
	}
	for i, entry := range spec.ConfigMaps {
		refuse := func(message string, path ...string) {
			problems = append(problems, check.At(message, slices.Concat([]string{"spec", "configMaps", strconv.Itoa(i)}, path)...))
		}
		setting := Setting{Name: entry.Name, Behavior: cmp.Or(entry.Behavior, "merge")}
		if setting.Name == "" {
			refuse("is missing", "name")
		}
		if setting.Behavior != "merge" && setting.Behavior != "replace" {
			refuse("must be merge or replace", "behavior")
		}
		for j, literal := range entry.Literals {
			key, value, ok := strings.Cut(literal, "=")
			if !ok || len(validation.IsConfigMapKey(key)) > 0 {
				refuse("must be KEY=VALUE", "literals", strconv.Itoa(j))
				continue
			}
			value, unset := merge.expand(unquote(value))
			for _, name := range unset {
				refuse("the environment variable "+name+" is not set", "literals", strconv.Itoa(j))
			}
			setting.Literals = append(setting.Literals, key+"="+value)
		}
		merge.Settings = append(merge.Settings, setting)
	}
	return merge, problems
}

// expand fills in each ${NAME}. $${NAME} stands for that text itself.
func (m *parsedMerge) expand(text string) (expanded string, unset []string) {
	expanded = variable.ReplaceAllStringFunc(text, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		name := strings.Trim(reference, "${}")
		value, ok := os.LookupEnv(name)
		if !ok {
			unset = append(unset, name)
		} else if value != "" {
			m.Hidden = append(m.Hidden, value)
		}
		return value
	})
	return expanded, unset
}

// unquote strips one pair of quotes, as a generator's literals do.
func unquote(value string) string {
	if len(value) >= 2 && value[0] == value[len(value)-1] && (value[0] == '"' || value[0] == '\'') {
		return value[1 : len(value)-1]
	}
	return value
}

package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"helm.sh/helm/v4/pkg/registry"
)

const versionsShown = 5

// PickVersion gives the version itself, or else the highest in the range.
func PickVersion(versions []string, wanted string) (string, error) {
	parsed := map[string]*semver.Version{}
	for _, text := range versions {
		if version, err := semver.NewVersion(text); err == nil {
			parsed[text] = version
		}
	}
	sorted := slices.DeleteFunc(slices.Clone(versions), func(text string) bool { return parsed[text] == nil })
	slices.SortStableFunc(sorted, func(a, b string) int { return parsed[b].Compare(parsed[a]) })
	version, err := registry.GetTagMatchingVersionOrConstraint(sorted, wanted)
	if err != nil {
		newest := cmp.Or(strings.Join(sorted[:min(len(sorted), versionsShown)], ", "), "none")
		return "", fmt.Errorf("no version matches %q; the newest are: %s", cmp.Or(wanted, "*"), newest)
	}
	return version, nil
}

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

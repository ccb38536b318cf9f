package helmfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var term = regexp.MustCompile(`^([\w./+-]+)(!?=)([\w./+-]+)$`)

// matches reports whether labels meet every term of a selector, which must be well formed.
func matches(selector string, labels map[string]string) bool {
	for text := range strings.SplitSeq(selector, ",") {
		if parts := term.FindStringSubmatch(text); (labels[parts[1]] == parts[3]) != (parts[2] == "=") {
			return false
		}
	}
	return true
}

func checkSelectors(selectors []string) error {
	for _, selector := range selectors {
		for text := range strings.SplitSeq(selector, ",") {
			if !term.MatchString(text) {
				return fmt.Errorf("-l %s: write KEY=VALUE or KEY!=VALUE, with commas between terms that must all hold", selector)
			}
		}
	}
	return nil
}

// pick marks the releases that any selector matches, and with includeNeeds all that those need. With no selectors it marks all.
func pick(releases []*Release, selectors []string, includeNeeds bool) {
	var mark func(r *Release)
	mark = func(r *Release) {
		if r.Picked || r.Disabled {
			return
		}
		r.Picked = true
		for _, other := range releases {
			if includeNeeds && slices.ContainsFunc(r.Needs, func(n Need) bool { return n.Name == other.Name && n.Namespace == other.Namespace }) {
				mark(other)
			}
		}
	}
	for _, r := range releases {
		if len(selectors) == 0 || slices.ContainsFunc(selectors, func(selector string) bool { return matches(selector, r.Labels) }) {
			mark(r)
		}
	}
}

package annotations

import (
	"errors"
	"fmt"
	"strings"
)

const werfWeight = "werf.io/weight"

func readWerf(r *reader) {
	otherWave := len(r.Waves) > 0
	r.wave(werfWeight)
	for _, key := range r.keys(func(key string) bool { return strings.HasPrefix(key, "werf.io/deploy-dependency-") }) {
		dependency, err := ParseWerfDependency(r.annotations[key])
		if err != nil {
			r.fault(key, "%v", err)
			continue
		}
		dependency.Annotation = key
		// werf deploys such an object as soon as its dependencies allow, whatever its weight.
		r.After, r.Weightless = append(r.After, dependency), !otherWave
	}
	r.NoWait = r.NoWait || r.is("werf.io/track-termination-mode", "NonBlocking")
	r.keepIf("werf.io/ownership", "anyone")
	const policy = "werf.io/resource-policy"
	for _, word := range r.resourcePolicy(policy) {
		if strings.EqualFold(word, "skip-create") {
			r.refuse(policy, "kdag does not honour %s", word)
			continue
		}
		// werf deletes nothing whose policy it cannot read: the word may be a mistyped "keep".
		r.keep(markOf(policy, word))
		r.warn(policy, "%q is not a policy, so kdag never deletes the object", word)
	}
	r.unhonoured("werf.io/deploy-on", "werf.io/delete-policy", "werf.io/delete-dependency-")
	for _, key := range r.keys(func(key string) bool { return strings.HasSuffix(key, ".external-dependency.werf.io/resource") }) {
		r.refuse(key, "kdag does not honour this annotation; kdag.dev/after waits for an object outside the input")
	}
}

// resourcePolicy reads a list of werf's policies, and returns the words that had no effect.
func (r *reader) resourcePolicy(key string) (others []string) {
	for _, word := range r.list(key) {
		switch policy := strings.ToLower(word); policy {
		case "keep", "skip-delete":
			r.keep(markOf(key, policy))
		case "skip-update":
			r.CreateOnly = true
		case "skip-recreate":
			r.KeepOnReplace = markOf(key, policy)
		default:
			others = append(others, word)
		}
	}
	return others
}

// ParseWerfDependency reads "state=ready|present,kind=…,name=…[,namespace=…,group=…,version=…]".
func ParseWerfDependency(text string) (Dependency, error) {
	var d Dependency
	var state, ignored string
	properties := map[string]*string{"state": &state, "version": &ignored, "external": &ignored,
		"group": &d.Like.Group, "kind": &d.Like.Kind, "name": &d.Like.Name, "namespace": &d.Like.Namespace}
	for term := range strings.SplitSeq(text, ",") {
		key, value, ok := strings.Cut(strings.TrimSpace(term), "=")
		if !ok || properties[key] == nil {
			return Dependency{}, fmt.Errorf("%q is not state=, kind=, name=, namespace=, group= or version=", term)
		}
		*properties[key] = value
	}
	switch {
	case state != "ready" && state != "present":
		return Dependency{}, errors.New("state must be ready or present")
	case d.Like.String() == "":
		return Dependency{}, errors.New("it names no kind, name, namespace or group")
	}
	d.Applied = state == "present"
	return d, nil
}

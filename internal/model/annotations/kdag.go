package annotations

import (
	"fmt"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/readiness"
)

// After is kdag's own annotation for order.
const After = "kdag.dev/after"

const (
	ready        = "kdag.dev/ready"
	keep         = "kdag.dev/keep"
	replace      = "kdag.dev/replace"
	ignoreFields = "kdag.dev/ignore-fields"
)

func readKdag(r *reader) {
	for _, item := range r.list(After) {
		dependency, err := ParseAfter(item)
		if err != nil {
			r.fault(After, "%v", err)
			continue
		}
		r.After = append(r.After, dependency)
	}
	if r.is(ready, "applied") {
		r.NoWait = true
	} else if r.has(ready) {
		var err error
		if r.Ready, err = readiness.Compile(readiness.Expressions{Current: r.annotations[ready]}); err != nil {
			r.fault(ready, "%v", err)
		}
	}
	for _, item := range r.list(ignoreFields) {
		path, err := ParseFieldPath(item)
		if err != nil {
			r.fault(ignoreFields, "%v", err)
			continue
		}
		r.IgnoreFields = append(r.IgnoreFields, path)
	}
	r.keepIf(keep, "true")
	r.Replace = r.Replace || r.is(replace, "true")
	for _, key := range r.keys(func(key string) bool { return strings.HasPrefix(key, "kdag.dev/") }) {
		switch key {
		case After, ready, ignoreFields:
		case keep, replace:
			// A keep mark that silently did nothing would lose what it was meant to save.
			if !r.is(key, "true") && !r.is(key, "false") {
				r.fault(key, `%q is neither "true" nor "false"`, r.annotations[key])
			}
		default:
			r.warn(key, "kdag has no such annotation; it has after, ready, keep, replace and ignore-fields")
		}
	}
}

// ParseAfter reads one item of kdag.dev/after: [NAMESPACE/]KIND/NAME[:applied].
func ParseAfter(text string) (Dependency, error) {
	name, applied := strings.CutSuffix(text, ":applied")
	if !applied {
		name = strings.TrimSuffix(name, ":ready")
	}
	like, err := selector.ParseObject(name)
	// Only RBAC names may hold a colon, so elsewhere it is a mistyped suffix.
	if err == nil && strings.Contains(like.Name, ":") && !strings.Contains(strings.ToLower(like.Kind), "role") {
		err = fmt.Errorf("%q may end in :applied or :ready, and nothing else", text)
	}
	return Dependency{Like: like, Applied: applied, Annotation: After}, err
}

// ParseFieldPath reads a dotted path or a JSON pointer. In a dotted path,
// brackets hold a key with dots in it, * for every list item, or name=value for one.
func ParseFieldPath(text string) ([]string, error) {
	var path []string
	if pointer, ok := strings.CutPrefix(text, "/"); ok {
		for part := range strings.SplitSeq(pointer, "/") {
			path = append(path, strings.NewReplacer("~1", "/", "~0", "~").Replace(part))
		}
	} else {
		for rest := strings.TrimPrefix(text, "."); rest != ""; rest = strings.TrimPrefix(rest, ".") {
			var part string
			if bracketed, ok := strings.CutPrefix(rest, "["); ok {
				part, rest, ok = strings.Cut(bracketed, "]")
				if !ok {
					return nil, fmt.Errorf("%q has no closing bracket", text)
				}
			} else {
				end := strings.IndexAny(rest+".", ".[")
				part, rest = rest[:end], rest[end:]
			}
			path = append(path, strings.NewReplacer(`"`, "", "'", "").Replace(part))
		}
	}
	if len(path) == 0 || slices.Contains(path, "") {
		return nil, fmt.Errorf("%q is not a field path, such as spec.replicas", text)
	}
	return path, nil
}

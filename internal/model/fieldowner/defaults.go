package fieldowner

import (
	"cmp"
	"fmt"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
)

// staleDefaults finds the fields that the server derived from a value which the apply changes.
// Nobody owns them, so they would stay. Owned and left out, they are derived again.
func (in Intent) staleDefaults(own *fieldpath.Set, current *live.Object) *fieldpath.Set {
	stale, kind := &fieldpath.Set{}, current.ID().GroupKind()
	add := func(path fieldpath.Path) {
		if !own.Has(path) && !has(in.Body, path) && (current.Content == nil || has(current.Content.Object, path)) {
			stale.Insert(path)
		}
	}
	if egress := fieldpath.MakePathOrDie("spec", "egress"); kind == kinds.NetworkPolicy && own.Has(egress) != has(in.Body, egress) {
		add(fieldpath.MakePathOrDie("spec", "policyTypes"))
	}
	if !kinds.IsWorkload(kind) || kind == kinds.Pod || kind == kinds.Job || current.Content == nil {
		return stale
	}
	strategy := fieldpath.MakePathOrDie("spec", "updateStrategy")
	if in.changes(join(strategy, "type"), current, func(name string) string { return cmp.Or(name, "RollingUpdate") }) {
		add(join(strategy, "rollingUpdate"))
	}
	// The apply also takes back what was edited by hand.
	written := own
	for _, e := range current.ManagedFields {
		if byHand(e) {
			written = written.Union(fieldsOf(e))
		}
	}
	for path := range written.All() {
		switch name, parent := nameAt(path, -1), path[:len(path)-1]; {
		case !own.Has(path) && (!has(in.Body, path) || in.ignores(path, current)):
		case name == "serviceAccountName" && in.changes(path, current, func(name string) string { return fmt.Sprint(name == "") }):
			add(join(parent, "serviceAccount"))
		case name == "serviceAccount" && nameAt(path, -2) == "spec" && in.changes(path, current, strings.Clone):
			add(join(parent, "serviceAccountName"))
		case name == "image" && len(path) > 1 && path[len(path)-2].Key != nil && has(in.Body, path) && in.changes(path, current, defaultPullPolicy):
			add(join(parent, "imagePullPolicy"))
		}
	}
	return stale
}

// changes reports whether what follows from the text at path differs between the manifest and the live object.
func (in Intent) changes(path fieldpath.Path, current *live.Object, follows func(string) string) bool {
	textAt := func(object map[string]any) string {
		value, _ := lookUp(object, path)
		text, _ := value.(string)
		return text
	}
	return follows(textAt(in.Body)) != follows(textAt(current.Content.Object))
}

// defaultPullPolicy is Always for the tag latest, and for an image with neither a tag nor a digest.
func defaultPullPolicy(image string) string {
	name, _, pinned := strings.Cut(image, "@")
	if _, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":"); tag == "latest" || !tagged && !pinned {
		return "Always"
	}
	return "IfNotPresent"
}

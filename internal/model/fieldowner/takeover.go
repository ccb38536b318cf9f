package fieldowner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
)

// UpdateManager is kdag's name for a whole update, whose fields the next apply takes over.
const UpdateManager = "kdag-update"

// An Intent is what an apply means an object to be.
type Intent struct {
	// Body is the manifest as it would be sent to create the object.
	Body map[string]any
	// Former is the manifest of the last revision, or nil.
	Former map[string]any
	// Ignored holds the paths that any other manager may have.
	Ignored [][]string
	// Adopt takes the object from another deployer.
	Adopt bool
	// TakeReplicas is set once the autoscaler that holds the replicas has gone.
	TakeReplicas bool
	// Unserved, if it is not nil, reports an apiVersion that the object's kind no longer has.
	Unserved func(apiVersion string) bool

	toolsOnly bool
}

// A Takeover is a change of managedFields after which an apply removes all that should go.
// An apply by itself removes only what kdag alone owns.
type Takeover struct {
	// Needed is false where the apply needs no help.
	Needed bool
	// Removed are the fields that were added by hand, or that another manager has kept after they left the manifest.
	Removed []Field

	current *live.Object
	// own is what kdag holds afterwards, and others are the entries that remain.
	own    *fieldpath.Set
	others []metav1.ManagedFieldsEntry
}

// A Field is a path in an object, and the manager that set it.
type Field struct{ Path, Manager string }

func (f Field) String() string { return fmt.Sprintf("%s (set by %s)", f.Path, f.Manager) }

var wholeManifests = []string{"kubectl-client-side-apply", "kubectl-last-applied", "kubectl-create", "kubectl-replace", UpdateManager}

// superseded reports whether an entry is that of a tool which wrote whole manifests before kdag did.
func superseded(e metav1.ManagedFieldsEntry, adopt bool) bool {
	return e.Subresource == "" && (slices.Contains(wholeManifests, e.Manager) ||
		e.Manager == "kubectl" && e.Operation == metav1.ManagedFieldsOperationApply || adopt && deployer(e))
}

// TakeOver decides which fields of a live object pass to kdag before an apply.
func (in Intent) TakeOver(current *live.Object) *Takeover {
	t := &Takeover{current: current, own: ownFields(current)}
	applied, moved, orphaned := t.own, &fieldpath.Set{}, &fieldpath.Set{}
	for _, e := range current.ManagedFields {
		if in.Unserved != nil && e.APIVersion != current.APIVersion && in.Unserved(e.APIVersion) {
			e.APIVersion, t.Needed = current.APIVersion, true
		}
		if ours(e) {
			continue
		}
		if e.Subresource != "status" {
			fields, whole := fieldsOf(e), superseded(e, in.Adopt)
			taken := in.takenFrom(e, fields, applied, current)
			// Taking over is meant to remove what the manifest lacks, so only a secret value is worth a word.
			t.Removed = append(t.Removed, slices.DeleteFunc(in.absent(taken, e.Manager), func(f Field) bool {
				return whole && (!in.isSecret() || !strings.HasPrefix(f.Path, ".data."))
			})...)
			moved, fields = moved.Union(taken), fields.Difference(taken)
			// An entry of Helm's would say that Helm still has the object.
			if whole && !Manual(e.Manager) {
				orphaned, fields, t.Needed = orphaned.Union(fields), &fieldpath.Set{}, true
			}
			if fields.Empty() {
				continue
			}
			if !taken.Empty() {
				e.FieldsV1 = encode(fields)
			}
		}
		t.others = append(t.others, e)
	}
	t.giveToNobody(orphaned)
	t.own = t.own.Union(moved)
	moved = moved.Union(in.staleDefaults(t.own, current))
	t.own, t.Needed = t.own.Union(moved), t.Needed || !moved.Empty()
	return t
}

func (t *Takeover) giveToNobody(fields *fieldpath.Set) {
	if i := slices.IndexFunc(t.others, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == unknownAuthor }); i >= 0 {
		t.others[i].FieldsV1 = encode(fields.Union(fieldsOf(t.others[i])))
	} else if !fields.Empty() {
		t.others = append(t.others, metav1.ManagedFieldsEntry{Manager: unknownAuthor, Operation: metav1.ManagedFieldsOperationUpdate,
			APIVersion: t.current.APIVersion, FieldsType: "FieldsV1", FieldsV1: encode(fields)})
	}
}

// TakeOverTools is for an object that no apply follows on: it takes over from other tools, and from nobody else.
func (in Intent) TakeOverTools(current *live.Object) *Takeover {
	in.toolsOnly = true
	return in.TakeOver(current)
}

func ownFields(current *live.Object) *fieldpath.Set {
	if i := slices.IndexFunc(current.ManagedFields, ours); i >= 0 {
		return fieldsOf(current.ManagedFields[i])
	}
	return &fieldpath.Set{}
}

func encode(fields *fieldpath.Set) *metav1.FieldsV1 {
	text, _ := fields.ToJSON() // it was read from JSON
	encoded := &metav1.FieldsV1{}
	encoded.SetRawBytes(text)
	return encoded
}

// takenFrom returns those of an entry's fields that pass to kdag.
func (in Intent) takenFrom(e metav1.ManagedFieldsEntry, fields, applied *fieldpath.Set, current *live.Object) *fieldpath.Set {
	taken, leaves, whole := &fieldpath.Set{}, fields.Leaves(), superseded(e, in.Adopt)
	for path := range fields.All() {
		var take bool
		switch {
		case protected(path), !whole && in.toolsOnly:
		case whole && e.Manager == UpdateManager:
			take = true
		case whole:
			take = !in.ignores(path, current) && (!in.keepsOwner(e, path, current) || in.dropped(path, leaves.Has(path), applied, current))
		case isReplicas(path):
			take = in.TakeReplicas && isAutoscaler(e.Manager)
		// The manifest changes a value that a controller had only respelled.
		case e.Subresource == "" && leaves.Has(path) && has(in.Body, path) && !in.ignores(path, current) && !isRespelled(current, e, path, in.Body):
			take = isRespelled(current, e, path, in.Former) || applied.Has(path) && current.Content != nil && isRespelled(current, e, path, current.Content.Object)
		case e.Subresource != "" || has(in.Body, path) || in.ignores(path, current):
		default:
			take = byHand(e) && removable(current, path) || in.dropped(path, leaves.Has(path), applied, current)
		}
		if take {
			taken.Insert(path.Copy())
		}
	}
	return taken
}

// keepsOwner reports whether taking the field would delete a value that exists only in the cluster.
func (in Intent) keepsOwner(e metav1.ManagedFieldsEntry, path fieldpath.Path, current *live.Object) bool {
	section := nameAt(path, 0)
	isKey := (section == "data" || section == "binaryData") && len(path) == 2
	isMark := section == "metadata" && len(path) == 3 && !bookkeeping(path)
	wanted, sent := lookUp(in.Body, path)
	switch {
	case in.isSecret() && isKey && (wanted == "" || !sent):
		return true
	case !Manual(e.Manager) || sent:
		return false
	}
	// Once kdag has the object, kubectl apply is one more way to add something by hand.
	return Applied(current) && (isKey || isMark)
}

func (in Intent) isSecret() bool {
	return in.Body["kind"] == kinds.Secret.Kind && in.Body["apiVersion"] == "v1"
}

func byHand(e metav1.ManagedFieldsEntry) bool { return Manual(e.Manager) && e.Manager != unknownAuthor }

// protected reports a field that a tool's entry holds only because it created the
// object. Dropping it would unbind a claim or lift a finalizer.
func protected(path fieldpath.Path) bool {
	switch nameAt(path, 0) + "." + nameAt(path, 1) {
	case "metadata.finalizers", "spec.volumeName", "spec.claimRef":
		return true
	case "metadata.annotations":
		return strings.HasPrefix(nameAt(path, 2), "pv.kubernetes.io/")
	}
	return false
}

func isReplicas(path fieldpath.Path) bool {
	return len(path) == 2 && nameAt(path, 0) == "spec" && nameAt(path, 1) == "replicas"
}

// removable reports whether an apply removes a field that was added by hand.
// It leaves a pause, a label or annotation, and what bears on where data is kept.
func removable(current *live.Object, path fieldpath.Path) bool {
	kind := current.ID().GroupKind()
	if !kinds.BuiltIn(kind) || kinds.IsData(kind) || kind == kinds.Namespace || kind == kinds.Pod || nameAt(path, 0) != "spec" || len(path) == 1 {
		return false
	}
	return !operational(path) && !slices.ContainsFunc(path, func(e fieldpath.PathElement) bool { return e.FieldName != nil && *e.FieldName == "metadata" })
}

// operational reports the fields that say how much of a workload runs.
func operational(path fieldpath.Path) bool {
	return nameAt(path, 0) == "spec" && slices.Contains([]string{"paused", "suspend", "replicas", "ordinals"}, nameAt(path, 1))
}

func (in Intent) ignores(path fieldpath.Path, current *live.Object) bool {
	return slices.ContainsFunc(in.Ignored, func(pattern []string) bool {
		return covers(pattern, path, in.Body) || current.Content != nil && covers(pattern, path, current.Content.Object)
	})
}

// dropped reports a field that the last revision set and this one does not, or a part of such a list item.
func (in Intent) dropped(path fieldpath.Path, leaf bool, applied *fieldpath.Set, current *live.Object) bool {
	for i, element := range path {
		if item := path[:i+1]; element.Key != nil && !has(in.Body, item) && (applied.Has(item) || has(in.Former, item)) {
			return true
		}
	}
	// A manifest that drops a placeholder, or a CA, leaves the field to the controller that fills it in.
	if !leaf || nameAt(path, -1) == "caBundle" || nameAt(path, 1) == "ordinals" || kinds.IsData(current.ID().GroupKind()) && nameAt(path, 0) == "spec" {
		return false
	}
	if former, set := lookUp(in.Former, path); set {
		return former != nil && !ifEmpty(former, metav1.ManagedFieldsEntry{}) && !isEmptyMap(former)
	}
	return applied.Has(path)
}

// absent lists the outermost of some fields that the manifest lacks.
func (in Intent) absent(fields *fieldpath.Set, manager string) (found []Field) {
	leaves := fields.Leaves()
	for _, path := range pathsOf(fields) {
		inItem := false
		for i := range path[:len(path)-1] {
			inItem = inItem || path[i].Key != nil && fields.Has(path[:i+1]) && !has(in.Body, path[:i+1])
		}
		if !inItem && !isReplicas(path) && !has(in.Body, path) && (leaves.Has(path) || path[len(path)-1].Key != nil) {
			found = append(found, Field{path.String(), manager})
		}
	}
	return found
}

func (t *Takeover) entries() []metav1.ManagedFieldsEntry {
	return append(slices.Clone(t.others), metav1.ManagedFieldsEntry{Manager: Manager, Operation: metav1.ManagedFieldsOperationApply,
		APIVersion: t.current.APIVersion, FieldsType: "FieldsV1", FieldsV1: encode(t.own)})
}

// Patch gives the JSON patch that carries out the takeover. client-go's
// csaupgrade cannot do this for server-side managers, or across API versions.
func (t *Takeover) Patch() ([]byte, error) { return entriesPatch(t.current, t.entries()) }

func entriesPatch(current *live.Object, entries []metav1.ManagedFieldsEntry) ([]byte, error) {
	return json.Marshal([]map[string]any{
		{"op": "add", "path": "/metadata/managedFields", "value": entries},
		{"op": "replace", "path": "/metadata/resourceVersion", "value": current.ResourceVersion},
	})
}

// After returns the live object with the entries that the takeover leaves it.
func (t *Takeover) After() *live.Object {
	after := *t.current
	after.ManagedFields = t.entries()
	return &after
}

// Takes reports whether the takeover settles a conflict with a manager over the field at path.
func (t *Takeover) Takes(manager, path string) bool {
	return !slices.ContainsFunc(t.others, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == manager && slices.ContainsFunc(pathsOf(fieldsOf(e)), func(p fieldpath.Path) bool { return p.String() == path })
	}) && slices.ContainsFunc(t.current.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == manager })
}

// Abandoned returns the content of a dry run's result without the fields that a real apply would remove after the takeover.
func (t *Takeover) Abandoned(result *live.Object) map[string]any {
	held := ownFields(result)
	for _, e := range t.others {
		held = held.Union(fieldsOf(e))
	}
	content := result.Content.Object
	for path := range t.own.All() {
		if !mentioned(held, path) {
			content = remove(content, path).(map[string]any)
		}
	}
	return content
}

// Foreign reports whether a person or a superseded tool has written the object. It is much quicker than a takeover, so callers ask it first.
func Foreign(current *live.Object, adopt bool) bool {
	return slices.ContainsFunc(current.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return byHand(e) || superseded(e, adopt) })
}

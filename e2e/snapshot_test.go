package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// A snapshot is the content of a namespace in a file, with the UIDs that a record or a saved plan may name.
type snapshot struct {
	// Namespaces has the UIDs of the namespace and of kube-system, by name.
	Namespaces map[string]types.UID
	// Objects are by KIND/NAME.
	Objects map[string]*unstructured.Unstructured
}

var snapshotKinds = []string{"secret", "configmap", "pvc", "deployment", "statefulset"}

// contents lists the objects of snapshotKinds in the bed's namespace, by KIND/NAME.
func (b *bed) contents() map[string]*unstructured.Unstructured {
	objects := map[string]*unstructured.Unstructured{}
	for _, kind := range snapshotKinds {
		list, err := b.client(kind, b.namespace).List(b.Context(), metav1.ListOptions{})
		must(b.T, err)
		for _, o := range list.Items {
			objects[kind+"/"+o.GetName()] = &o
		}
	}
	delete(objects, "configmap/kube-root-ca.crt")
	return objects
}

func (b *bed) pack(value any) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(b.T, json.NewEncoder(writer).Encode(value))
	must(b.T, writer.Close())
	return packed.Bytes()
}

func (b *bed) unpack(packed []byte, value any) {
	text, err := gunzip(packed)
	must(b.T, err)
	must(b.T, json.Unmarshal(text, value))
}

func (b *bed) saveSnapshot(file string) {
	s := snapshot{Namespaces: map[string]types.UID{}, Objects: b.contents()}
	for _, name := range []string{b.namespace, "kube-system"} {
		s.Namespaces[name] = types.UID(b.get("namespace/"+name, "{.metadata.uid}"))
	}
	must(b.T, os.WriteFile(file, b.pack(s), 0o600))
}

func (b *bed) readSnapshot(file string) (s snapshot) {
	packed, err := os.ReadFile(file)
	must(b.T, err)
	b.unpack(packed, &s)
	return s
}

// A restoration pairs each object of a snapshot with the one that was created from it. The keys are the snapshot's UIDs.
type restoration map[types.UID]restored

type restored struct{ then, now *unstructured.Unstructured }

// restore replaces the content of the bed's namespace.
func (b *bed) restore(s snapshot) restoration {
	for name := range b.contents() {
		kind, name, _ := strings.Cut(name, "/")
		must(b.T, b.client(kind, b.namespace).Delete(b.Context(), name, metav1.DeleteOptions{}))
	}
	b.eventually("the namespace is empty", func() bool { return len(b.contents()) == 0 })

	r := restoration{}
	for name, uid := range s.Namespaces {
		now, _ := b.readCommon("namespace/" + name)
		r[uid] = restored{&unstructured.Unstructured{}, now}
	}
	for name, then := range s.Objects {
		kind, _, _ := strings.Cut(name, "/")
		r[then.GetUID()] = restored{then, b.recreate(kind, then)}
	}
	b.rebindRecord(r)
	return r
}

// recreate creates an object with the field managers that it had.
func (b *bed) recreate(kind string, then *unstructured.Unstructured) *unstructured.Unstructured {
	o, api := then.DeepCopy(), b.client(kind, b.namespace)
	o.SetResourceVersion("")
	if kind == "pvc" {
		// The volume is not in the snapshot, so the PVC starts unbound.
		unstructured.RemoveNestedField(o.Object, "spec", "volumeName")
		o.SetAnnotations(nil)
	}
	_, err := api.Create(b.Context(), o, metav1.CreateOptions{})
	must(b.T, err)
	managers := then.GetManagedFields()
	if len(managers) == 0 {
		managers = []metav1.ManagedFieldsEntry{{}} // this is how a client clears them
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"managedFields": managers}})
	must(b.T, err)
	now, err := api.Patch(b.Context(), o.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
	must(b.T, err)
	return now
}

// rebind replaces the UIDs, resource versions and generations of the snapshot in decoded JSON, because only a server can choose those.
// It knows no other field, so the rest is as the release wrote it.
func (r restoration) rebind(value any) any {
	switch value := value.(type) {
	case string:
		if pair, ok := r[types.UID(value)]; ok {
			return string(pair.now.GetUID())
		}
	case []any:
		for i, item := range value {
			value[i] = r.rebind(item)
		}
	case map[string]any:
		uid, _ := value["uid"].(string)
		if pair, ok := r[types.UID(uid)]; ok {
			if value["resourceVersion"] == pair.then.GetResourceVersion() {
				value["resourceVersion"] = pair.now.GetResourceVersion()
			}
			if value["generation"] == float64(pair.then.GetGeneration()) {
				value["generation"] = pair.now.GetGeneration()
			}
		}
		for key, item := range value {
			value[key] = r.rebind(item)
		}
	}
	return value
}

// rebindPacked applies rebind to gzipped JSON, and returns the new checksum too.
func (b *bed) rebindPacked(r restoration, packed []byte) (rebound []byte, checksum string) {
	var value any
	b.unpack(packed, &value)
	rebound = b.pack(r.rebind(value))
	return rebound, fmt.Sprintf("%x", sha256.Sum256(rebound))
}

// rebindRecord leaves a body in parts as it is, because the parts are named for its checksum.
func (b *bed) rebindRecord(r restoration) {
	stored := b.record("set")
	body, whole := stored.Data["body"]
	if !whole {
		return
	}
	rebound, checksum := b.rebindPacked(r, body)
	stored.Data["body"] = rebound
	stored.Data["head"] = bytes.Replace(stored.Data["head"], fmt.Appendf(nil, "%x", sha256.Sum256(body)), []byte(checksum), 1)
	_, err := b.secrets(b.namespace).Update(b.Context(), stored, metav1.UpdateOptions{FieldManager: "kdag"})
	must(b.T, err)
}

// rebindPlan writes a copy of a saved plan that names the restored objects.
func (b *bed) rebindPlan(r restoration, file string) string {
	text, err := os.ReadFile(file)
	must(b.T, err)
	header, packed, _ := bytes.Cut(text, []byte("\n"))
	rebound, checksum := b.rebindPacked(r, packed)
	header = bytes.Replace(header, fmt.Appendf(nil, "%x", sha256.Sum256(packed)), []byte(checksum), 1)
	path := filepath.Join(b.TempDir(), "plan")
	must(b.T, os.WriteFile(path, slices.Concat(header, []byte("\n"), rebound), 0o600))
	return path
}

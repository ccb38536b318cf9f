package render_test

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/input"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/render"
	"kdag.dev/kdag/object"
)

// A world is a chart on disk, and a cluster in memory that holds what was last applied.
type world struct {
	*testing.T
	folder  string
	set     []string
	apis    []string
	objects map[object.Lookup]map[string]any
	// history has the stored revisions, as JSON.
	history   [][]byte
	installed *object.Installed
}

func newWorld(t *testing.T, files ...string) *world {
	w := &world{T: t, folder: t.TempDir(), objects: map[object.Lookup]map[string]any{}}
	w.write(files...)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// write replaces the chart with one that has those files, given as names and contents in turn.
func (w *world) write(files ...string) {
	w.must(os.RemoveAll(w.folder))
	for pair := range slices.Chunk(append([]string{"Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}"}, files...), 2) {
		path := filepath.Join(w.folder, pair[0])
		w.must(os.MkdirAll(filepath.Dir(path), 0o700))
		w.must(os.WriteFile(path, []byte(pair[1]), 0o600))
	}
}

func (w *world) Capabilities(context.Context) (string, []string, error) {
	return "v1.34.0", w.apis, nil
}

func (w *world) Lookup(_ context.Context, lookup object.Lookup) (map[string]any, error) {
	return w.objects[lookup], nil
}

func (w *world) Installed(context.Context, *object.Release) (*object.Installed, error) {
	return w.installed, nil
}

func (w *world) try(rerender ...string) (*object.Bundle, error) {
	inputs := []object.Input{{Path: w.folder, Chart: &object.Chart{Set: w.set}}}
	return render.Render(w.Context(), input.Read(w.Context(), inputs, object.LoadOptions{Helm: object.HelmOptions{Rerender: rerender}}), w)
}

func (w *world) render(rerender ...string) *object.Bundle {
	w.Helper()
	bundle, err := w.try(rerender...)
	w.must(err)
	return bundle
}

func lookupOf(o *object.Object) object.Lookup {
	return object.Lookup{APIVersion: o.GetAPIVersion(), Kind: o.ID.Kind, Namespace: o.ID.Namespace, Name: o.ID.Name}
}

// send writes objects as a server would keep them.
func (w *world) send(objects []*object.Object) {
	for _, o := range objects {
		if o.CreateOnly && w.objects[lookupOf(o)] != nil {
			continue
		}
		live := o.DeepCopy()
		live.SetUID("uid")
		marks := map[string]string{"meta.helm.sh/release-name": "app", "meta.helm.sh/release-namespace": "default"}
		maps.Copy(marks, live.GetAnnotations())
		live.SetAnnotations(marks)
		w.objects[lookupOf(o)] = live.Object
		for key, value := range redact.SecretValues(o.Object) {
			if o.ID.Kind == "Secret" {
				w.edit("Secret", o.ID.Name, key, value)
			}
		}
		delete(live.Object, "stringData")
	}
}

type revision struct {
	Release *object.Release
	Objects []record.Manifest
}

// commit applies objects, prunes all others of the release, and stores the revision.
func (w *world) commit(objects []*object.Object) {
	maps.DeleteFunc(w.objects, func(lookup object.Lookup, _ map[string]any) bool {
		return lookup.Namespace == "default" && !slices.ContainsFunc(objects, func(o *object.Object) bool { return lookupOf(o) == lookup })
	})
	w.send(objects)
	stored := revision{Release: objects[0].Release}
	for _, o := range objects {
		stored.Objects = append(stored.Objects, record.ManifestOf(o))
	}
	text, err := json.Marshal(stored)
	w.must(err)
	w.history = append(w.history, text)
	release := w.stored(len(w.history) - 1)[0].Release
	w.installed = &object.Installed{Release: release, NextRevision: release.Revision + 1}
}

func (w *world) stored(index int) (objects []*object.Object) {
	var stored revision
	w.must(json.Unmarshal(w.history[index], &stored))
	for _, m := range stored.Objects {
		m.Release.To = stored.Release
		objects = append(objects, m.Object())
	}
	return objects
}

func (w *world) apply(set ...string) *object.Bundle {
	w.Helper()
	w.set = append(w.set, set...)
	bundle := w.render()
	w.commit(bundle.Objects)
	return bundle
}

func (w *world) rollBack(index int) {
	objects := w.stored(index)
	_, err := render.Restore(w.Context(), w, objects, w.stored(len(w.history)-1))
	w.must(err)
	w.commit(objects)
}

// forget leaves the objects, and loses all that was stored, as a rename of the set or --history 0 does.
func (w *world) forget() { w.installed, w.history = nil, nil }

// handToHelm leaves of the stored render what Helm's own record has.
func (w *world) handToHelm() {
	last := w.installed.Release
	w.installed.Release = &object.Release{Name: last.Name, Namespace: last.Namespace, Revision: last.Revision, Templates: last.Templates}
	w.history = nil
}

func named(kind, name string) object.Lookup {
	return object.Lookup{APIVersion: "v1", Kind: kind, Namespace: "default", Name: name}
}

func (w *world) edit(kind, name, key, value string) {
	if kind == "Secret" {
		value = base64.StdEncoding.EncodeToString([]byte(value))
	}
	w.must(unstructured.SetNestedField(w.objects[named(kind, name)], value, "data", key))
}

func (w *world) secret(name, key string) string {
	return redact.SecretValues(w.objects[named("Secret", name)])[key]
}

func (w *world) config(name, key string) string {
	return field.String(w.objects[named("ConfigMap", name)], "data", key)
}

func (w *world) want(what, got, want string) {
	w.Helper()
	if got != want {
		w.Errorf("%s is %q, want %q", what, got, want)
	}
}

// wantUnchanged renders the applied release again, with the cache and without, and wants what was applied.
func (w *world) wantUnchanged() {
	w.Helper()
	check := func() {
		w.Helper()
		again, before := w.render(), w.stored(len(w.history)-1)
		if len(again.Objects) != len(before) || again.Releases[0].Revision != before[0].Release.Revision {
			w.Errorf("%d objects at revision %d became %d at %d", len(before), before[0].Release.Revision, len(again.Objects), again.Releases[0].Revision)
		}
		for _, o := range again.Objects {
			if !slices.ContainsFunc(before, func(old *object.Object) bool { return reflect.DeepEqual(old.Object, o.Object) }) {
				w.Fatalf("%s has changed to %v", o.ID, o.Object)
			}
		}
	}
	check()
	render.WithoutCache(check)
}

func secretOf(name, data string) string {
	return "\n---\napiVersion: v1\nkind: Secret\nmetadata: {name: " + name + "}\n" + data + "\n"
}

func configOf(name, data string) string {
	return "\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata: " + data + "\n"
}

func parse(t *testing.T, text string) *x509.Certificate {
	t.Helper()
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		t.Fatalf("no certificate in %q", text)
	}
	c, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

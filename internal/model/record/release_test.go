package record_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

var platform = record.Name{Namespace: "ops", Name: "platform"}

// twoReleases gives a plain object, and then those of the releases web/web and db/db.
func twoReleases(password string) []*object.Object {
	obj := func(release *object.Release, kind, namespace, name string, fields map[string]any) *object.Object {
		o := &object.Object{ID: object.ID{Kind: kind, Namespace: namespace, Name: name}, Release: release, Source: object.Source{File: name + ".yaml"}}
		o.Object = map[string]any{"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": name, "namespace": namespace}, "stringData": fields}
		return o
	}
	web := &object.Release{Name: "web", Namespace: "web", Chart: "nginx", Version: "1.0.0", Revision: 2, Digest: "w", Needs: []string{"db/db"}, NoWait: true}
	db := &object.Release{Name: "db", Namespace: "db", Revision: 1, Digest: "d",
		Values: map[string]any{"password": password}, Templates: map[string]string{"t": password}}
	objects := []*object.Object{obj(nil, "ConfigMap", "ops", "plain", map[string]any{}), obj(web, "ConfigMap", "web", "site", map[string]any{}),
		obj(db, "Secret", "db", "auth", map[string]any{"password": password}), obj(db, "ConfigMap", "db", "tuning", map[string]any{"value": "only-in-db"})}
	objects[1].FromCRDs, objects[1].SameIDHooks = true, []*object.Object{obj(web, "ConfigMap", "web", "site", map[string]any{"hook": "yes"})}
	return objects
}

func packed(t *testing.T, objects []*object.Object) []record.PackedBlob {
	var manifests []record.Manifest
	for _, o := range objects {
		manifests = append(manifests, record.ManifestOf(o))
	}
	blobs, err := record.PackRevision(platform, manifests, nil, redact.New(objects, nil))
	if err != nil {
		t.Fatal(err)
	}
	return blobs
}

func joined(t *testing.T, stored []record.PackedBlob, lostNamespace string) []record.Manifest {
	blobs, contents := make([]record.Blob, len(stored)), make([][]record.Manifest, len(stored))
	for i, b := range stored {
		blobs[i] = b.Blob
		if b.Namespace != lostNamespace {
			var err error
			if contents[i], err = b.Unpack(b.Packed); err != nil {
				t.Fatal(err)
			}
		}
	}
	return record.Join(blobs, contents)
}

func TestAStoredRevisionGivesBackItsReleases(t *testing.T) {
	want := twoReleases("hunter2-hunter2")
	var got []*object.Object
	for _, m := range joined(t, packed(t, want), "") {
		got = append(got, m.Object())
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	if got[2].Release != got[3].Release {
		t.Error("the objects of one release point at two")
	}
}

func textOf(t *testing.T, b record.PackedBlob) string {
	reader, err := gzip.NewReader(bytes.NewReader(b.Packed))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(reader)
	return string(text)
}

func TestADecryptedValueIsStoredOnlyInTheNamespaceOfItsSecret(t *testing.T) {
	objects := twoReleases("hunter2-hunter2")
	objects[2].ID.Namespace, objects[2].Release.Decrypted = "other", []string{"hunter2-hunter2", "only-in-db"}
	blobs := packed(t, objects)
	for _, b := range blobs {
		if text := textOf(t, b); strings.Contains(text, "hunter2") != (b.Namespace == "other") {
			t.Errorf("the blob %+v holds %s", b.Blob, text)
		}
	}
	if got := joined(t, blobs, "")[3].Release.To.Decrypted; !slices.Equal(got, []string{"only-in-db"}) {
		t.Errorf("the stored release has the decrypted values %q", got)
	}
}

func TestAStoredObjectListsAHiddenValueThatItHasInBase64(t *testing.T) {
	plain := twoReleases("x")[0]
	plain.Object["data"] = map[string]any{"key": "aHVudGVyMi1odW50ZXIy"}
	blobs, err := record.PackRevision(platform, []record.Manifest{record.ManifestOf(plain)}, nil, redact.New(nil, []string{"hunter2-hunter2", "unused-value"}))
	if err != nil {
		t.Fatal(err)
	}
	if got := joined(t, blobs, "")[0].Hidden; !slices.Equal(got, []string{"hunter2-hunter2"}) {
		t.Errorf("got %q", got)
	}
}

func TestAReleaseIsStoredOnlyInItsNamespace(t *testing.T) {
	blobs := packed(t, twoReleases("hunter2-hunter2"))
	for _, b := range blobs {
		text := textOf(t, b)
		if tells := strings.Contains(text, "hunter2") || strings.Contains(text, "only-in-db"); tells != (b.Namespace == "db") {
			t.Errorf("the blob %+v holds %s", b.Blob, text)
		}
	}
	for _, m := range joined(t, blobs, "db") {
		if m.Redacted != (m.Release.String() == "db/db") {
			t.Errorf("with the namespace db gone, %s has Redacted = %t", m.ID, m.Redacted)
		}
	}
}

func TestRevisionsShareTheBlobsOfOtherReleases(t *testing.T) {
	before := packed(t, twoReleases("first-password"))
	for _, b := range packed(t, twoReleases("second-password")) {
		if shared := slices.ContainsFunc(before, func(old record.PackedBlob) bool { return old.Blob == b.Blob }); shared == (b.Namespace == "db") {
			t.Errorf("the blob %+v is shared: %t", b.Blob, shared)
		}
	}
}

func TestAMemberIsReadWithItsRelease(t *testing.T) {
	web := twoReleases("x")[1]
	entry := record.Release{ReleaseSummary: record.SummaryOf(web.Release, record.Succeeded),
		Revision: 2, RenderDigest: "w", Needs: web.Release.Needs, NoWait: true}
	stored := record.Record{Body: record.Body{Releases: []record.Release{entry},
		Members: []record.Member{{ID: web.ID, Release: record.ReleaseRef{To: web.Release}}}}}
	head, text, err := stored.Encode(platform)
	if err != nil {
		t.Fatal(err)
	}
	if body, err := head.DecodeBody(text); err != nil || !reflect.DeepEqual(body, stored.Body) {
		t.Errorf("got %+v, %v", body, err)
	}
}

package helmrelease_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/live"
)

func recordOf(content *unstructured.Unstructured) *live.Object {
	record := &live.Object{Content: content}
	record.APIVersion, record.Kind, record.Name = "v1", content.GetKind(), "record"
	return record
}

func holding(kind string, data []byte) *live.Object {
	text := base64.StdEncoding.EncodeToString(data)
	if kind == "Secret" {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return recordOf(&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind, "data": map[string]any{"release": text}}})
}

func decodeBody(t *testing.T, body []byte) *helmrelease.Content {
	var record unstructured.Unstructured
	if err := record.UnmarshalJSON(body); err != nil {
		t.Fatal(err)
	}
	content, err := helmrelease.Decode(recordOf(&record))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// Any record gives an error, or a release that is the same after it is written again. Supersede fails, or gives it that status.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"name": "web", "version": 2, "info": {"status": "deployed"}, "chart": {"metadata": {"name": "app"}}, "config": {"a": [1]},
		"manifest": "---\n# Source: app/templates/a.yaml\nkind: Secret\nmetadata: {name: a}\n---\n[", "hooks": [{"path": "p"}], "apply_method": "ssa"}`), true)
	f.Add([]byte(`{"info": null, "chart": 1, "hooks": [null], "manifest": "\n---\n# Source: "}`), false)
	f.Add([]byte("null"), true)
	f.Add([]byte("\x1f\x8b\x08"), false)
	f.Fuzz(func(t *testing.T, data []byte, inConfigMap bool) {
		kind := map[bool]string{false: "Secret", true: "ConfigMap"}[inConfigMap]
		_, _ = helmrelease.Decode(holding(kind, data)) // it is seldom gzip

		var packed bytes.Buffer
		compressor := gzip.NewWriter(&packed)
		if _, err := compressor.Write(data); errors.Join(err, compressor.Close()) != nil {
			t.Fatal("cannot compress")
		}
		record := holding(kind, packed.Bytes())
		content, err := helmrelease.Decode(record)
		if err != nil {
			return
		}
		wantSame := func(what string, other *helmrelease.Content) {
			if a, b := content.Release(), other.Release(); a.Name != b.Name || a.Revision != b.Revision || a.Chart != b.Chart ||
				content.Manifest != other.Manifest || !slices.Equal(content.Objects(), other.Objects()) {
				t.Errorf("%s, %+v is %+v", what, content, other)
			}
		}
		body, err := content.Encode(inConfigMap, time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		wantSame("written again", decodeBody(t, body))
		if body, err := helmrelease.Supersede(record); err == nil && decodeBody(t, body).Info.Status != helmrelease.Superseded {
			t.Errorf("%s cannot be superseded", data)
		}
	})
}

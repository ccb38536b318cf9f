package record_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/testing/fixture"
)

var set = record.Name{Namespace: "team", Name: "shop"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func recordOf(members int) *record.Record {
	r, random := &record.Record{Head: record.Head{Installed: true}}, rand.New(rand.NewPCG(1, 2))
	for i := range members {
		r.Members = append(r.Members, record.Member{ID: fixture.ID(fmt.Sprint("ConfigMap/team/", i)),
			Digest: fmt.Sprintf("%x%x", random.Uint64(), random.Uint64()), Keep: record.Keep{OnPrune: "marked"}})
	}
	r.Manifests = []record.Manifest{record.ManifestOf(fixture.Manifest("Job/team/backup", "spec: {backoffLimit: 9007199254740993}"))}
	r.Revisions = []record.Revision{{Number: 1, Outcome: record.Succeeded, Blobs: []record.Blob{{Namespace: "team", SHA256: "abc", Parts: 1}}}}
	return r
}

func TestARecordIsReadAsItWasWritten(t *testing.T) {
	for members, parts := range map[int]int{3: 0, 40_000: 2} {
		written := recordOf(members)
		head, body, err := written.Encode(set)
		must(t, err)
		text, err := json.Marshal(head)
		must(t, err)
		head, format, err := record.DecodeHead(written.Annotations(set)[record.FormatAnnotation], text)
		must(t, err)
		read, err := head.DecodeBody(slices.Concat(body.Chunks()...))
		must(t, err)
		if format != record.Format || !reflect.DeepEqual(head.Head, written.Head) || len(head.Parts) != parts || !reflect.DeepEqual(read, written.Body) {
			t.Errorf("%d members: format %d, %d parts, and a body that is equal: %t", members, format, len(head.Parts), reflect.DeepEqual(read, written.Body))
		}
	}
}

func TestADamagedBodyIsRefused(t *testing.T) {
	for want, damage := range map[string]func(*record.Record, *record.StoredHead, *record.Packed){
		"checksum":       func(_ *record.Record, _ *record.StoredHead, body *record.Packed) { *body = (*body)[:len(*body)-1] },
		"3 members of 4": func(_ *record.Record, head *record.StoredHead, _ *record.Packed) { head.Members++ },
		"gzip": func(_ *record.Record, head *record.StoredHead, body *record.Packed) {
			*body = record.Packed("this was never packed")
			head.SHA256 = body.Sum()
		},
		"no content": func(r *record.Record, head *record.StoredHead, body *record.Packed) {
			r.Manifests[0].Content = nil
			*head, *body, _ = r.Encode(set)
		},
		"number of parts": func(r *record.Record, head *record.StoredHead, body *record.Packed) {
			r.Revisions[0].Blobs[0].Parts = 1 << 30
			*head, *body, _ = r.Encode(set)
		},
	} {
		r := recordOf(3)
		head, body, err := r.Encode(set)
		must(t, err)
		damage(r, &head, &body)
		if _, err := head.DecodeBody(body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestOnlyKnownFormatsAreRead(t *testing.T) {
	for annotation, want := range map[string]string{"1": "read", "2": "read", "3": "read", "4": "future", "0": "damaged", "": "damaged", "two": "damaged"} {
		_, _, err := record.DecodeHead(annotation, []byte("{}"))
		got := "read"
		if _, future := errors.AsType[*record.FutureFormatError](err); future {
			got = "future"
		} else if err != nil {
			got = "damaged"
		}
		if got != want {
			t.Errorf("format %q is %s, want %s", annotation, got, want)
		}
	}
}

func FuzzDecodeBody(f *testing.F) {
	f.Add(`{"members": [{"id": "/namespaces/a/Secret/b"}], "formerKeep": [{"kind": "Secret"}]}`, 1)
	f.Add(`{"manifests": [{"id": "/Namespace/a", "content": {"kind": "Namespace"}}], "revisions": [{"blobs": [{"parts": -1}]}]}`, 0)
	f.Fuzz(func(t *testing.T, text string, members int) {
		var packed bytes.Buffer
		compressor := gzip.NewWriter(&packed)
		_, err := compressor.Write([]byte(text))
		must(t, errors.Join(err, compressor.Close()))
		body, err := record.StoredHead{Members: members, SHA256: record.Packed(packed.Bytes()).Sum()}.DecodeBody(packed.Bytes())
		if err != nil {
			return
		}
		body.Configs()
		if _, _, err := (&record.Record{Body: body}).Encode(set); err != nil {
			t.Errorf("a body that was read cannot be written: %v", err)
		}
	})
}

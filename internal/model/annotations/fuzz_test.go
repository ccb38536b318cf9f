package annotations_test

import (
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/model/annotations"
)

func seed(f *testing.F, seeds ...string) {
	for _, text := range append(seeds, "", " ", ",", "\x00") {
		f.Add(text)
	}
}

func FuzzParseChangeRule(f *testing.F) {
	seed(f, "upsert after upserting db", "delete  before deleting a.b/c", "upsert after db", "create after upserting db")
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := annotations.ParseChangeRule(text)
		if err != nil {
			return
		}
		word := func(flag bool, yes, no string) string { return map[bool]string{true: yes, false: no}[flag] }
		written := []string{word(rule.Delete, "delete", "upsert"), word(rule.Before, "before", "after"), word(rule.GroupDelete, "deleting", "upserting"), rule.Group}
		if !slices.Equal(written, strings.Fields(text)) {
			t.Errorf("%q was read as %q", text, written)
		}
	})
}

func FuzzParseWerfDependency(f *testing.F) {
	seed(f, "state=ready,kind=Job,name=a", "state=present,name=a,namespace=b,group=c,version=v1", "state=ready", "state=gone,name=a", "name")
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := annotations.ParseWerfDependency(text); err == nil && (d.Like.String() == "" || d.Applied && !strings.Contains(text, "state=present")) {
			t.Errorf("%q was read as %+v", text, d)
		}
	})
}

func FuzzParseAfter(f *testing.F) {
	seed(f, "deployment/db", "shop/job/migrate:applied", "clusterrole/system:view:ready", "job/a:", "job/", "/Namespace/a")
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := annotations.ParseAfter(text); err == nil && (d.Like.Kind == "" || d.Like.Name == "" || d.Applied != strings.HasSuffix(text, ":applied")) {
			t.Errorf("%q was read as %+v", text, d)
		}
	})
}

func FuzzParseFieldPath(f *testing.F) {
	seed(f, "spec.replicas", "/a/b~1c", "spec.containers[name=a].image", `metadata.labels["a.b/c"]`, "a..b", "a[", "[]", ".")
	f.Fuzz(func(t *testing.T, text string) {
		if path, err := annotations.ParseFieldPath(text); err == nil && (len(path) == 0 || slices.Contains(path, "")) {
			t.Errorf("%q was read as %q", text, path)
		}
	})
}

func TestParseFieldPath(t *testing.T) {
	paths := map[string]string{".spec.replicas": "spec|replicas", "/data/a~1b": "data|a/b",
		`spec.c[name="a"].env[*]`: "spec|c|name=a|env|*", "data['tls.crt']": "data|tls.crt"}
	for text, want := range paths {
		if path, err := annotations.ParseFieldPath(text); err != nil || strings.Join(path, "|") != want {
			t.Errorf("%s: got %q, %v", text, path, err)
		}
	}
}

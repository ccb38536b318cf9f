package selector_test

import (
	"strings"
	"testing"

	"kdag.dev/kdag/internal/model/selector"
	"kdag.dev/kdag/object"
)

func TestMatches(t *testing.T) {
	web := &object.Object{ID: object.ID{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}, Source: object.Source{File: "base/web/app.yaml"}}
	web.SetLabels(map[string]string{"app.kubernetes.io/name": "web", "name": "front"})
	for text, want := range map[string]bool{
		"deployment/web": true, "Deployments.apps/web": true, "deploy": true, "shop/deploy/w*": true, "apps/namespaces/shop/Deployment/web": true,
		"app.kubernetes.io/name=web,ns=shop": true, "label:name=front": true, "./base": true, "source=base/web/app.yaml": true,
		"other/deployment/web": false, "deployment.batch/web": false, "name=front": false, "base/we/": false, "annotation:name=*": false,
	} {
		if s, err := selector.Parse(text); err != nil || s.Matches(web) != want {
			t.Errorf("%s: got %v, and want a match to be %v", text, err, want)
		}
	}
}

func TestMatchesARelease(t *testing.T) {
	for _, c := range []struct {
		release  *object.Release
		selector string
		want     bool
	}{
		{&object.Release{Name: "db", Namespace: "shop", Digest: "d"}, "release=db", true},
		{&object.Release{Name: "db", Namespace: "shop", Digest: "d"}, "release=shop/d*", true},
		{&object.Release{Name: "db", Namespace: "shop", Digest: "d"}, "release=blog/db", false},
		{&object.Release{Name: "db", Namespace: "shop", Digest: "d"}, "release=prometheus", false},
		{&object.Release{Name: "db", Namespace: "shop", Digest: "d"}, "label:release=prometheus", true},
		{&object.Release{Name: "db"}, "release=prometheus", true},
		{nil, "release=prometheus", true},
		{nil, "release=db", false},
	} {
		monitor := &object.Object{Release: c.release}
		monitor.SetLabels(map[string]string{"release": "prometheus"})
		if s, err := selector.Parse(c.selector); err != nil || s.Matches(monitor) != c.want {
			t.Errorf("%s on an object of %+v: got %v, and want a match to be %v", c.selector, c.release, err, c.want)
		}
	}
}

func TestFindOffersTheNearest(t *testing.T) {
	ids := []object.ID{{Kind: "Service", Namespace: "a", Name: "web"},
		{Kind: "Service", Namespace: "b", Name: "web"}, {Kind: "Secret", Namespace: "a", Name: "tls"}}
	if id, err := selector.Find("tls", ids); err != nil || id != ids[2] {
		t.Errorf("got %v, %v", id, err)
	}
	for text, want := range map[string]string{"svc/web": "objects:\n  a/service/web\n  b/service/web", "secret/tsl": "nearest are:\n  a/secret/tls"} {
		if _, err := selector.Find(text, ids); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// A selector that parses must never be empty, which would match everything.
func FuzzParse(f *testing.F) {
	seeds := []string{"deployment/web", "a/b/c", "/Namespace/a", "kind=Job,app=x", "annotation:a=*", "./base", "", "=", "a=,", "//", "name=[", "label:=x"}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := selector.Parse(text); err == nil && s.String() == "" {
			t.Errorf("%q selects everything", text)
		} else if err == nil {
			s.Matches(&object.Object{ID: object.ID{Kind: "Job", Name: "a"}, Source: object.Source{File: "a.yaml"}})
		}
	})
}

package manifest_test

import (
	"errors"
	"strings"
	"testing"

	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
)

func FuzzParseID(f *testing.F) {
	for _, seed := range []string{"apps/namespaces/shop/Deployment/web", "/Namespace/shop", " /namespaces/a/Pod/b ", "a/b", "//", "/namespaces//Pod/b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		id, err := object.ParseID(text)
		if err != nil {
			wantEqual(t, id, manifest.ID{})
			return
		}
		wantEqual(t, id.String(), strings.TrimSpace(text))
	})
}

// Any input gives faults with a line, or objects that survive Write.
func FuzzLoad(f *testing.F) {
	for _, seed := range []string{oddValues, widgetCRD, aliasBomb(), "kind: List\nitems:\n- " + manifestOf("v1", "Pod", "name: a")} {
		f.Add(seed)
	}
	for _, c := range badInput {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "kfdef") {
			t.Skip("a KfDef would read the paths and URLs that the fuzzer makes up")
		}
		bundle, err := tryText(t, text, manifest.Options{})
		if faults, ok := errors.AsType[manifest.Faults](err); ok {
			for _, fault := range faults {
				if fault.Source.Line < 1 {
					t.Errorf("no line in %s", fault)
				}
			}
			return
		}
		must(t, err)
		var out strings.Builder
		must(t, manifest.Write(&out, bundle.Objects))
		wantSameObjects(t, loadText(t, out.String()), bundle)
	})
}

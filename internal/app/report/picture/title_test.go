package picture_test

import (
	"testing"

	"kdag.dev/kdag/internal/app/report/picture"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func TestAPageIsNamedAfterItsInput(t *testing.T) {
	for want, files := range map[string][]string{
		"kdag graph":                          nil,
		"shop/&lt;a&gt;.yaml · kdag graph":    {"/src/shop/<a>.yaml", "/src/shop/<a>.yaml"},
		"apps · kdag graph":                   {"apps/web/a.yaml", "apps/web-2/b.yaml"},
		"a.yaml and 1 more file · kdag graph": {"db/b.yaml", "a.yaml"},
	} {
		plan := padded(planner.Plan{}, len(files))
		for i, file := range files {
			plan.Steps[i].Object = &object.Object{Source: object.Source{File: file}}
		}
		wantAll(t, drawn(t, plan, picture.Options{Format: "html"}), "<title>"+want+"</title>")
	}
	wantAll(t, drawn(t, padded(planner.Plan{}, 1), picture.Options{Format: "html", Focus: configMap("filler-0")}), "<title>around shop/configmap/filler-0 · ")
}

package e2e

import (
	"testing"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/manifest"
)

// connect gives the library's view of the bed's cluster.
func (b *bed) connect() *executor.Cluster {
	b.Helper()
	cluster, err := executor.Connect(b.Context(), b.box.Config())
	must(b.T, err)
	b.Cleanup(cluster.Close)
	return cluster
}

// loadAndApply loads with no cluster for the charts, as a program may. edit may change the objects in between.
func (b *bed) loadAndApply(inputs []manifest.Input, name string, edit func(*manifest.Object)) {
	b.Helper()
	cluster := b.connect()
	bundle, err := manifest.Load(b.Context(), inputs, manifest.Options{Namespace: b.namespace, Scope: cluster.Scope})
	must(b.T, err)
	for _, o := range bundle.Objects {
		edit(o)
	}
	_, err = cluster.Apply(b.Context(), bundle.Objects, executor.Options{Name: name, Namespace: b.namespace})
	must(b.T, err)
}

func (b *bed) chartWithPassword() string {
	return b.chart("1.0.0", secret("login", "password: '{{ randAlphaNum 24 }}'"), configMap("settings"))
}

func TestAProgramKeepsAChartsPassword(t *testing.T) {
	for way, apply := range map[string]func(b *bed, inputs []manifest.Input, name string){
		"load": func(b *bed, inputs []manifest.Input, name string) {
			b.loadAndApply(inputs, name, func(*manifest.Object) {})
		},
		"inputs": func(b *bed, inputs []manifest.Input, name string) {
			_, err := b.connect().ApplyInputs(b.Context(), inputs, executor.Options{Name: name, Namespace: b.namespace})
			must(b.T, err)
		},
	} {
		for label, name := range map[string]string{"named": "set", "unnamed": ""} {
			t.Run(way+"-"+label, func(t *testing.T) {
				b := shared(t).in("program-" + way + "-" + label)
				inputs := []manifest.Input{{Path: b.chartWithPassword()}}
				apply(b, inputs, name)
				password := b.get("secret/login", "{.data.password}")
				if password == "" {
					t.Fatal("the chart made no password")
				}
				apply(b, inputs, name)
				b.wantField("secret/login", "{.data.password}", password)
			})
		}
	}
}

func TestAProgramsEditsToAChartsObjectsAreApplied(t *testing.T) {
	b := shared(t).in("program-edits")
	inputs := []manifest.Input{{Path: b.chartWithPassword()}}
	b.loadAndApply(inputs, "set", func(*manifest.Object) {})
	password := b.get("secret/login", "{.data.password}")
	b.loadAndApply(inputs, "set", func(o *manifest.Object) { o.SetLabels(map[string]string{"team": "shop"}) })
	b.wantField("secret/login", "{.metadata.labels.team}", "shop")
	b.wantField("secret/login", "{.data.password}", password)
}

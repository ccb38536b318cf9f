package annotations_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

const flux = "kustomize.toolkit.fluxcd.io/"

// An effect is the part of a Declaration that protects an object.
type effect struct {
	keep, keepOnReplace                     string
	createOnly, replace, deleteHook, warned bool
	refused                                 bool
}

func effectOf(t *testing.T, metadata string) effect {
	t.Helper()
	obj := &object.Object{ID: object.ID{Kind: "ConfigMap", Name: "a"}}
	if err := yaml.Unmarshal([]byte("metadata: {"+metadata+"}"), &obj.Object); err != nil {
		t.Fatal(err)
	}
	d := annotations.Read(obj)
	if len(d.Faults) > 0 || d.KeepOnDelete != d.KeepOnPrune {
		t.Errorf("%s: faults %v, kept on delete by %q and on prune by %q", metadata, d.Faults, d.KeepOnDelete, d.KeepOnPrune)
	}
	written := func(m annotations.Mark) string { return strings.TrimPrefix(m.Reason(), "marked ") }
	return effect{written(d.KeepOnDelete), written(d.KeepOnReplace), d.CreateOnly, d.Replace, d.Hook != nil && d.Hook.DeleteBefore, len(d.Warnings) > 0,
		len(d.Unhonoured) > 0}
}

func TestFluxMarksAreLabelsOrAnnotationsInAnyCase(t *testing.T) {
	for mark, want := range map[string]effect{
		"prune: disabled":     {keep: flux + "prune: disabled"},
		"reconcile: disabled": {keep: flux + "reconcile: disabled", createOnly: true},
		"ssa: Ignore":         {keep: flux + "ssa: Ignore", createOnly: true},
		"ssa: IfNotPresent":   {createOnly: true},
		"force: enabled":      {replace: true},
		"prune: enabled":      {},
		"reconcile: enabled":  {},
		"ssa: Merge":          {},
		"force: disabled":     {},
	} {
		key, value, _ := strings.Cut(flux+mark, ": ")
		for _, spelling := range []string{value, strings.ToLower(value), strings.ToUpper(value)} {
			entry := "{" + key + ": " + spelling + "}"
			for _, metadata := range []string{
				"annotations: " + entry,
				"labels: " + entry,
				"labels: " + entry + ", annotations: {" + key + ": other}",
				"annotations: " + entry + ", labels: {" + key + ": other}",
			} {
				if got := effectOf(t, metadata); got != want {
					t.Errorf("%s: got %+v, want %+v", metadata, got, want)
				}
			}
		}
	}
}

func TestWerfMarks(t *testing.T) {
	const werf, helm = "werf.io/resource-policy: ", "helm.sh/resource-policy: "
	noRecreate := effect{keepOnReplace: werf + "skip-recreate"}
	for entries, want := range map[string]effect{
		"werf.io/ownership: anyone":         {keep: "werf.io/ownership: anyone"},
		"werf.io/ownership: release":        {},
		werf + "keep":                       {keep: werf + "keep"},
		werf + "'skip-update, skip-delete'": {keep: werf + "skip-delete", createOnly: true},
		werf + "skip-create":                {refused: true},
		werf + "kepe":                       {keep: werf + "kepe", warned: true},
		helm + "' Keep '":                   {keep: helm + "keep"},
		helm + "'skip-update,keep'":         {keep: helm + "keep", createOnly: true},
		helm + "skip-delete":                {keep: helm + "skip-delete"},
		helm + "delete":                     {},

		"kdag.dev/replace: 'true'":                                                {replace: true},
		"helm.sh/hook: pre-install":                                               {deleteHook: true},
		werf + "skip-recreate, kdag.dev/replace: 'true'":                          noRecreate,
		werf + "skip-recreate, " + flux + "force: enabled":                        noRecreate,
		werf + "skip-recreate, kapp.k14s.io/update-strategy: fallback-on-replace": noRecreate,
		werf + "skip-recreate, helm.sh/hook: pre-install":                         noRecreate,
	} {
		if got := effectOf(t, "annotations: {"+entries+"}"); got != want {
			t.Errorf("%s: got %+v, want %+v", entries, got, want)
		}
	}
}

func TestAJobThatFluxWouldIgnoreIsNotRun(t *testing.T) {
	if !annotations.Read(fixture.Annotated(fixture.Manifest("Job/a/reset", ""), flux+"ssa", "Ignore")).Skip {
		t.Error("it would be created")
	}
}

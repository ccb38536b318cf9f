package compat_test

import (
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

// Each line of the file is an effect, a bar, and the annotations that have it on the ConfigMap a.
func TestAnnotations(t *testing.T) {
	without := effectsOf(t, "")
	for _, line := range linesOf(t, "testdata/annotations.txt") {
		effect, annotations, _ := strings.Cut(line, " | ")
		if without[effect] {
			t.Errorf("%s: this holds with no annotation too", line)
		}
		if !effectsOf(t, annotations)[effect] {
			t.Errorf("released, and no longer true: %s", line)
		}
	}
	if effectsOf(t, "kdag.dev/replace: 'true', werf.io/resource-policy: skip-recreate")["install: replace"] {
		t.Error("released, and no longer true: skip-recreate forbids a replacement")
	}
}

func effectsOf(t *testing.T, annotations string) facts {
	t.Helper()
	text := "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {" + annotations + "}}}\n---\n" +
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: b, annotations: {kapp.k14s.io/change-group: b}}}\n---\n" +
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: c, annotations: {kapp.k14s.io/change-rule: upsert after upserting a}}}\n---\n" +
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: post-install}}}"
	bundle, err := manifest.Load(t.Context(), []manifest.Input{{Path: "-"}}, manifest.Options{Namespace: "default", Stdin: strings.NewReader(text)})
	must(t, err)
	seen := facts{}
	for run, makePlan := range map[string]func() (*planner.Plan, error){
		"install": func() (*planner.Plan, error) { return planner.Apply(bundle.Objects, planner.Options{}) },
		"upgrade": func() (*planner.Plan, error) { return planner.Apply(bundle.Objects, planner.Options{Hooks: "upgrade"}) },
		"delete":  func() (*planner.Plan, error) { return planner.Delete(bundle.Objects, planner.Options{}) },
		"prune":   func() (*planner.Plan, error) { return planner.Prune(bundle.Objects, nil, planner.Options{}) },
	} {
		plan, err := makePlan()
		if err != nil {
			t.Fatalf("%s: %v", annotations, err)
		}
		noteEffects(seen, run+":", plan)
		if plan.OnFailure != nil {
			noteEffects(seen, "failure:", plan.OnFailure)
		}
	}
	return seen
}

func noteEffects(seen facts, run string, plan *planner.Plan) {
	i := slices.IndexFunc(plan.Steps, func(s planner.Step) bool { return s.ID.Kind == "ConfigMap" && s.ID.Name == "a" })
	if i < 0 {
		seen.add(run, "left out")
		return
	}
	a, h := plan.Steps[i], plan.Steps[i].Handling
	effects := map[string]bool{string(a.Action): true, "no wait": h.NoWait, "own test": h.Ready != nil,
		"create only": h.CreateOnly, "replace": h.Replace, "yields": len(h.Yield) > 0}
	if hook := h.Hook; hook != nil {
		effects["hook "+hook.Phase], effects["hook removed before"] = true, hook.DeleteBefore
		effects["hook removed on success"], effects["hook removed on failure"] = hook.DeleteOnSuccess, hook.DeleteOnFailure
	}
	for _, other := range plan.Steps {
		effects["after "+other.ID.Name], effects["before "+other.ID.Name] = a.Level > other.Level, a.Level < other.Level
	}
	for effect, holds := range effects {
		if holds {
			seen.add(run, effect)
		}
	}
}

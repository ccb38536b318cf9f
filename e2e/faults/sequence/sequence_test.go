package sequence_test

import (
	"slices"
	"testing"

	"kdag.dev/kdag/e2e/faults/sequence"
)

// A check of the oracle's proves nothing if no sequence leads to it.
func TestAHundredSequencesHaveEachKindOfStep(t *testing.T) {
	ofRelease := func(command sequence.Command) func(sequence.Step) bool {
		return func(s sequence.Step) bool { return s.Command == command && s.Release != "" }
	}
	withObject := func(fits func(sequence.Object) bool) func(sequence.Step) bool {
		return func(s sequence.Step) bool { return slices.ContainsFunc(s.Input.Objects, fits) }
	}
	var steps, basic []sequence.Step
	for seed := range uint64(100) {
		steps, basic = append(steps, sequence.New(seed+1, false).Steps...), append(basic, sequence.New(seed+1, true).Steps...)
	}
	for name, is := range map[string]func(sequence.Step) bool{
		"apply -l":              ofRelease(sequence.Apply),
		"plan -l":               ofRelease(sequence.SavedPlan),
		"delete -l":             ofRelease(sequence.Delete),
		"rollback --release":    ofRelease(sequence.Rollback),
		"rollback of the set":   func(s sequence.Step) bool { return s.Command == sequence.Rollback && s.Release == "" },
		"--rerender":            func(s sequence.Step) bool { return s.Rerender != "" },
		"a kill at a hook":      func(s sequence.Step) bool { return s.Kill.AtHook },
		"a generated password":  withObject(sequence.Object.HasPassword),
		"a Server that crashes": withObject(func(o sequence.Object) bool { return o.ID.Kind == sequence.Server && o.Crashes }),
		"a rotated password": func(s sequence.Step) bool {
			return slices.ContainsFunc(s.Before, func(e sequence.Edit) bool { return e.Kind == sequence.Rotate })
		},
	} {
		count := len(slices.DeleteFunc(slices.Clone(steps), func(s sequence.Step) bool { return !is(s) }))
		if t.Logf("%s: %d of %d steps", name, count, len(steps)); count < 5 {
			t.Errorf("only %d steps have %s", count, name)
		}
		if slices.ContainsFunc(basic, is) {
			t.Errorf("a basic sequence has %s", name)
		}
	}
}

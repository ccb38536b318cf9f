package faults_test

import (
	"encoding/json"
	"fmt"
	"slices"

	"kdag.dev/kdag/e2e/faults/sequence"
)

// A revision is one entry of kdag history.
type revision struct {
	Revision         int
	Outcome, Message string
	Stored           bool
}

// goodRevisions lists those before the current one that succeeded, of the set or of the release that the flags name.
func (p *player) goodRevisions(flags []string) (revisions []revision) {
	if listed := p.calmly(append([]string{"history", "-o", "json"}, flags...)...); listed.ok() {
		must(p.T, json.Unmarshal([]byte(listed.stdout), &revisions))
	}
	return slices.DeleteFunc(revisions[:max(0, len(revisions)-1)], func(r revision) bool { return r.Outcome != "succeeded" })
}

// rollBack restores a revision whose input is known. If there is none, it applies the step's input.
func (p *player) rollBack(a attempt) {
	flags := []string{"--name", p.setName()}
	if a.Release != "" {
		flags = append(flags, "--release", a.Release)
	}
	good := p.goodRevisions(flags)
	known := slices.DeleteFunc(slices.Clone(good), func(r revision) bool {
		in := p.inputs[r.Message]
		return !r.Stored || in == nil || in.Part != "" && in.Part != a.Release
	})
	if len(known) == 0 {
		a.Command = sequence.Apply
		p.apply(a)
		return
	}
	target := known[a.Input.Number%len(known)]
	// With no number, kdag must pick the last good revision.
	if target != good[len(good)-1] {
		flags = append(flags, fmt.Sprint(target.Revision))
	}
	if a.Input = p.inputs[target.Message]; a.Release != "" {
		// The rollback of a release does not restore the Config.
		a.Input = a.Input.Only(a.Release)
		a.Input.KeepBackups, a.Input.KeepName = false, ""
	}
	a.inputs = []*sequence.Input{a.Input}
	p.judge(a, p.spoiled(a.Step, slices.Concat([]string{"rollback", "--diff", "-m", p.message(a.Input)}, flags, removalFlags(a.Step))...))
}

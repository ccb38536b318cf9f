package change

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/planner"
)

// linesShown is how many lines a refusal lists.
const linesShown = 10

// foreignOwner names the set, Helm release or kapp app that has an object, or is
// empty. With no name kdag owns nothing itself, and so takes nothing from anyone.
func (w *Write) foreignOwner(step *planner.Step, current *live.Object) string {
	if current == nil || current.Terminating() || step.Action != planner.ActionApply || isShared(step.Object) || !w.Set.Given() && !w.Adopt {
		return ""
	}
	sets, label := w.Sets, current.Labels[record.PartOfLabel]
	if label != w.SeenLabel {
		sets = record.Sets{} // a set has taken it since the sets were listed
	}
	if set := sets.Other(current, w.Set); set != "" && w.Set.Given() {
		return set
	}
	installer := fieldowner.InstallerOf(current)
	if !installer.HelmOrKapp() || guard.HasMark(step.Object, installer.Key) || w.Set.Given() && label == w.Set.ID() && !installer.Wrote {
		return ""
	}
	return installer.ID.Describe()
}

// CheckOwner returns an error if an object, which may be nil, is not the run's to write.
func (w *Write) CheckOwner(step *planner.Step, current *live.Object) error {
	if current != nil && step.Action == planner.ActionApply && record.IsStorage(current, step.ID.GroupKind()) {
		return errRecord
	}
	if owner := w.foreignOwner(step, current); owner != "" && !w.Adopt && !step.Handling.CreateOnly {
		return fmt.Errorf("belongs to %s", owner)
	}
	return nil
}

var errRecord = errors.New("is part of a set's record, which no run may write over")

// checkAdoption refuses, before any write, to take what is another's.
func (d *decider) checkAdoption() error {
	var taken []string
	warned := map[string]bool{"": true}
	for _, step := range slices.Concat(d.Main.Steps, stepsOf(d.Main.OnFailure)) {
		current := d.Cluster.Objects[step.ID]
		if current == nil {
			continue
		}
		switch err := d.write(step.ID).CheckOwner(&step, current); {
		case errors.Is(err, errRecord):
			return refuse("%s: %s %v: give the Secret another name", step.Object.Source, step.ID.Short(), err)
		case err != nil:
			taken = append(taken, fmt.Sprintf("\n  %s %v", step.ID.Short(), err))
		case d.sharesCreateOnly(step, current):
			taken = append(taken, fmt.Sprintf("\n  %s belongs to %s", step.ID.Short(), d.sets.Other(current, d.Set)))
		case d.Adopt:
			if owner := d.write(step.ID).foreignOwner(&step, current); !warned[owner] {
				warned[owner] = true
				d.warn("adopted", step.ID, "adopting from %s, %s", owner, afterAdoption(current))
			}
		}
	}
	if len(taken) == 0 {
		return nil
	}
	return refuse("some objects belong to someone else; --adopt takes them over:%s", truncatedLines(taken))
}

// truncatedLines joins the first few lines of a refusal, each of which starts with a line break.
func truncatedLines(lines []string) string {
	if more := len(lines) - linesShown; more > 0 {
		lines = append(lines[:linesShown], fmt.Sprintf("\n  and %d more", more))
	}
	return strings.Join(lines, "")
}

// sharesCreateOnly reports a create-only object that joins the set while another set has it, and could prune it.
// A chart that renders an object only if it is absent expects to find another's.
func (d *decider) sharesCreateOnly(step planner.Step, current *live.Object) bool {
	_, member := d.policy.Members[step.ID]
	return step.Handling.CreateOnly && !member && !d.Adopt && !step.Object.CreateOnly && d.sets.Other(current, d.Set) != "" &&
		d.write(step.ID).foreignOwner(&step, current) != ""
}

// afterAdoption says what the former owner of an object will make of its loss.
func afterAdoption(current *live.Object) string {
	if fieldowner.Applied(current) && !fieldowner.InstallerOf(current).Wrote {
		return "whose input must not have these objects any more"
	}
	return "whose own record still names these objects. Do not uninstall with that tool, because it would delete them"
}

package report

import (
	"slices"
	"strings"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
)

// causes groups the failed steps that have the same thing to say, as all do
// when the server goes away.
func causes(result *executor.Result) [][]executor.Outcome {
	failed := filter(result.Outcomes, func(o executor.Outcome) bool { return o.State == executor.Failed })
	return groupBy(failed, func(o executor.Outcome) [2]string { return [2]string{o.Message, strings.Join(o.Details, "\n")} })
}

const causesShown = 20

func (s summary) failures() {
	shown, hidden := fold(causes(s.Result), causesShown, s.info.Verbose)
	for _, alike := range shown {
		s.gap()
		s.cause(alike)
		held := s.heldBy(alike)
		s.consequences("Skipped because of it:", filter(held, func(o executor.Outcome) bool { return o.State != executor.Unfinished }))
		s.consequences("Unfinished because of it:", filter(held, func(o executor.Outcome) bool { return o.State == executor.Unfinished }))
	}
	if hidden > 0 {
		s.heading(red, "… and "+count(hidden, "more cause")+"; --verbose or -o json gives them all.")
	}
}

// heldBy lists the steps that wait for any of some failed steps, each once.
func (s summary) heldBy(failures []executor.Outcome) []executor.Outcome {
	failed := map[object.ID]bool{}
	for _, o := range failures {
		failed[o.ID] = true
	}
	return filter(s.Outcomes, func(o executor.Outcome) bool {
		return !o.State.OK() && o.State != executor.Failed && hasCauseIn(o, failed)
	})
}

func hasCauseIn(o executor.Outcome, failed map[object.ID]bool) bool {
	return slices.ContainsFunc(o.Causes(), func(id object.ID) bool { return failed[id] })
}

func (s summary) cause(alike []executor.Outcome) {
	shown, hidden := fold(alike, notesShown, s.info.Verbose)
	for _, o := range shown {
		var where []string
		if o.Hook != "" {
			where = append(where, plain.Line(o.Hook)+" hook")
		}
		if at := place(o.Source); at != "" {
			where = append(where, at)
		}
		line := s.paint(bold+";"+red, "Failed:") + " " + s.paint(bold, name(o.ID))
		if len(where) > 0 {
			line += " (" + strings.Join(where, ", ") + ")"
		}
		s.printf("%s", line)
	}
	s.more("        ", hidden)
	s.quote("  ", alike[0].Message)
	for _, detail := range alike[0].Details {
		s.quote("    | ", detail)
	}
}

func (s summary) consequences(title string, outcomes []executor.Outcome) {
	if len(outcomes) == 0 {
		return
	}
	s.printf("  %s", s.paint(yellow, title))
	shown, hidden := fold(outcomes, stepsShown, s.info.Verbose)
	for _, o := range shown {
		s.printf("    %s", name(o.ID))
	}
	s.more("    ", hidden)
}

// leftovers lists what was not done for a reason other than a failed step, such as an interrupt.
func (s summary) leftovers() {
	failed := map[object.ID]bool{}
	for _, o := range s.inState(executor.Failed) {
		failed[o.ID] = true
	}
	left := func(state executor.State) []executor.Outcome {
		return filter(s.inState(state), func(o executor.Outcome) bool { return !hasCauseIn(o, failed) })
	}
	for _, alike := range groupBy(left(executor.Unfinished), func(o executor.Outcome) bool { return o.Action.Removes() }) {
		title := "Unfinished (applied, and not yet seen ready):"
		if alike[0].Action.Removes() {
			title = "Unfinished (deleted, and not yet seen gone):"
		}
		s.list(yellow, title, alike, stepsShown)
	}
	s.list(yellow, "Skipped:", left(executor.Skipped), stepsShown)
	s.list(yellow, "Pending (not touched):", left(executor.Pending), stepsShown)
}

func (s summary) next() {
	if looks := inspections(s.Result, s.info); len(looks) > 0 {
		s.heading(bold, "To look closer:")
		for _, command := range looks {
			s.printf("  %s", plain.Line(command))
		}
	}
	if s.info.Command == "" {
		return
	}
	title := "To carry on:"
	if len(s.inState(executor.Failed)) > 0 {
		title = "Once that is fixed:"
	}
	s.heading(bold, title)
	s.printf("  %s", plain.Line(s.info.Command))
}

const inspectionsShown = 3

// inspections are commands that show the failed objects which are in the cluster.
func inspections(result *executor.Result, info RunInfo) []string {
	if info.Kubectl == "" {
		return nil
	}
	var commands []string
	for _, alike := range causes(result) {
		i := slices.IndexFunc(alike, func(o executor.Outcome) bool { return o.Written > 0 })
		if i < 0 || len(commands) == inspectionsShown {
			continue
		}
		id := alike[i].ID
		command := info.Kubectl + " describe " + plain.ShellLine(strings.TrimSuffix(strings.ToLower(id.Kind)+"."+id.Group, ".")+"/"+id.Name)
		if id.Namespace != "" {
			command += " -n " + plain.ShellLine(id.Namespace)
		}
		commands = append(commands, command)
	}
	return commands
}

package readiness

import (
	"cmp"
	"slices"
	"strings"
)

// summaryConditions are those that sum an object up; the first one present decides.
// Cluster API has both of the first two, and means Available. Gateway API has
// the next two, and Crossplane's packages and definitions the last two.
var summaryConditions = []string{"Available", "Ready", "Programmed", "Accepted", "Healthy", "Established"}

// supportConditions must not be False beside a good summary, which may describe an older spec.
var supportConditions = []string{"Ready", "Synced", "Reconciled", "ResolvedRefs", "Accepted", "Programmed", "Healthy", "Installed"}

// presentConditions are never history: those who use them take them back.
var presentConditions = []string{"Reconciling", "Progressing", "Degraded"}

func (cs conditions) summary() condition {
	for _, kind := range summaryConditions {
		if c := cs.of(kind); c.status != "" {
			return c
		}
	}
	return condition{}
}

// mustHold reports whether the type names something to achieve, as DatabaseReady does.
func (c condition) mustHold() bool { return namesGoal(c.kind) }

// reportsTrouble reports whether a condition is true and names a fault, or work in hand.
// A Deployment's Progressing stays true after its rollout, and so do its imitators': the reason tells.
func (c condition) reportsTrouble() bool {
	kind := senseOf(c.kind)
	return c.holds() && c.severity != "Info" && (kind == bad || kind == busy && c.namesWork() && senseOf(c.reason) != good)
}

// namesWork tells Upgrading from ScalingLimited.
func (c condition) namesWork() bool { return busyWords[lastWord(c.kind)] }

// faulty reports whether a condition that is not true gives a failure as its reason.
func (c condition) faulty() bool {
	kind := senseOf(c.kind)
	return c.status != "True" && c.counts() && kind != bad && kind != busy && senseOf(c.reason) == bad && !c.denies()
}

// denies reports whether the reason only says that the type is false, as NotPaused and NotActive do.
func (c condition) denies() bool {
	return !c.mustHold() && slices.ContainsFunc(wordsOf(c.reason), func(word string) bool { return negations[word] })
}

func (c condition) counts() bool {
	return !c.outdated && c.severity != "Info" && c.severity != "Warning" && !optionalWords[lastWord(c.reason)]
}

// withoutHistory drops past trouble from a list that is a log: one whose entries are never set to false.
func (cs conditions) withoutHistory() conditions {
	if slices.ContainsFunc(cs, func(c condition) bool { return c.status != "True" }) {
		return cs
	}
	var present conditions
	for i, c := range cs {
		recovered := false
		for j, later := range cs {
			newer := later.changed > c.changed && c.changed != "" || later.changed == c.changed && j > i
			recovered = recovered || newer && len(wordsOf(later.kind)) == 1 && senseOf(later.kind) == good
		}
		if !recovered || !c.reportsTrouble() || slices.Contains(presentConditions, c.kind) {
			present = append(present, c)
		}
	}
	return present
}

// gaveUp finds a rollout that its controller has stopped, while old pods keep it Available.
func (cs conditions) gaveUp() condition {
	c := cs.of("Progressing")
	if c.status == "False" && !c.outdated && (c.reason == "ProgressDeadlineExceeded" || strings.HasSuffix(c.reason, "Aborted")) {
		return c
	}
	return condition{}
}

// verdict is Silent if the conditions say nothing either way.
func (cs conditions) verdict() Verdict {
	cs = cs.withoutHistory()
	summary := cs.summary()
	if summary.outdated {
		return unobserved
	}
	if c := cs.gaveUp(); c.status != "" {
		return stuck(c.String())
	}
	if summary.status != "" && !summary.holds() {
		return waiting("%s", cmp.Or(cs.cause(), summary))
	}
	against := cs.first(func(c condition) bool {
		switch {
		case c.reportsTrouble():
			return true
		case summary.holds():
			return c.status == "False" && slices.Contains(supportConditions, c.kind) || c.mustHold() && c.faulty()
		}
		return c.faulty() || c.mustHold() && c.counts() && (c.status != "True" || senseOf(c.reason) == bad)
	})
	proves := func(c condition) bool { return c.status == "True" && senseOf(c.kind) == good }
	switch {
	case against.status != "":
		return waiting("%s", cmp.Or(cs.cause(), against))
	case summary.holds(), slices.ContainsFunc(cs, func(c condition) bool { return proves(c) && !c.outdated }):
		return settled("")
	case slices.ContainsFunc(cs, proves):
		return unobserved
	}
	return Verdict{State: Silent}
}

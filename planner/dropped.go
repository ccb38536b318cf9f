package planner

import (
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/object"
)

// neededTooEarly is the code for pods that must be ready before something that they need is applied.
// That works only where an earlier install has left it.
const neededTooEarly = "needed-too-early"

// droppedShown is how many dropped edges get a warning each.
const droppedShown = 20

// reportDropped warns of the edges that were dropped for a declared one.
func (b builder) reportDropped(loops [][]momentEdge) {
	shown := 0
	for _, loop := range loops {
		dropped := loop[0].Label
		rest := filter(loop[1:], func(e momentEdge) bool { return e.Label != nil })
		i := slices.IndexFunc(rest, func(e momentEdge) bool { return e.Label.declared })
		if i < 0 && !dropped.declared || len(rest) == 0 || dropped.yields || dropped.quiet {
			continue
		}
		winner := rest[max(i, 0)].Label
		cause := fmt.Sprintf("%s at %s", winner.Rule, winner.Source)
		// A configuration that is already registered can lock nothing new.
		if dropped.guardsLock && b.Cluster.Live[dropped.From] == nil {
			b.findings = append(b.findings, Finding{
				Severity: Error, Code: "webhook-lock", Object: dropped.From, Source: dropped.Source,
				Message: fmt.Sprintf("%s would lock the cluster: %s, yet %s puts it before %s", dropped.From.Short(), dropped.Reason, cause, dropped.To.Short()),
				Remedy:  "order the configuration after its backend, or exempt the backend with a namespaceSelector",
			})
			continue
		}
		code := "edge-dropped"
		if dropped.startsPods && rest[len(rest)-1].Label.Until != Applied {
			if b.wasLeftByInstall(dropped) {
				continue
			}
			code = neededTooEarly
		} else if winner.inChart && !dropped.declared {
			continue // that is how the chart is meant to be
		}
		shown++
		if shown <= droppedShown {
			b.warn(code, dropped.From, dropped.Source, "%s does not wait for %s (%s: %s), because %s orders them the other way",
				dropped.From.Short(), dropped.To.Short(), dropped.Rule, dropped.Reason, cause)
		}
	}
	if shown > droppedShown {
		b.warn("edge-dropped", object.ID{}, object.Source{}, "%d more edges gave way to a declared order", shown-droppedShown)
	}
}

// wasLeftByInstall reports that what a link's pods need exists already. With no cluster to ask, it does for an upgrade's hook.
func (b builder) wasLeftByInstall(l *link) bool {
	if b.Cluster.online() {
		return !b.Cluster.lacks(l.To)
	}
	return l.from.runsIn == annotations.PreUpgrade
}

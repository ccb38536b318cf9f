package planner

import (
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/rules"
)

// inferredNeeds notes each entry of needs that the rules would have found.
func (c checker) inferredNeeds() (notes []Finding) {
	type pair struct{ from, to string }
	noted := map[pair]bool{}
	for _, l := range c.links {
		from, to := l.from.release(), l.to.release()
		if from == nil || to == nil || l.declared || l.Rule == rules.Needs {
			continue
		}
		if p := (pair{from.String(), to.String()}); !noted[p] && slices.Contains(from.Needs, p.to) {
			noted[p] = true
			notes = append(notes, Finding{Note, "inferred-need", l.From, from.SourceOfNeed(p.to),
				fmt.Sprintf("%s needs %s, and kdag infers that: %s waits for %s (%s)", p.from, p.to, l.From.Short(), l.To.Short(), l.Rule),
				"keep it if the pods need that release to be running; otherwise remove it from needs, so that the release starts sooner"})
		}
	}
	return notes
}

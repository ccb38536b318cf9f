package generate

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// An Output is one render of a chart.
type Output struct {
	// Texts holds what each template rendered to.
	Texts  map[string]string
	Notes  string
	Faults []object.Fault
}

// A Problem is a chart, and the earlier values that its render must keep.
type Problem struct {
	// Render renders the chart with some functions replaced. Nothing else may differ between two calls.
	Render func(template.FuncMap) Output
	// Decode returns the objects in one template's text, and whether it is valid.
	Decode func(template, text string) (objects []*object.Object, ok bool)
	// Live returns the object in the cluster that has the name of a rendered one, or nil.
	Live func(*object.Object) map[string]any
	// Stored is the last render, and Results the calls that it made. Either may be empty.
	Stored  []*object.Object
	Results []object.Generated
	// KeepAll also keeps what is meant to change with every upgrade, in order to find out whether anything else has changed.
	KeepAll bool
	Draws   *Draws
	Now     time.Time
}

// A Solution is a render that keeps the earlier values.
type Solution struct {
	Output
	// Results are the calls that it made, to be stored with it.
	Results []object.Generated
	// Renewed names each certificate that was replaced because it was about to expire.
	Renewed []string
}

// A rank says which of several places decides a call's result. The higher one does.
type rank int

const (
	byOrder      rank = iota + 1 // the stored result of the same call
	storedField                  // a field of the stored render that is no Secret's value
	liveField                    // the same in the cluster
	storedSecret                 // a Secret's value in the stored render
	livePart                     // a part of a live Secret's value
	liveWhole                    // the whole of one
	rotated                      // a live Secret's value that differs from the stored one
)

type solver struct {
	Problem
	candidates map[key]*candidate
	// first compares two renders in which every result is new, and kept is what it says of each call.
	first *comparison
	kept  map[key]bool
	// rendered returns the objects of the first render. Most runs never need them all.
	rendered func() []*object.Object
	// copied has each value in a Secret that is not the result of any one call.
	copied []object.Generated
	// expected lists, for a Secret's value, the earlier results that it must contain.
	expected []expectation
	// sightings lists what each live Secret gives a random call, and outdated marks the values that were overruled.
	sightings []sighting
	outdated  []object.Generated
}

type expectation struct {
	place
	slot
}

// Once renders a chart with new results, for when there are no earlier ones and none will be stored.
func Once(p Problem) Solution {
	return unsolved((&solver{Problem: p}).render(0))
}

// unsolved counts every result as kept, so that all of them are hidden in output.
func unsolved(t *callLog, output Output) Solution {
	return Solution{Output: output, Results: resultsOf(t, func(c *call) (store, kept bool) { return classes[c.function] != derived, true })}
}

// Solve renders a chart so that it keeps the values which it generated before.
func Solve(p Problem) Solution {
	s := &solver{Problem: p, candidates: map[key]*candidate{}}
	t, output := s.render(0)
	if len(t.calls) == 0 || len(output.Faults) > 0 {
		return unsolved(t, output)
	}
	s.first = s.compare(t, output)
	for try := 0; try < mostRedraws && (s.first.agreesByChance() || s.first.confusesCalls()); try++ {
		s.Draws.forgetSecondStrings()
		s.first = s.compare(t, output)
	}
	s.kept = s.first.kept()
	s.rendered = sync.OnceValue(func() []*object.Object { return s.decodeAll(output) })
	s.findCandidates()
	last := s.first
	if len(s.candidates) > 0 {
		last = s.settle()
	}
	solution := Solution{Output: last.output}
	solution.Texts = s.copyUnsolved(last)
	solution.Results = resultsOf(last.a, func(c *call) (store, kept bool) {
		differs := slices.ContainsFunc(s.first.traces, func(t trace) bool { return t.key == c.key })
		return classes[c.function] != derived || differs && len(c.args) <= longestStoredArgs, s.kept[c.key]
	})
	solution.Results = slices.Concat(solution.Results, s.copied, s.outdated)
	for _, c := range last.a.calls {
		if c.expired && (s.first.shows(c.key, 0) || s.first.shows(c.key, 1)) {
			solution.Renewed = append(solution.Renewed, strings.Split(c.args, separator)[0])
		}
	}
	return solution
}

// longestStoredArgs bounds the arguments that are stored with a derived result, such as the text of a checksum.
const longestStoredArgs = 64 << 10

func resultsOf(t *callLog, pick func(*call) (store, kept bool)) (results []object.Generated) {
	for _, c := range t.calls {
		if store, kept := pick(c); store {
			results = append(results, object.Generated{Function: c.function, Args: c.args, Values: c.values, Kept: kept})
		}
	}
	return results
}

// settle renders with the candidates, and corrects them until the render agrees with them.
func (s *solver) settle() *comparison {
	for {
		t, output := s.render(0)
		if !s.holdsExpected(output) && s.dropUnusual() {
			continue
		}
		c := &comparison{a: t, b: t, output: output}
		isNew := func(c *call) bool {
			return !c.replayed && classes[c.function] != derived && (s.kept[c.key] || s.KeepAll)
		}
		if len(output.Faults) == 0 && (slices.ContainsFunc(t.calls, isNew) || s.first.callsInFields()[key{}]) {
			c = s.compare(t, output)
		}
		if !s.force(c) {
			return c
		}
	}
}

// holdsExpected reports whether a render is valid, and has each earlier result in the Secret that it came from.
// It may not: a password that was set by hand can have characters that the template does not quote.
func (s *solver) holdsExpected(output Output) bool {
	var objects []*object.Object
	for name, text := range output.Texts {
		if text != s.first.output.Texts[name] {
			decoded, ok := s.Decode(name, text)
			if !ok {
				return false
			}
			objects = append(objects, decoded...)
		}
	}
	return len(output.Faults) == 0 && !slices.ContainsFunc(s.expected, func(e expectation) bool {
		i := slices.IndexFunc(objects, func(o *object.Object) bool { return sameName(o, e.object) })
		earlier := s.candidates[e.key]
		return i >= 0 && earlier != nil && !strings.Contains(redact.SecretValues(objects[i].Object)[e.path[1]], earlier.values[0])
	})
}

var plainText = regexp.MustCompile(`^[A-Za-z][\w./+=-]*$`)

// dropUnusual gives up the candidates that could break a template, and reports whether there were any. Their fields are then copied.
func (s *solver) dropUnusual() (dropped bool) {
	for k, earlier := range s.candidates {
		if classes[k.function] == random && k.function != "now" && !plainText.MatchString(earlier.values[0]) && !s.wasGenerated(k, earlier.values[0]) {
			delete(s.candidates, k)
			dropped = true
		}
	}
	return dropped
}

// wasGenerated reports whether a text has the form of the results of a call.
func (s *solver) wasGenerated(k key, text string) bool {
	sample := slot{key: k, text: s.first.a.byKey[k].values[0]}
	return strings.HasPrefix(text, pemStart) || len(text) == len(sample.text) && sample.couldBe(text)
}

// force accepts the first earlier result whose arguments are generated and could not be found, and reports whether there was one.
// Those that come later wait for the next round, since their arguments may follow from this one.
func (s *solver) force(c *comparison) bool {
	for _, call := range c.a.calls {
		earlier, other := s.candidates[call.key], c.b.byKey[call.key]
		if earlier == nil || earlier.forced || call.replayed || other == nil || other.args == call.args {
			continue
		}
		// A certificate must not stay beside a new CA that did not sign it.
		isShown := func(s slot) bool { return s.traced() && c.shows(s.key, s.index) }
		if classes[call.function] == certificate && slices.ContainsFunc(c.argsOf(call.key).slots, isShown) {
			continue
		}
		earlier.forced = true
		return true
	}
	return false
}

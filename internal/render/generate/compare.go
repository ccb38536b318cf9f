package generate

import (
	"maps"
	"slices"
	"strings"

	"kdag.dev/kdag/object"
)

// A comparison is two renders of a chart that differ only in the results that are new.
type comparison struct {
	a, b   *callLog
	output Output
	traces traces
	// objects holds those of each template of the first render that differs in the second, and places the fields that differ.
	objects []*object.Object
	places  []place
	// broken is set if some such template does not decode.
	broken bool
}

// A place is a field that holds something generated.
type place struct {
	object *object.Object
	leaf
	pattern
}

func (p place) isSecretValue() bool { return isSecretValue(p.object, p.path) }

// render renders the chart once, with the candidates as they stand.
func (s *solver) render(side int) (*callLog, Output) {
	for {
		t := &callLog{draws: s.Draws, side: side, candidates: s.candidates, now: s.Now, byKey: map[key]*call{}, counts: map[string]int{}}
		output := s.Render(t.functions())
		if t.signsWithoutKey == nil {
			return t, output
		}
		// A new CA is the only way to sign, and all that the old one signed is then replaced too.
		delete(s.candidates, *t.signsWithoutKey)
	}
}

// compare renders the chart a second time, and finds the fields that differ from a first render.
func (s *solver) compare(a *callLog, output Output) *comparison {
	c := &comparison{a: a, output: output}
	var other Output
	c.b, other = s.render(1)
	if len(other.Faults) > 0 {
		c.broken = true
		return c
	}
	c.traces = tracesOf(c.a, c.b)
	for _, name := range slices.Sorted(maps.Keys(output.Texts)) {
		if output.Texts[name] == other.Texts[name] {
			continue
		}
		these, ok := s.Decode(name, output.Texts[name])
		others, _ := s.Decode(name, other.Texts[name])
		c.objects, c.broken = append(c.objects, these...), c.broken || !ok
		for _, o := range these {
			twin := counterpart(o, func() []*object.Object { return these }, others)
			if twin == nil {
				continue
			}
			texts := map[string]string{}
			for _, l := range leavesOf(twin.Object) {
				texts[l.name()] = l.text
			}
			for _, l := range leavesOf(o.Object) {
				if text, found := texts[l.name()]; found && text != l.text {
					c.places = append(c.places, place{o, l, c.traces.split(l.text, text)})
				}
			}
		}
	}
	return c
}

// argsOf returns the pattern of a call's arguments.
func (c *comparison) argsOf(k key) pattern {
	return c.traces.before(k).split(c.a.byKey[k].args, c.b.byKey[k].args)
}

// follow adds to a set the calls whose results are in a pattern, and those whose results went into them.
// The zero key stands for any part that could not be traced.
func (c *comparison) follow(p pattern, into map[key]bool) {
	for _, s := range p.slots {
		if !into[s.key] && s.traced() {
			into[s.key] = true
			c.follow(c.argsOf(s.key), into)
		}
		into[s.key] = true
	}
}

// callsInFields returns the calls whose results reach any field. As in follow, the zero key stands for a part that could not be traced.
func (c *comparison) callsInFields() map[key]bool {
	reached := map[key]bool{}
	for _, p := range c.places {
		c.follow(p.pattern, reached)
	}
	return reached
}

// kept returns the calls whose results last through every upgrade: those that reach a Secret, and key material.
// A result that shows nowhere is kept too, since it may have picked a branch. The exception is when only another object's field can be its doing.
func (c *comparison) kept() map[key]bool {
	kept, elsewhere := map[key]bool{}, map[key]bool{}
	for _, p := range c.places {
		if p.isSecretValue() {
			c.follow(p.pattern, kept)
		} else {
			c.follow(p.pattern, elsewhere)
		}
	}
	for _, call := range c.a.calls {
		unseen := !elsewhere[call.key] && classes[call.function] != derived
		switch {
		case classes[call.function] == certificate || call.function == "genPrivateKey":
			kept[call.key] = true
		case unseen && (kept[key{}] || !elsewhere[key{}] && call.function != "now"):
			kept[call.key] = true
		}
	}
	return kept
}

// shows reports whether a value of a call is in some field, as it is or encoded. Its lines may be indented.
func (c *comparison) shows(k key, index int) bool {
	lines := strings.Split(c.a.byKey[k].values[index], "\n")
	var in func(p pattern) bool
	in = func(p pattern) bool {
		return slices.ContainsFunc(p.slots, func(s slot) bool {
			return s.key == k && s.index == index || s.function == "b64enc" && in(c.argsOf(s.key)) ||
				!s.traced() && len(lines) > 2 && strings.Contains(s.text, lines[len(lines)-3])
		})
	}
	return slices.ContainsFunc(c.places, func(p place) bool { return in(p.pattern) })
}

// mostRedraws bounds the tries for a comparison in which nothing agrees by chance. A function may give one result for every argument.
const mostRedraws = 8

// confusesCalls reports whether two calls gave the same short results in both renders, for different arguments.
// A field with the result of the later call would be traced to the earlier one.
func (c *comparison) confusesCalls() bool {
	earlier := map[[2]string]key{}
	for _, t := range c.traces {
		pair, argsOf := [2]string{t.text, t.other}, func(k key) [2]string { return [2]string{c.a.byKey[k].args, c.b.byKey[k].args} }
		first, seen := earlier[pair]
		switch changesNothing := argsOf(t.key) == pair; {
		case len(t.text) >= distinctive || changesNothing:
		case !seen:
			earlier[pair] = t.key
		case argsOf(first) != argsOf(t.key):
			return true
		}
	}
	return false
}

// agreesByChance reports whether a function gave the same result for two different generated arguments, as upper does for "r" and "R".
// That result would pass for fixed text, and the call behind it could not be identified.
func (c *comparison) agreesByChance() bool {
	return !c.broken && slices.ContainsFunc(c.a.calls, func(first *call) bool {
		second := c.b.byKey[first.key]
		return classes[first.function] == derived && second != nil && second.args != first.args &&
			second.values[0] == first.values[0] && len(first.values[0]) < distinctive
	})
}

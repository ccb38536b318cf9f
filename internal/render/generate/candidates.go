package generate

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

// findCandidates gives each call the result that it had before, as far as the cluster and the stored render show it.
func (s *solver) findCandidates() {
	for _, p := range s.first.places {
		reached := map[key]bool{}
		s.first.follow(p.pattern, reached)
		holdsKept := slices.ContainsFunc(slices.Collect(maps.Keys(reached)), func(k key) bool { return s.kept[k] })
		if !p.isSecretValue() && !holdsKept && !s.KeepAll {
			continue
		}
		stored, live := s.earlierTexts(p)
		switch {
		case !p.isSecretValue():
			s.propose(p, p.pattern, stored, storedField)
			// A controller may have replaced such a field, as an injector does a caBundle.
			if holdsKept && live != stored {
				s.propose(p, p.pattern, live, liveField)
			}
		case stored != "" && live != stored && hasMark(s.Results, outdated(p.object, p.path, live)):
			s.propose(p, p.pattern, stored, storedSecret)
			s.outdated = append(s.outdated, outdated(p.object, p.path, live))
		case stored != "" && live != stored:
			s.propose(p, p.pattern, stored, storedSecret)
			s.propose(p, p.pattern, live, rotated)
		default:
			s.propose(p, p.pattern, live, livePart)
		}
	}
	s.markOutdated()
	s.proposeByOrder()
	s.shareWithEqualCalls()
	for k, earlier := range s.candidates {
		if classes[k.function] == certificate && (earlier.values[0] == "" && s.first.shows(k, 0) || earlier.values[1] == "" && s.first.shows(k, 1)) {
			delete(s.candidates, k) // half of a pair is of no use if the chart shows the other half
		}
	}
}

// earlierTexts returns the text of a place in the stored render, and in the cluster. Either may be empty.
func (s *solver) earlierTexts(p place) (stored, live string) {
	before := counterpart(p.object, s.rendered, s.Stored)
	if before != nil {
		stored = textAt(before.Object, p.path)
	}
	live = textAt(s.Live(p.object), p.path)
	if live == "" && before != nil && !sameName(before, p.object) {
		live = textAt(s.Live(before), p.path)
	}
	return stored, live
}

// decodeAll returns the objects of every template.
func (s *solver) decodeAll(output Output) (all []*object.Object) {
	for _, name := range slices.Sorted(maps.Keys(output.Texts)) {
		objects, _ := s.Decode(name, output.Texts[name]) // the caller reports what is not valid
		all = append(all, objects...)
	}
	return all
}

// propose matches a pattern with an earlier text, and makes what it finds in each slot a candidate for that slot's call.
func (s *solver) propose(at place, p pattern, earlier string, r rank) {
	if earlier == "" {
		return
	}
	var known func(slot) []string
	if r != rotated {
		known = s.storedValues
	}
	for i, value := range p.match(earlier, known) {
		slot, r := p.slots[i], r
		if r == livePart && p.isOneSlot() && slot.function != "b64enc" {
			r = liveWhole
		}
		if value == "" || !slot.traced() {
			continue
		}
		if decoded, err := base64.StdEncoding.DecodeString(value); slot.function == "b64enc" && err == nil {
			s.propose(at, s.first.argsOf(slot.key), string(decoded), r)
			continue
		}
		if !s.kept[slot.key] && (!s.KeepAll || r == liveField) {
			continue
		}
		if r == liveField && classes[slot.function] == certificate && slot.index == 0 && !madeByChart(parseCertificate(value)) {
			continue
		}
		s.setCandidate(at, slot, trimPEM(value), r)
	}
}

func (s *solver) setCandidate(at place, slot slot, value string, r rank) {
	earlier := s.candidates[slot.key]
	if earlier == nil {
		earlier = &candidate{values: make([]string, len(s.first.a.byKey[slot.key].values))}
		s.candidates[slot.key] = earlier
	}
	if classes[slot.function] == random && r >= livePart && strings.Contains(redact.SecretValues(at.object.Object)[at.path[1]], slot.text) {
		s.expected = append(s.expected, expectation{at, slot})
	}
	if classes[slot.function] == random && r >= livePart {
		s.sightings = append(s.sightings, sighting{at, slot.key, value})
	}
	if r <= earlier.ranks[slot.index] {
		return
	}
	// The key of another certificate is of no use.
	if slot.index == 0 && len(earlier.values) == 2 && value != earlier.values[0] && earlier.ranks[1] < r && earlier.values[0] != "" {
		earlier.values[1], earlier.ranks[1] = "", 0
	}
	earlier.values[slot.index], earlier.ranks[slot.index] = value, r
	// The stored call gives what the fields do not show: a CA's key, or the password behind a hash.
	i := slices.IndexFunc(s.Results, func(g object.Generated) bool {
		return classes[g.Function] == classes[slot.function] && slot.index < len(g.Values) && g.Values[slot.index] == value
	})
	if i < 0 {
		return
	}
	for j, stored := range s.Results[i].Values {
		if earlier.values[j] == "" {
			earlier.values[j] = stored
		}
	}
	if s.Results[i].Function == slot.function {
		earlier.args = s.Results[i].Args
	}
	s.propose(at, s.first.argsOf(slot.key), s.Results[i].Args, min(r, storedSecret))
}

// storedValues lists the stored results of the functions that could fill a slot.
func (s *solver) storedValues(slot slot) (values []string) {
	for _, g := range s.Results {
		sameKind := g.Function == slot.function || classes[slot.function] == random && (classes[g.Function] == random || g.Function == lookupFunction)
		if sameKind && slot.index < len(g.Values) && g.Values[slot.index] != "" {
			values = append(values, g.Values[slot.index])
		}
	}
	return values
}

// proposeByOrder is for the calls whose results show in no field. It never gives a call a result that another call has.
func (s *solver) proposeByOrder() {
	traced, used := s.first.callsInFields(), map[string]bool{}
	for _, earlier := range s.candidates {
		used[earlier.values[0]] = true
	}
	for _, c := range s.first.a.calls {
		if traced[c.key] || classes[c.function] == derived || !s.kept[c.key] && !s.KeepAll {
			continue
		}
		i := slices.IndexFunc(s.Results, func(g object.Generated) bool {
			return g.Function == c.function && !used[g.Values[0]] && (g.Args == c.args || classes[c.function] != random) && (g.Kept || s.KeepAll)
		})
		if i >= 0 {
			used[s.Results[i].Values[0]] = true
			s.candidates[c.key] = &candidate{values: s.Results[i].Values, args: s.Results[i].Args, ranks: [2]rank{byOrder, byOrder}, unverified: s.kept[key{}]}
		}
	}
}

// shareWithEqualCalls gives a hash's earlier result to each call that hashes the same generated value.
// The arguments must agree in both renders, since two values can be equal by chance in one.
func (s *solver) shareWithEqualCalls() {
	equalIn := func(t *callLog, a, b key) bool {
		return t.byKey[a] != nil && t.byKey[b] != nil && t.byKey[a].args == t.byKey[b].args
	}
	for _, c := range s.first.a.calls {
		for k, earlier := range s.candidates {
			if k.function == c.function && classes[c.function] == derived && equalIn(s.first.a, k, c.key) && equalIn(s.first.b, k, c.key) &&
				(s.candidates[c.key] == nil || s.candidates[c.key].ranks[0] < earlier.ranks[0]) {
				s.candidates[c.key] = earlier
			}
		}
	}
}

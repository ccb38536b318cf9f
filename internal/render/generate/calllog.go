package generate

import (
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// A key names a call within one render: the nth call of a function.
type key struct {
	function string
	n        int
}

// A call is one that a render has made.
type call struct {
	key
	// args has the text of each argument, joined by separator.
	args   string
	values []string
	// replayed is set if the result was an earlier one, and expired if an earlier certificate was too old to be used.
	replayed, expired bool
}

const separator = "\x00"

// A candidate is an earlier result that a call should return.
type candidate struct {
	values []string
	// ranks has the rank of the place that each value was found in.
	ranks [2]rank
	// args are those that gave the result, if that is known.
	args string
	// forced is set if the arguments are generated too, and their earlier values cannot be found.
	forced bool
	// unverified is set if it may be another call's result. The second render does not use it, so that its fields still show as generated.
	unverified bool
}

// longestRandom bounds the length of a random string.
const longestRandom = 1 << 20

// Draws remembers the new results of one release, so that rendering it again gives the same ones. The zero value works.
type Draws struct {
	// results has those of the true render, and those of the second render that it is compared with.
	results [2]map[drawKey][]reflect.Value
	// pairs holds the two results of each short draw. No two calls get the same pair, so that a pair identifies its call.
	pairs map[[2]string]bool
}

type drawKey struct {
	key
	args string
}

// draw returns a new result for a call. side is 0 for the true render, and 1 for the one that it is compared with.
func (d *Draws) draw(side int, k drawKey, original reflect.Value, args []reflect.Value) []reflect.Value {
	if d.pairs == nil {
		d.pairs, d.results = map[[2]string]bool{}, [2]map[drawKey][]reflect.Value{{}, {}}
	}
	if known := d.results[side][k]; known != nil {
		return known
	}
	if strings.HasPrefix(k.function, "rand") && k.function != "randInt" && args[0].Int() > longestRandom {
		panic(fmt.Errorf("it would make more than %d random characters", longestRandom)) // the template reports it as the call's error
	}
	results := original.Call(args)
	if k.function == "now" {
		// The second time differs in every field, and from that of every other call.
		shift := time.Duration(side) * (397*24*time.Hour + time.Duration(k.n+1)*(25*time.Hour+61*time.Second))
		results[0] = reflect.ValueOf(time.Now().Round(0).Add(shift))
	}
	if side == 1 && (k.function == "ago" || k.function == "durationRound") {
		results[0] = reflect.ValueOf(strconv.Itoa(k.n+1) + results[0].String()) // the clock has hardly moved since the first render
	} else if first := d.results[0][k]; side == 1 && first != nil && k.function != "now" {
		for range 100 { // a function such as randInt 0 1 has no other result
			pair := [2]string{textsOf(first[0])[0], textsOf(results[0])[0]}
			if pair[0] != pair[1] && !d.pairs[pair] {
				d.pairs[pair] = true
				break
			}
			results = original.Call(args)
		}
	}
	d.results[side][k] = results
	return results
}

// forgetSecondStrings makes the next second render draw other random strings and numbers.
func (d *Draws) forgetSecondStrings() {
	maps.DeleteFunc(d.results[1], func(k drawKey, _ []reflect.Value) bool {
		return strings.HasPrefix(k.function, "rand") || k.function == "uuidv4"
	})
}

// A callLog gives the calls of one render their results, and records them.
type callLog struct {
	draws      *Draws
	side       int
	candidates map[key]*candidate
	now        time.Time

	calls  []*call
	byKey  map[key]*call
	counts map[string]int
	// signsWithoutKey names a CA whose key was not found, and that had to sign a new certificate. The render is then of no use.
	signsWithoutKey *key
}

// call makes one call of a wrapped function.
func (t *callLog) call(function string, original reflect.Value, args []reflect.Value) (results []reflect.Value) {
	// Until something is generated, there is nothing to follow.
	if classes[function] == derived && len(t.calls) == 0 {
		return original.Call(args)
	}
	var texts []string
	for _, arg := range args {
		texts = append(texts, textsOf(arg)...)
	}
	c := &call{key: key{function, t.counts[function]}, args: strings.Join(texts, separator)}
	t.counts[function]++
	if earlier := t.candidates[c.key]; earlier != nil && t.accepts(c, earlier, texts) {
		values := withGivenKey(function, earlier.values, texts)
		if value, ok := valueOf(function, original.Type().Out(0), values); ok {
			c.replayed = true
			t.record(c, values)
			return withNoError(original, value)
		}
	}
	switch ca := t.keylessCA(c); {
	case classes[function] == derived:
		results = original.Call(args)
	case ca != nil:
		t.signsWithoutKey = ca
		results = withNoError(original, reflect.Zero(original.Type().Out(0)))
	default:
		results = t.draws.draw(t.side, drawKey{c.key, c.args}, original, args)
	}
	t.record(c, resultTexts(results[0]))
	return results
}

func (t *callLog) record(c *call, values []string) {
	c.values, t.calls, t.byKey[c.key] = values, append(t.calls, c), c
}

func withNoError(function reflect.Value, value reflect.Value) []reflect.Value {
	if function.Type().NumOut() == 1 {
		return []reflect.Value{value}
	}
	return []reflect.Value{value, reflect.Zero(function.Type().Out(1))}
}

// accepts reports whether an earlier result still suits a call.
func (t *callLog) accepts(c *call, earlier *candidate, args []string) bool {
	if earlier.unverified && t.side == 1 {
		return false
	}
	switch classes[c.function] {
	case random:
		return true
	case certificate:
		return t.acceptsCertificate(c, earlier, args)
	}
	return earlier.forced || earlier.args == c.args || verifies(c.function, args, earlier.values[0])
}

// keylessCA returns the call that made the CA which a call is to sign with, if only its certificate is known.
func (t *callLog) keylessCA(signing *call) *key {
	if !strings.HasPrefix(signing.function, "genSignedCert") {
		return nil
	}
	for _, c := range t.calls {
		if c.replayed && classes[c.function] == certificate && c.values[1] == "" && strings.Contains(signing.args, c.values[0]) {
			return &c.key
		}
	}
	return nil
}

package generate

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/object"
)

// Carry changes the objects of a release's stored revision, so that a rollback to it restores no generated
// or looked-up value that has changed since. What was derived from such a value is derived again.
// It returns the objects that it has changed. The chart is not stored, so this cannot render it.
//
// latest has the results of the release's newest revision. live is as in [Problem].
func Carry(release *object.Release, objects []*object.Object, latest []object.Generated, live func(*object.Object) map[string]any) []*object.Object {
	c := &carrier{newer: map[string]string{}}
	for _, g := range release.Generated {
		for i, value := range g.Values {
			if g.Kept && g.Function != "b64enc" && value != "" {
				c.known = append(c.known, trace{slot: slot{key{function: g.Function}, i, value}, other: value})
			}
		}
	}
	slices.SortStableFunc(c.known, func(x, y trace) int { return len(y.text) - len(x.text) })
	// A ConfigMap that the chart does not look up may have a looked-up value by chance, such as a version.
	mayCopy := func(o *object.Object) bool {
		return o.GetKind() != "ConfigMap" || slices.ContainsFunc(release.Lookups, func(l object.Lookup) bool {
			return l.Kind == "ConfigMap" && (l.Name == "" || l.Name == o.GetName())
		})
	}
	generated := slices.DeleteFunc(slices.Clone(c.known), func(t trace) bool { return t.function == lookupFunction })
	var fields []field
	for _, o := range objects {
		known := c.known
		if !mayCopy(o) {
			known = generated
		}
		for _, l := range leavesOf(o.Object) {
			if o.GetKind() != "CustomResourceDefinition" || l.path[len(l.path)-1] == "caBundle" {
				f := fieldOf(o, l)
				f.pattern = known.find(f.plain, f.isData())
				fields = append(fields, f)
			}
		}
	}
	for i, f := range fields {
		if !f.isData() && !strings.HasPrefix(f.plain, pemStart) {
			continue
		}
		text := textAt(live(f.object), f.path)
		now, mark := f.decode(text), outdated(f.object, f.path, text)
		switch {
		case now == "" || now == f.plain:
		case hasMark(latest, mark):
			release.Generated = append(release.Generated, mark)
		case len(f.slots) > 0:
			for j, value := range f.match(now, nil) {
				if old := f.slots[j].text; value != "" && value != old && (c.newer[old] == "" || f.isOneSlot()) {
					c.newer[old] = value
				}
			}
		case isResult(latest, now, mayCopy(f.object)) && !givenIn(release, f.plain), IsSecret(f.object) && mayBeGenerated(release, f.plain):
			fields[i].pattern, c.newer[f.plain] = pattern{[]string{"", ""}, []slot{{text: f.plain}}}, now
		}
	}
	c.restoreRenamedCertificates(release.Generated)
	c.deriveAgain(release.Generated)
	if len(c.newer) == 0 {
		return nil
	}
	c.update(release, latest)
	var changed []*object.Object
	for _, f := range fields {
		values := make([]string, len(f.slots))
		for i, s := range f.slots {
			values[i] = c.newer[s.text]
		}
		text := c.replace(f.plain)
		if len(f.slots) > 0 && text == f.plain {
			text = f.fill(values)
		}
		if text != f.plain {
			setText(f.object.Object, f.path, f.encode(text))
			changed = append(changed, f.object)
			if now := textAt(live(f.object), f.path); isSecretValue(f.object, f.path) && f.decode(now) == f.plain {
				release.Generated = append(release.Generated, outdated(f.object, f.path, now))
			}
		}
	}
	return slices.Compact(changed)
}

// A carrier replaces the values of a stored revision by those that the cluster has now.
type carrier struct {
	known traces
	// newer gives the present value for each stored one that has changed.
	newer map[string]string
}

// replace leaves short values alone, since they may occur by chance.
func (c *carrier) replace(text string) string {
	var pairs []string
	for _, old := range slices.SortedFunc(maps.Keys(c.newer), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
		if len(old) >= distinctive && strings.Contains(text, old) {
			pairs = append(pairs, old, c.newer[old])
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// restoreRenamedCertificates lets a rollback restore a certificate that the chart has since made again for other names,
// if it is still good and its CA has not changed. The present one would not serve the names that come back.
func (c *carrier) restoreRenamedCertificates(results []object.Generated) {
	for _, g := range results {
		if classes[g.Function] != certificate || strings.HasPrefix(g.Function, "genCA") || c.replace(g.Args) != g.Args {
			continue
		}
		old, now := parseCertificate(g.Values[0]), parseCertificate(c.newer[g.Values[0]])
		if old != nil && madeByChart(now) && !isDue(old, time.Now()) && !hasNames(now, g.Function, strings.Split(g.Args, separator)) {
			delete(c.newer, g.Values[0])
			delete(c.newer, g.Values[1])
		}
	}
}

// deriveAgain computes each hash and encoding whose argument has changed.
func (c *carrier) deriveAgain(results []object.Generated) {
	for _, g := range results {
		function, takesOneText := originals()[g.Function].(func(string) string)
		args := cmp.Or(c.newer[g.Args], c.replace(g.Args))
		if classes[g.Function] == derived && takesOneText && args != g.Args && c.newer[g.Values[0]] == "" {
			c.newer[g.Values[0]] = function(args)
		}
	}
}

// find splits a text at the known values in it. A short value counts only as a whole word, and only if that is allowed.
func (known traces) find(text string, short bool) pattern {
	p, start := pattern{}, 0
	present := slices.DeleteFunc(slices.Clone(known), func(t trace) bool { return !strings.Contains(text, t.text) })
	for i := 0; i < len(text) && len(present) > 0; i++ {
		for _, t := range present {
			end := i + len(t.text)
			if !strings.HasPrefix(text[i:], t.text) {
				continue
			}
			if len(t.text) >= distinctive || short && (i == 0 || !isWordByte(text[i-1])) && (end == len(text) || !isWordByte(text[end])) {
				p.fixed, p.slots = append(p.fixed, text[start:i]), append(p.slots, t.slot)
				start, i = end, end-1
				break
			}
		}
	}
	p.fixed = append(p.fixed, text[start:])
	return p
}

func isResult(results []object.Generated, text string, withLookups bool) bool {
	return slices.ContainsFunc(results, func(g object.Generated) bool {
		return g.Kept && g.Function != "b64enc" && (withLookups || g.Function != lookupFunction) && slices.Contains(g.Values, strings.TrimSuffix(text, "\n"))
	})
}

// givenIn reports whether a text is one of the user's values.
func givenIn(release *object.Release, text string) bool {
	return slices.ContainsFunc(leavesOf(release.Values), func(l leaf) bool {
		return l.text == text || len(l.text) >= 4 && strings.Contains(text, l.text) || l.text == base64.StdEncoding.EncodeToString([]byte(text))
	})
}

// mayBeGenerated guesses, for a revision with no stored results. It accepts a PEM block or a single word, unless the user gave it.
func mayBeGenerated(release *object.Release, text string) bool {
	return !release.Traced && !givenIn(release, text) && (strings.HasPrefix(text, pemStart) || len(text) >= 6 && !strings.ContainsAny(text, " \n"))
}

// update puts the present values into what is stored with the release, which is the second source of the next upgrade.
// Its Digest changes, so that the next upgrade renders it.
func (c *carrier) update(release *object.Release, latest []object.Generated) {
	for i, g := range release.Generated {
		release.Generated[i].Args = cmp.Or(c.newer[g.Args], c.replace(g.Args))
		for j, value := range g.Values {
			g.Values[j] = cmp.Or(c.newer[value], value)
		}
		// A certificate keeps the arguments that it was made from, so that the next upgrade sees if the chart asks for others.
		at := slices.IndexFunc(latest, func(now object.Generated) bool { return now.Function == g.Function && now.Values[0] == g.Values[0] })
		if at >= 0 && classes[g.Function] == certificate {
			release.Generated[i].Args = latest[at].Args
		}
	}
	for name, text := range release.Templates {
		release.Templates[name] = c.replace(text)
	}
	release.Notes, release.Digest = c.replace(release.Notes), release.Digest+"+"
}

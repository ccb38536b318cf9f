package generate

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	"kdag.dev/kdag/object"
)

// copyFunction is the Function of a stored value that was copied into its field.
const copyFunction = "copy"

// copyUnsolved returns the texts of a render, with the earlier value copied into each field that no call's result could give it.
func (s *solver) copyUnsolved(c *comparison) map[string]string {
	edited := map[string]bool{}
	for _, p := range c.places {
		stored, live := s.earlierTexts(p)
		if !p.isSecretValue() && !s.KeepAll {
			continue
		}
		text, copied := c.withEarlier(p.pattern, cmp.Or(live, stored))
		if text != p.text {
			setText(p.object.Object, p.path, text)
			edited[p.object.Source.File] = true
		}
		for _, value := range copied {
			s.copied = append(s.copied, object.Generated{Function: copyFunction, Values: []string{value}, Kept: p.isSecretValue()})
		}
	}
	texts := maps.Clone(c.output.Texts)
	for name, text := range texts {
		if len(edited) == 0 {
			break
		}
		if objects, _ := s.Decode(name, text); len(objects) > 0 && edited[objects[0].Source.File] {
			texts[name] = TextOf(slices.DeleteFunc(slices.Clone(c.objects), func(o *object.Object) bool { return o.Source.File != objects[0].Source.File }))
		}
	}
	return texts
}

// withEarlier returns the text of a pattern, with the earlier values in the slots that are random or untraced, and lists what those slots then hold.
// The other slots are new on purpose, as a renewed certificate is.
func (c *comparison) withEarlier(p pattern, earlier string) (text string, copied []string) {
	values := p.match(earlier, nil)
	for i, s := range p.slots {
		decoded, err := base64.StdEncoding.DecodeString(values[i])
		switch {
		case !s.traced(), classes[s.function] == random && values[i] != "":
			copied = append(copied, cmp.Or(values[i], s.text))
		case s.function == "b64enc" && err == nil:
			inner, more := c.withEarlier(c.argsOf(s.key), string(decoded))
			values[i], copied = base64.StdEncoding.EncodeToString([]byte(inner)), append(copied, more...)
		default:
			values[i] = ""
		}
	}
	return p.fill(values), copied
}

// TextOf writes objects as the text of a template. It uses JSON, in which every value is quoted.
func TextOf(objects []*object.Object) (text string) {
	for _, o := range objects {
		encoded, _ := json.Marshal(o.Object) // it came from YAML
		text += "\n---\n" + string(encoded) + "\n"
	}
	return text
}

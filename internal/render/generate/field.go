package generate

import (
	"bytes"
	"encoding/base64"

	"kdag.dev/kdag/object"
)

// A field is a leaf of a stored object, decoded if it is in base64.
type field struct {
	object *object.Object
	path   []string
	plain  string
	// layers is how many times it is encoded.
	layers int
	pattern
}

// fieldOf decodes a Secret's data and a caBundle, and then what is still the base64 of a longer text.
func fieldOf(o *object.Object, l leaf) field {
	f := field{object: o, path: l.path, plain: l.text}
	encoded := isSecretValue(o, l.path) && l.path[0] == "data" || l.path[len(l.path)-1] == "caBundle"
	for f.plain != "" {
		decoded, err := base64.StdEncoding.DecodeString(f.plain)
		isText := len(decoded) >= 2*distinctive && !bytes.ContainsFunc(decoded, func(c rune) bool { return c > '~' || c < ' ' && c != '\n' })
		if err != nil || !encoded && !isText || base64.StdEncoding.EncodeToString(decoded) != f.plain {
			break
		}
		f.plain, f.layers, encoded = string(decoded), f.layers+1, false
	}
	return f
}

// isData reports a value of a Secret or a ConfigMap.
func (f field) isData() bool {
	return isSecretValue(f.object, f.path) || f.object.GetKind() == "ConfigMap" && f.path[0] == "data"
}

func (f field) encode(text string) string {
	for range f.layers {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return text
}

// decode is the reverse of encode. It returns "" for a text that is not encoded so.
func (f field) decode(text string) string {
	for range f.layers {
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return ""
		}
		text = string(decoded)
	}
	return text
}

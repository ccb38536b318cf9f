package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"time"
	"unicode"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
)

// A document is something that is printed as JSON.
type document interface {
	planDocument | findingsDocument | eventLine | summaryLine | statusDocument | setsDocument | releasesDocument | []revisionEntry | rehearsalDocument
}

func writeDocument[D document](w io.Writer, d D) error { return writeJSON(w, d, "  ") }

func writeLine[D document](w io.Writer, d D) error { return writeJSON(w, d, "") }

func writeJSON[D document](w io.Writer, d D, indent string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(d); err != nil {
		return err
	}
	_, err := w.Write(escapeForTerminal(encoded.Bytes()))
	return err
}

// escapeForTerminal escapes the characters that JSON allows raw and a terminal
// acts on. They can only be within strings, so the value stays the same.
func escapeForTerminal(encoded []byte) []byte {
	acts := func(r rune) bool { return r >= unicode.MaxASCII && plain.Line(string(r)) != string(r) }
	if !bytes.ContainsFunc(encoded, acts) {
		return encoded
	}
	var safe bytes.Buffer
	for _, r := range string(encoded) {
		if acts(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.Bytes()
}

// optionalID is empty for the zero ID, which would otherwise read as a group.
func optionalID(id object.ID) string {
	if id == (object.ID{}) {
		return ""
	}
	return id.String()
}

func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}

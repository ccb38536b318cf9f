// Package document reads YAML and JSON streams with kubectl's meaning, within
// limits, and finds the line of a field. None of its errors quotes the input,
// which may be a Secret.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"weak"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// A Document is the text of one value in a stream.
type Document struct {
	Text []byte
	Line int // of the start of Text in its stream, from 1

	isJSON   bool
	overflow bool // it stands for a whole stream that has too many documents

	mu sync.Mutex
	// The items of a long List share one parse, yet the tree is never kept alive.
	tree weak.Pointer[yaml.Node]
}

// JSON gives the Document for one JSON value.
func JSON(text []byte) *Document { return &Document{Text: text, Line: 1, isJSON: true} }

// Text gives the UTF-8 form of a file, following its byte order mark.
func Text(raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	return text, err
}

// Split cuts a stream into documents without parsing them, so that they can be
// decoded in parallel and one broken document hides no other. Each starts at its
// first line of content; those with none are left out.
func Split(text []byte) []*Document {
	var documents []*Document
	start, startLine := -1, 0
	finish := func(end int) {
		if start >= 0 {
			documents = append(documents, splitJSON(text[start:end], startLine)...)
		}
		start = -1
	}
	offset, number := 0, 1
	for line := range bytes.Lines(text) {
		content := line
		if rest, ok := cutMarker(line); ok {
			finish(offset)
			content = rest
		}
		if start < 0 && !isBlank(content) && content[0] != '%' {
			start, startLine = offset+len(line)-len(content), number
		}
		offset += len(line)
		number++
		if len(documents) > MaxDocuments {
			break
		}
	}
	finish(offset)
	if len(documents) > MaxDocuments {
		return []*Document{{Line: 1, overflow: true}}
	}
	return documents
}

// Files joined with cat bring their byte order marks along.
var byteOrderMark = []byte("\uFEFF")

// cutMarker gives what follows a --- or ... that stands between documents.
func cutMarker(line []byte) (rest []byte, ok bool) {
	line = bytes.TrimPrefix(line, byteOrderMark)
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return nil, false
	}
	rest = line[3:]
	return rest, isBlank(rest) || rest[0] == ' '
}

func isBlank(line []byte) bool {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, byteOrderMark))
	// A lone carriage return ends a comment for the parser, so content may follow.
	return len(line) == 0 || line[0] == '#' && bytes.IndexByte(line, '\r') < 0
}

// splitJSON cuts a run of JSON objects apart. Anything else is one YAML document.
func splitJSON(text []byte, line int) []*Document {
	asYAML := []*Document{{Text: text, Line: line}}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return asYAML
	}
	var documents []*Document
	// A value that is too large is cut short, and then refused as one document.
	reader := &io.LimitedReader{R: bytes.NewReader(text)}
	decoder := json.NewDecoder(reader)
	for previous := 0; ; {
		reader.N = MaxDocumentBytes
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) && reader.N > 0 || len(documents) > MaxDocuments {
			return documents
		} else if err != nil {
			return asYAML
		}
		end := int(decoder.InputOffset())
		start := end - len(value)
		line += countLines(text[previous:start])
		documents = append(documents, &Document{Text: text[start:end], Line: line, isJSON: true})
		previous = start
	}
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// HasExtension tells whether a name ends as a manifest's does, in any letter case.
func HasExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// An Item is an element of a List, with the path to it in its Document.
type Item struct {
	*Document
	Path []string
}

// LineOf gives the line of a field of the item.
func (i Item) LineOf(path ...string) int { return i.Document.LineOf(slices.Concat(i.Path, path)...) }

// OnlyLineWith finds a word only in an item that is its whole document. Otherwise the word may be another item's.
func (i Item) OnlyLineWith(word string) (line int, ok bool) {
	if len(i.Path) > 0 {
		return 0, false
	}
	return i.Document.OnlyLineWith(word)
}

package reader

import (
	"bytes"
	"context"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/object"
)

// A Part is one document of a file.
type Part struct {
	Source   object.Source
	Document *document.Document
	// Template is the one that helm template's comment above it names.
	Template string
}

// Split cuts the content of one file into documents.
func (r *Report) Split(file object.Source, data []byte) []Part {
	data, err := document.Text(data)
	if err != nil {
		r.Refuse(file, err.Error())
		return nil
	}
	if before, _, found := bytes.Cut(data, []byte("\uFFFD")); found {
		file.Line = 1 + bytes.Count(before, []byte("\n"))
		r.Warn(file, "a character here is not UTF-8 and reads as U+FFFD; save the file as UTF-8")
	}
	var parts []Part
	for _, d := range document.Split(data) {
		file.Line = d.Line
		parts = append(parts, Part{Source: file, Document: d})
	}
	noteTemplates(data, parts)
	return parts
}

var sourceComment = regexp.MustCompile(`^# Source: (([^/\s]+)/(?:charts/\S+/)?(?:templates|crds)/\S+)`)

// noteTemplates gives each part the template that helm template's comment above it names.
func noteTemplates(text []byte, parts []Part) {
	if !bytes.Contains(text, []byte("# Source: ")) {
		return
	}
	next, number, template := 0, 0, ""
	for line := range bytes.Lines(text) {
		number++
		if next == len(parts) {
			return
		}
		if match := sourceComment.FindSubmatch(line); match != nil {
			template = string(match[1])
		}
		if number >= parts[next].Source.Line {
			parts[next].Template = template
			next++
			// Only a file of crds/ is printed whole, under one comment.
			if !strings.Contains(template, "/crds/") {
				template = ""
			}
		}
	}
}

// Decode gives the objects of some documents, in order. It decodes them in parallel.
func (r *Report) Decode(ctx context.Context, budget *document.Budget, parts []Part) []*object.Object {
	objects := make([][]*object.Object, len(parts))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			decoder := document.NewDecoder(budget) // it is costly to make, and not safe to share
			for i := next.Add(1) - 1; i < int64(len(parts)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				objects[i] = r.decode(decoder, parts[i])
			}
		})
	}
	workers.Wait()
	for i, p := range parts {
		if len(objects[i]) > 0 && hasTwoKinds(p.Document) {
			r.Warn(objects[i][0].SourceOf("kind"), "kind is given twice and the last one counts; is a --- missing above?")
		}
	}
	return slices.Concat(objects...)
}

func (r *Report) decode(decoder *document.Decoder, p Part) []*object.Object {
	value, err := decoder.Decode(p.Document)
	if err != nil {
		p.Source.Line = err.Line
		r.Refuse(p.Source, err.Message)
		return nil
	}
	return r.objectsIn(value, p, nil)
}

// objectsIn returns the value at a path of a document as an object, or if it is a List, its items.
func (r *Report) objectsIn(value any, p Part, path []string) (objects []*object.Object) {
	if value == nil {
		return nil
	}
	if path != nil {
		p.Source.Line = p.Document.LineOf(path...)
	}
	fields, isMap := value.(map[string]any)
	if !isMap {
		r.Refuse(p.Source, "not a manifest: expected a map with apiVersion, kind and metadata")
		return nil
	}
	o := &object.Object{Source: p.Source, Lines: document.Item{Document: p.Document, Path: path}, Template: p.Template}
	o.Object = fields
	itemKind, namedList := strings.CutSuffix(o.GetKind(), "List")
	content, hasItems := fields["items"]
	items, isList := content.([]any)
	// A custom kind may end in List too, but then it has a name and no items.
	if empty := content == nil && (hasItems || o.GetKind() == "List"); !namedList || !isList && !empty {
		return []*object.Object{o}
	}
	for i, item := range items {
		// The API server leaves the type out of the items of a typed list.
		if fields, ok := item.(map[string]any); ok && itemKind != "" && fields["kind"] == nil && fields["apiVersion"] == nil {
			fields["kind"], fields["apiVersion"] = itemKind, o.GetAPIVersion()
		}
		objects = append(objects, r.objectsIn(item, p, append(slices.Clip(path), "items", strconv.Itoa(i)))...)
	}
	return objects
}

// hasTwoKinds spots two objects run together, of which YAML keeps only the last.
func hasTwoKinds(d *document.Document) bool {
	count := bytes.Count(d.Text, []byte("\nkind:"))
	return count > 1 || count == 1 && bytes.HasPrefix(d.Text, []byte("kind:"))
}

package document

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// The limits on input, each far above real use. docs/input.md states them.
const (
	MaxDocumentBytes = 32 << 20
	MaxDocuments     = 500_000   // in one file
	MaxEntries       = 2_000_000 // lines, commas and opening brackets in one document
	MaxAliasBytes    = 16 << 20  // that all aliases together may add
	MaxDepth         = 200

	// bytesPerValue is what a value counts for beyond its text, so that aliases
	// of empty lists are not free.
	bytesPerValue = 16
)

// A Budget counts what one load has used of the limits that span files. Its
// zero value is unused, and it is safe for concurrent use.
type Budget struct {
	aliased atomic.Int64
}

// Admit refuses a document that would cost too much to decode.
func (b *Budget) Admit(d *Document) *Error {
	if d.overflow {
		return d.overLimit(fmt.Sprintf("the file has more than %d documents", MaxDocuments))
	}
	if len(d.Text) > MaxDocumentBytes {
		return d.overLimit(fmt.Sprintf("the document is larger than %d MiB", MaxDocumentBytes>>20))
	}
	if len(d.Text) > MaxEntries && countEntries(d.Text) > MaxEntries {
		return d.overLimit(fmt.Sprintf("the document has more than %d lines, commas and brackets", MaxEntries))
	}
	if d.isJSON || !mayHaveAlias(d.Text) {
		return nil
	}
	root, err := d.Root()
	if err != nil {
		return err
	}
	added := aliasCost(root, map[*yaml.Node]int64{})
	if added > MaxAliasBytes || b.aliased.Add(added) > MaxAliasBytes {
		return d.overLimit(fmt.Sprintf("aliases expand to more than %d MiB", MaxAliasBytes>>20))
	}
	return nil
}

// countEntries estimates the number of values, which memory follows more closely than size.
func countEntries(text []byte) (count int) {
	for _, mark := range []byte("\n,[{") {
		count += bytes.Count(text, []byte{mark})
	}
	return count
}

var (
	anchorPattern = regexp.MustCompile(`&[\w-]+`)
	aliasPattern  = regexp.MustCompile(`\*[\w-]+`)
)

// mayHaveAlias spares nearly every document a second parse.
func mayHaveAlias(text []byte) bool {
	if bytes.IndexByte(text, '&') < 0 {
		return false
	}
	anchors := map[string]bool{}
	for _, anchor := range anchorPattern.FindAll(text, -1) {
		anchors[string(anchor[1:])] = true
	}
	return slices.ContainsFunc(aliasPattern.FindAll(text, -1), func(alias []byte) bool { return anchors[string(alias[1:])] })
}

// aliasCost gives the size that aliases add under node, without expanding them.
func aliasCost(node *yaml.Node, sizes map[*yaml.Node]int64) (cost int64) {
	if node.Kind == yaml.AliasNode {
		return expandedSize(node.Alias, sizes)
	}
	for _, child := range node.Content {
		cost += aliasCost(child, sizes)
	}
	return cost
}

func expandedSize(node *yaml.Node, sizes map[*yaml.Node]int64) int64 {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if size, ok := sizes[node]; ok {
		return size
	}
	const endless = MaxAliasBytes + 1
	sizes[node] = endless // met again only if the anchor holds itself
	size := int64(bytesPerValue + len(node.Value))
	for _, child := range node.Content {
		size += expandedSize(child, sizes)
	}
	sizes[node] = min(size, endless)
	return sizes[node]
}

func tooDeep(node *yaml.Node, depth int) bool {
	return slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return depth >= MaxDepth || tooDeep(child, depth+1) })
}

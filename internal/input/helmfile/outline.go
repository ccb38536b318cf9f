package helmfile

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	syntax "text/template/parse"

	yaml "go.yaml.in/yaml/v3"
)

// What an outline has in place of a value that kdag cannot know, and of one that comes from a secret store. unknown is also a wildcard in a file name.
const (
	unknown = "*"
	secret  = "ref+kdag://"
)

const (
	// outlineLimit is the most bytes that the outlines of a template may take. Past it, all that the template gives counts as secret.
	outlineLimit = 200 << 20
	// nodeCost is the bytes that each action or text counts for, and depthLimit is how far includes are followed.
	nodeCost, depthLimit = 200, 100
)

// An outliner follows secrets through a template of values, and through the templates and files that it includes.
// helmfile replaces each ref+ value before it hands the values over, and does not say where they were.
// The outline is the template's output with both sides of each condition and one pass of each loop. It runs no program and reads no secret store.
type outliner struct {
	// read gives the content of the files that match a pattern, as seen from the template's folder.
	read    func(pattern string) []string
	defined map[string]*syntax.Tree
	// active has the templates that are being outlined, so that a recursive one ends.
	active    map[string]bool
	elseFirst bool
	spent     int
}

// A scope has the value of the dot and of each variable. Values are unstructured, as in YAML.
type scope struct {
	dot       any
	variables map[string]any
}

// outlines gives two outlines of a template, which differ in the order of the sides of each condition. A key may depend on a condition.
func outlines(text string, environment map[string]any, read func(pattern string) []string) []string {
	o := &outliner{read: read, defined: map[string]*syntax.Tree{}, active: map[string]bool{}}
	root := map[string]any{"Values": environment, "StateValues": environment, "Environment": map[string]any{"Values": environment}}
	for _, helper := range read("_*.tpl") {
		o.parse(helper)
	}
	first := o.render(text, root)
	if !secretRef.MatchString(first) && o.spent <= outlineLimit {
		return nil
	}
	o.elseFirst = true
	second := o.render(text, root)
	if o.spent > outlineLimit {
		return []string{secret}
	}
	return []string{first, second}
}

// parse notes the templates that a text defines. It returns nil if the text is no template.
func (o *outliner) parse(text string) *syntax.Tree {
	tree, trees := syntax.New(""), map[string]*syntax.Tree{}
	tree.Mode = syntax.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		return nil
	}
	delete(trees, "")
	maps.Copy(o.defined, trees)
	return tree
}

func (o *outliner) render(text string, dot any) string { return o.run(text, o.parse(text), dot) }

func (o *outliner) run(name string, tree *syntax.Tree, dot any) string {
	if tree == nil || name == unknown || o.active[name] || len(o.active) > depthLimit {
		return derivedFrom(name, dot)
	}
	o.active[name] = true
	defer delete(o.active, name)
	return o.list(tree.Root, scope{dot, map[string]any{"$": dot}})
}

// include outlines a named template, or all of them if the name is computed.
func (o *outliner) include(name string, dot any) string {
	if tree := o.defined[name]; tree != nil {
		return o.run(name, tree, dot)
	}
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(o.defined)) {
		texts = append(texts, o.run(name, o.defined[name], dot))
	}
	return strings.Join(texts, "\n")
}

func (o *outliner) list(list *syntax.ListNode, s scope) string {
	if list == nil || o.spent > outlineLimit {
		return ""
	}
	var out strings.Builder
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *syntax.TextNode:
			out.Write(node.Text)
		case *syntax.ActionNode:
			if value := o.value(node.Pipe, s); len(node.Pipe.Decl) == 0 {
				out.WriteString(printed(value))
			}
		case *syntax.TemplateNode:
			out.WriteString(o.include(node.Name, o.value(node.Pipe, s)))
		case *syntax.IfNode:
			o.value(node.Pipe, s)
			out.WriteString(o.branches(node.BranchNode, s.dot, s))
		case *syntax.WithNode:
			out.WriteString(o.branches(node.BranchNode, o.value(node.Pipe, s), s))
		case *syntax.RangeNode:
			item := derivedFrom(o.value(node.Pipe, s))
			for _, variable := range node.Pipe.Decl {
				s.variables[variable.Ident[0]] = item
			}
			if len(node.Pipe.Decl) == 2 {
				s.variables[node.Pipe.Decl[0].Ident[0]] = unknown
			}
			out.WriteString(o.branches(node.BranchNode, item, s))
		}
	}
	o.spent += len(list.Nodes)*nodeCost + out.Len()
	return out.String()
}

func (o *outliner) branches(node syntax.BranchNode, dot any, s scope) string {
	first, second := o.list(node.List, scope{dot, s.variables}), o.list(node.ElseList, s)
	if o.elseFirst {
		first, second = second, first
	}
	if first == "" || second == "" {
		return first + second
	}
	return first + unknown + second
}

func (o *outliner) value(node syntax.Node, s scope) any {
	switch node := node.(type) {
	case *syntax.StringNode:
		return node.Text
	case *syntax.NumberNode:
		return node.Text
	case *syntax.DotNode:
		return s.dot
	case *syntax.FieldNode:
		return fieldOf(s.dot, node.Ident)
	case *syntax.VariableNode:
		return fieldOf(s.variables[node.Ident[0]], node.Ident[1:])
	case *syntax.ChainNode:
		return fieldOf(o.value(node.Node, s), node.Field)
	case *syntax.PipeNode:
		if node != nil {
			return o.pipeline(node, s)
		}
	}
	return unknown
}

func (o *outliner) pipeline(pipe *syntax.PipeNode, s scope) any {
	var piped []any
	for _, command := range pipe.Cmds {
		function, isCall := command.Args[0].(*syntax.IdentifierNode)
		if !isCall {
			piped = []any{o.value(command.Args[0], s)}
			continue
		}
		var args []any
		for _, arg := range command.Args[1:] {
			args = append(args, o.value(arg, s))
		}
		piped = []any{o.call(function.Ident, append(args, piped...))}
		// These functions also change their first argument.
		if changes := function.Ident == "set" || strings.Contains(strings.ToLower(function.Ident), "merge"); changes && len(command.Args) > 1 {
			if target, ok := command.Args[1].(*syntax.VariableNode); ok && hasRef(piped) {
				s.variables[target.Ident[0]] = secret
			}
		}
	}
	for _, variable := range pipe.Decl {
		// An assignment may be on the side of a condition that is not taken.
		if name := variable.Ident[0]; !pipe.IsAssign || !hasRef(s.variables[name]) {
			s.variables[name] = piped[0]
		} else {
			s.variables[name] = secret
		}
	}
	return piped[0]
}

var formatVerb = regexp.MustCompile(`%\w`)

// call gives the result of one of helmfile's template functions, as far as it matters for the place of a secret.
func (o *outliner) call(function string, args []any) any {
	if len(args) == 0 {
		return unknown
	}
	first, last := func() string { return printed(args[0]) }, args[len(args)-1]
	switch function {
	case "fetchSecretValue", "expandSecretRefs":
		return secret
	case "env", "requiredEnv":
		return derivedFrom(os.Getenv(first()))
	case "include":
		return o.include(first(), last)
	case "tpl":
		return o.render(first(), last)
	case "readFile":
		return cmp.Or(strings.Join(o.read(first()), "\n"), unknown)
	case "toYaml", "trim":
		return strings.TrimSpace(printed(last))
	case "indent", "nindent":
		width, _ := strconv.Atoi(first()) // a computed width counts as 0, which hides more
		margin := strings.Repeat(" ", min(max(width, 0), 200))
		text := margin + strings.ReplaceAll(printed(last), "\n", "\n"+margin)
		if function == "nindent" {
			return "\n" + text
		}
		return text
	case "printf":
		if rest := args[1:]; !hasRef(args) {
			return formatVerb.ReplaceAllStringFunc(first(), func(string) (text string) {
				if len(rest) > 0 {
					text, rest = printed(rest[0]), rest[1:]
				}
				return text
			})
		}
	case "get", "getOrNil":
		if !hasRef(args[:len(args)-1]) {
			return fieldOf(last, strings.Split(first(), "."))
		}
	case "index":
		value := args[0]
		for _, key := range args[1:] {
			value = fieldOf(value, []string{printed(key)})
		}
		return value
	}
	return derivedFrom(args...)
}

// derivedFrom gives the result of a computation that the outline does not follow.
func derivedFrom(inputs ...any) string {
	if hasRef(inputs) {
		return secret
	}
	return unknown
}

func fieldOf(value any, path []string) any {
	for _, key := range path {
		fields, isMap := value.(map[string]any)
		if !isMap || strings.Contains(key, unknown) {
			return derivedFrom(value)
		}
		value = fields[key]
	}
	return value
}

// printed gives a value as it stands in an outline.
func printed(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	if !hasRef(value) {
		return unknown
	}
	text, _ := yaml.Marshal(value) // it was read from YAML
	return string(text)
}

package helmfile

import (
	"maps"
	"slices"
	"strings"
	syntax "text/template/parse"
)

const (
	// unknown stands in an outline for a value that kdag cannot know. It is also a wildcard in a file name.
	unknown = "*"
	// unknownName stands for an unknown text that has no slash, such as a release's name.
	unknownName = unknown + "?"
	// secretMarker stands for a secret.
	secretMarker = "ref+kdag://"
)

const (
	// outlineLimit is the most bytes that the outlines of a template may take. Past it, all that the template gives counts as secret.
	outlineLimit = 200 << 20
	// nodeCost is the bytes that each action or text counts for.
	nodeCost = 200
	// depthLimit is how deep includes are followed.
	depthLimit = 100
)

// An outliner follows secrets through a template, and through the templates and files that it includes.
// helmfile replaces each ref+ value before it hands the values over, and does not say where they were.
// The outline is the template's output with every branch of each condition, and the passes of each loop that passesOver gives.
// It runs no program and reads no secret store.
type outliner struct {
	files templateFiles
	// isWide is set for the wide outlines, which a template gets only if hasReadFile. See outline_files.go.
	isWide, hasReadFile bool
	// hasUnreadFile is set if the template may read a file that kdag has not read. All that the template gives then counts as secret.
	hasUnreadFile bool
	lost          lostPaths
	defined       map[string]*syntax.Tree
	// active has the templates that are being outlined, so that a recursive one ends.
	active map[string]bool
	// lastBranch is the number of the branch that this outline puts after a condition's other branches: 0 for the if, 1 for the first else, and so on.
	lastBranch int
	// mostBranches is the largest number of branches that a condition has had so far. The template gets that many outlines.
	mostBranches int
	// controlCount counts each if, with and range that has been outlined.
	controlCount int
	// spent counts towards outlineLimit.
	spent int
}

// A scope has the value of the dot and of each variable. Values are unstructured, as in YAML.
type scope struct {
	dot       any
	variables map[string]any
	// branch counts the else branches that have led here.
	branch int
}

// environmentData is what a template sees of its helmfile's environment. The values are unstructured.
type environmentData struct {
	name   string
	values any
}

// outlines gives the outlines of a template.
func outlines(text string, environment environmentData, files templateFiles) []string {
	o := &outliner{files: files, defined: map[string]*syntax.Tree{}, active: map[string]bool{}, mostBranches: 1}
	for _, helper := range files.read("_*.tpl") {
		o.parse(helper)
	}
	all := o.forEachBranch(text, environment)
	if o.hasReadFile {
		o.isWide, o.spent = true, 0
		all = append(all, o.forEachBranch(text, environment)...)
	}
	if o.hasUnreadFile || o.lost.mayNameFile() {
		all = append(all, secretMarker)
	}
	return slices.Compact(all)
}

// forEachBranch gives one outline for each branch of the longest condition, or only the first if that has no secret.
// Lines after a condition belong to the key of whichever branch was taken, so each branch comes last in one outline.
func (o *outliner) forEachBranch(text string, environment environmentData) (all []string) {
	for o.lastBranch = 0; o.lastBranch < o.mostBranches; o.lastBranch++ {
		values := copyValue(environment.values, unchanged)
		outline := o.render(text, map[string]any{"Values": values, "StateValues": values,
			"Release":     map[string]any{"Name": unknownName, "Namespace": unknownName},
			"Environment": map[string]any{"Name": environment.name, "Values": values}})
		if o.spent > outlineLimit {
			return []string{secretMarker}
		}
		all = append(all, outline)
		if !secretRef.MatchString(outline) {
			break
		}
	}
	return all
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

// run outlines one template. Its id is its name, or its text if it has no name.
func (o *outliner) run(id string, tree *syntax.Tree, dot any) string {
	if tree == nil || id == unknown || o.active[id] || len(o.active) > depthLimit {
		return derivedFrom(id, dot)
	}
	o.active[id] = true
	defer delete(o.active, id)
	return o.list(tree.Root, scope{dot: dot, variables: map[string]any{"$": dot}})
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
			defer maps.Copy(s.variables, s.shadowedBy(node.Pipe))
			if value := o.value(node.Pipe, s); len(node.Pipe.Decl) == 0 {
				out.WriteString(printed(value))
			}
		case *syntax.TemplateNode:
			out.WriteString(o.include(node.Name, o.value(node.Pipe, s)))
		case *syntax.IfNode:
			out.WriteString(o.control(node.BranchNode, s))
		case *syntax.WithNode:
			out.WriteString(o.control(node.BranchNode, s))
		case *syntax.RangeNode:
			out.WriteString(o.control(node.BranchNode, s))
		}
	}
	o.spent += len(list.Nodes)*nodeCost + out.Len()
	return out.String()
}

// shadowedBy gives the variables that a pipeline declares again. They get these values back where its scope ends.
func (s scope) shadowedBy(pipe *syntax.PipeNode) map[string]any {
	outer := map[string]any{}
	for _, variable := range pipe.Decl {
		if value, exists := s.variables[variable.Ident[0]]; exists && !pipe.IsAssign {
			outer[variable.Ident[0]] = value
		}
	}
	return outer
}

// control outlines an if, a with or a range.
func (o *outliner) control(node syntax.BranchNode, s scope) string {
	defer maps.Copy(s.variables, s.shadowedBy(node.Pipe))
	o.controlCount++
	dot := o.value(node.Pipe, s)
	if node.NodeType == syntax.NodeIf {
		dot = s.dot
	}
	if node.NodeType != syntax.NodeRange {
		return o.branches(node, dot, s)
	}
	var passes []string
	keys, items := passesOver(dot, o.isWide && strings.Contains(node.List.String(), "readFile"))
	if o.isWide && len(items) == 1 && items[0] == unknown {
		o.lost.addValues(dot)
	}
	for i, item := range items {
		for _, variable := range node.Pipe.Decl {
			s.variables[variable.Ident[0]] = item
		}
		if len(node.Pipe.Decl) == 2 {
			s.variables[node.Pipe.Decl[0].Ident[0]] = keys[i]
		}
		passes = append(passes, o.branches(node, item, s))
	}
	return strings.Join(passes, "")
}

// passesOver gives the key and the item of each pass of a loop.
// If the items have a secret or may name files, there is one pass for each, and so none for an empty list. Otherwise one pass stands for all.
func passesOver(value any, mayNameFiles bool) (keys []string, items []any) {
	switch value := value.(type) {
	case string: // a pattern from readDir, or a value that is not known
		return []string{unknown}, []any{value}
	case []any:
		keys, items = slices.Repeat([]string{unknown}, len(value)), value
	case map[string]any:
		keys = slices.Sorted(maps.Keys(value))
		for _, key := range keys {
			items = append(items, value[key])
		}
	}
	if !hasRef(items) && (!mayNameFiles || value == nil) {
		return []string{unknown}, []any{derivedFrom(value)}
	}
	return keys, items
}

func (o *outliner) branches(node syntax.BranchNode, dot any, s scope) string {
	first, second := o.list(node.List, scope{dot, s.variables, 0}), o.list(node.ElseList, scope{s.dot, s.variables, s.branch + 1})
	if node.ElseList != nil {
		o.mostBranches = max(o.mostBranches, s.branch+2)
	}
	if s.branch == o.lastBranch {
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
		o.lost.addField(node.Ident)
		return fieldOf(s.dot, node.Ident)
	case *syntax.VariableNode:
		o.lost.addField(node.Ident)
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
		if args = append(args, piped...); o.isWide {
			o.forgetChangedKeys(function.Ident, args)
		}
		piped = []any{o.call(function.Ident, args)}
		// A variable whose map is not known cannot be changed in place.
		if _, isKnown := piped[0].(map[string]any); changesFirst(function.Ident) && !isKnown && len(command.Args) > 1 {
			if target, ok := command.Args[1].(*syntax.VariableNode); ok && hasRef(piped) {
				s.variables[target.Ident[0]] = secretMarker
			}
		}
	}
	for _, variable := range pipe.Decl {
		// An assignment may be in a branch that is not taken.
		switch name := variable.Ident[0]; {
		case pipe.IsAssign && hasRef(s.variables[name]):
			s.variables[name] = secretMarker
		case pipe.IsAssign && o.isWide && !hasSecret(piped[0]):
			o.lost.addValues(s.variables[name], piped[0])
			s.variables[name] = derivedFrom(s.variables[name])
		default:
			s.variables[name] = piped[0]
		}
	}
	return piped[0]
}

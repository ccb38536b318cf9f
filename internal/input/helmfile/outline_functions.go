package helmfile

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
)

// call gives the result of one of helmfile's template functions, as far as it matters for the place of a secret.
func (o *outliner) call(function string, args []any) any {
	if function == "dict" {
		fields := map[string]any{}
		for i := 0; i+1 < len(args); i += 2 {
			fields[keyOf(args[i])] = args[i+1]
		}
		return fields
	}
	if len(args) == 0 {
		return unknown
	}
	switch function {
	case "fetchSecretValue", "expandSecretRefs":
		return secretMarker
	case "exec":
		return o.outputOf(args)
	case "envExec":
		return o.outputOf(args[1:])
	case "list":
		return args
	case "env", "requiredEnv":
		return cmp.Or(os.Getenv(printed(args[0])), unknown)
	case "expandenv":
		return os.Expand(printed(args[0]), func(name string) string { return cmp.Or(os.Getenv(name), unknown) })
	case "include":
		return o.unlessBranched(func() string { return o.include(printed(args[0]), args[len(args)-1]) })
	case "tpl":
		return o.unlessBranched(func() string { return o.render(printed(args[0]), args[len(args)-1]) })
	case "readFile":
		return o.contentOf(printed(args[0]))
	case "readDir":
		return printed(args[0]) + "/" + unknown
	}
	if result := callOnMap(function, args); result != nil {
		if o.isWide && result == unknown {
			o.lost.addLookup(args)
		}
		return result
	}
	result := callOnText(function, args)
	if o.isWide && result == unknown {
		return o.afterEdit(function, args)
	}
	return result
}

// These programs, and these commands of git, print names, times and versions, which people want to see in a diff.
var (
	publicPrograms    = strings.Fields("basename date dirname hostname pwd realpath uname whoami")
	publicGitCommands = strings.Fields("branch describe log rev-list rev-parse symbolic-ref tag")
)

// outputOf gives what a program prints, given its name and the list of its arguments.
// Templates run programs such as pass, vault and aws to fetch secrets, so the output counts as one unless it is known not to be.
func (o *outliner) outputOf(args []any) string {
	if len(args) < 2 {
		return secretMarker
	}
	program := filepath.Base(printed(args[0]))
	words, _ := args[1].([]any)
	if len(words) > 2 && printed(words[0]) == "-C" { // git's folder
		o.lost.addValues(words[1])
		words = words[2:]
	}
	if slices.Contains(publicPrograms, program) || program == "git" && len(words) > 0 && slices.Contains(publicGitCommands, printed(words[0])) {
		if o.isWide && len(words) > 0 && !hasSecret(args) { // dirname and realpath edit a path
			return o.afterEdit(program, words)
		}
		return derivedFrom(args...)
	}
	return secretMarker
}

// callOnMap gives the result of a function that reads or changes a map. It gives nil for any other function, and if it cannot work out the result.
func callOnMap(function string, args []any) any {
	others, last := args[:len(args)-1], args[len(args)-1]
	switch {
	case changesFirst(function):
		return markChanged(function, args)
	case function == "setValueAtPath" && len(args) == 3:
		key, _, _ := strings.Cut(printed(args[0]), ".")
		return markChanged("set", []any{last, key, args[1]})
	case function == "index":
		return orUnknown(fieldOf(args[0], printedAll(args[1:])))
	case function == "fromYaml":
		var fields map[string]any
		if yaml.Unmarshal([]byte(printed(last)), &fields) == nil && fields != nil {
			return fields
		}
	case hasRef(others):
	case function == "get", function == "getOrNil":
		return orUnknown(fieldOf(last, strings.Split(printed(args[0]), ".")))
	case function == "dig" && len(args) > 2:
		return orUnknown(fieldOf(last, printedAll(args[:len(args)-2])))
	case function == "default", function == "required":
		if items, isList := last.([]any); last == "" || isList && len(items) == 0 {
			return unknown
		}
		return last
	case function == "deepCopy":
		return copyValue(last, unchanged)
	}
	return nil
}

func changesFirst(function string) bool {
	return function == "set" || strings.Contains(strings.ToLower(function), "merge")
}

// markChanged marks the keys of its first argument that set or merge gives a secret, and returns that map.
// It stores only text, so that no map comes to contain itself.
func markChanged(function string, args []any) any {
	target, isKnown := args[0].(map[string]any)
	if !isKnown {
		return nil
	}
	sources := args[1:]
	if function == "set" && len(args) == 3 {
		sources = []any{map[string]any{keyOf(args[1]): args[2]}}
	}
	for _, source := range sources {
		for _, path := range refsIn(source, nil) {
			target[append(path, unknown)[0]] = secretMarker
		}
	}
	return target
}

var formatVerb = regexp.MustCompile(`%\w`)

// callOnText gives the result of a function that makes a text, or of one that the outline does not follow.
func callOnText(function string, args []any) string {
	last := args[len(args)-1]
	switch function {
	case "toYaml":
		if _, isText := last.(string); !isText && last != nil {
			return strings.TrimSpace(asYAML(last))
		}
		return printed(last)
	case "trim":
		return strings.TrimSpace(printed(last))
	case "indent", "nindent":
		width, err := strconv.Atoi(printed(args[0]))
		if err != nil { // the lines may belong to any key
			return "\n" + derivedFrom(last)
		}
		margin := strings.Repeat(" ", min(max(width, 0), 200))
		text := margin + strings.ReplaceAll(printed(last), "\n", "\n"+margin)
		if function == "nindent" {
			return "\n" + text
		}
		return text
	case "dir", "osDir":
		if text := printed(last); !strings.Contains(text, unknown) && !hasSecret(text) {
			return filepath.Dir(text)
		}
	case "print":
		return strings.Join(printedAll(args), "")
	case "printf":
		if rest := printedAll(args[1:]); !hasRef(args) {
			return formatVerb.ReplaceAllStringFunc(printed(args[0]), func(string) (text string) {
				if len(rest) > 0 {
					text, rest = rest[0], rest[1:]
				}
				return text
			})
		}
	}
	return derivedFrom(args...)
}

// derivedFrom gives the result of a computation that the outline does not follow.
func derivedFrom(inputs ...any) string {
	if hasSecret(inputs) {
		return secretMarker
	}
	return unknown
}

func fieldOf(value any, path []string) any {
	for _, key := range path {
		fields, isMap := value.(map[string]any)
		if !isMap || strings.Contains(key, unknown) || hasRef(fields[unknown]) {
			return derivedFrom(value)
		}
		value = fields[key]
	}
	return value
}

// keyOf gives unknown for a key of which only a part is known.
func keyOf(value any) string {
	if key := printed(value); !strings.Contains(key, unknown) {
		return key
	}
	return unknown
}

func orUnknown(value any) any {
	if value == nil {
		return unknown
	}
	return value
}

// copyValue copies an unstructured value, and passes each text in it through a function.
func copyValue(value any, change func(string) string) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, item := range value {
			copied[key] = copyValue(item, change)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = copyValue(item, change)
		}
		return copied
	case string:
		return change(value)
	}
	return value
}

func unchanged(text string) string { return text }

// printed gives a value as it stands in an outline.
func printed(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return derivedFrom(value)
}

func printedAll(values []any) (texts []string) {
	for _, value := range values {
		texts = append(texts, printed(value))
	}
	return texts
}

func asYAML(value any) string {
	text, _ := yaml.Marshal(value) // it has only maps, lists and scalars
	return string(text)
}

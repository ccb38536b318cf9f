package helmfile

import (
	"regexp"
	"slices"
	"strings"
)

var (
	absolutePath = regexp.MustCompile(`(^|[\s,;="'])/[\w.]`)
	parentPath   = regexp.MustCompile(`(^|[\s,;="'/])\.\.($|[\s,;"'/])`)
	// pathKeepingFunctions cannot make an absolute path or a ".." from arguments that have none.
	pathKeepingFunctions = strings.Fields("and b64enc base basename coalesce first keys last lower or quote realpath sha256sum squote ternary toString upper")
)

// lostPaths says whether a template may read a file outside the searched folders.
// An outline replaces some values with unknown. If such a value had a path, then any unknown part of a file name may be that path.
// It does not matter whether the value or the name comes first, because an outline has only one pass of most loops.
type lostPaths struct {
	// hasAbsolute and hasParent are set if a replaced value had an absolute path, or a path with "..".
	hasAbsolute, hasParent bool
	// hasUnknownStart and hasUnknownPart are set if a name for readFile starts with an unknown part, or has one anywhere.
	hasUnknownStart, hasUnknownPart bool
}

// addValues notes unstructured values that the outline replaces with unknown. The keys of a map count too.
func (l *lostPaths) addValues(values ...any) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			l.hasAbsolute = l.hasAbsolute || strings.Contains(value, "/") && absolutePath.MatchString(value)
			l.hasParent = l.hasParent || strings.Contains(value, "..") && parentPath.MatchString(value)
		case []any:
			l.addValues(value...)
		case map[string]any:
			for key, item := range value {
				l.addValues(key, item)
			}
		}
	}
}

// addLookup notes the arguments of a function such as get or default, whose result is unknown.
// If the keys are known, the map does not have them, so the result cannot come from the map.
func (l *lostPaths) addLookup(args []any) {
	others := slices.DeleteFunc(slices.Clone(args), func(arg any) bool { _, isMap := arg.(map[string]any); return isMap })
	if strings.Contains(strings.Join(printedAll(others), ""), unknown) {
		others = args
	}
	l.addValues(others...)
}

// addField notes a field that a template uses. An outline does not know a release's chart and labels, and they may be paths.
func (l *lostPaths) addField(keys []string) {
	l.hasAbsolute = l.hasAbsolute || slices.Contains(keys, "Chart") || slices.Contains(keys, "Labels")
}

// addCall notes a function or a program that the outline does not follow, and the arguments that the outline loses.
func (l *lostPaths) addCall(name string, args ...any) {
	l.addValues(args...)
	l.addRewrite(name, args...)
	// These may give the folder above the checkout.
	l.hasAbsolute = l.hasAbsolute || name == "dir" || name == "osDir" || name == "dirname"
}

// addRewrite notes a function that may cut or rewrite its arguments. Any slash in them may then start a path, and any two dots may be a folder.
// A decoded text may be any path.
func (l *lostPaths) addRewrite(function string, args ...any) {
	if slices.Contains(pathKeepingFunctions, function) {
		return
	}
	mayGive := func(part string) bool {
		return function == "b64dec" || function == "b32dec" || hasText(args, func(text string) bool { return strings.Contains(text, part) })
	}
	l.hasAbsolute, l.hasParent = l.hasAbsolute || mayGive("/"), l.hasParent || mayGive("..")
}

// addName notes a file name that has an unknown part.
func (l *lostPaths) addName(name string) {
	start, rest, _ := strings.Cut(name, unknown)
	l.hasUnknownPart, l.hasUnknownStart = true, l.hasUnknownStart || start == "" && !strings.HasPrefix(name, unknownName)
	l.hasParent = l.hasParent || parentPath.MatchString(rest)
}

func (l *lostPaths) mayNameFile() bool {
	return l.hasAbsolute && l.hasUnknownStart || l.hasParent && l.hasUnknownPart
}

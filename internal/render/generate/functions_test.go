package generate_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/sprig/v3"

	"kdag.dev/kdag/internal/render/generate"
)

// deterministic lists the functions whose result follows from their arguments, the chart and the cluster.
// Helm removes env and expandenv, and its getHostByName always gives "".
const deterministic = `
abbrev abbrevboth add add1 add1f addf all any append atoi b32dec b64dec base biggest buildCustomCert camelcase cat ceil chunk clean coalesce compact
concat contains decryptAES deepCopy deepEqual default dict dig dir div divf duration durationDays durationHours durationMicroseconds
durationMilliseconds durationMinutes durationNanoseconds durationRoundTo durationSeconds durationTruncateTo durationWeeks empty env expandenv ext fail
first float64 floor fromJson fromJsonArray fromToml fromYaml fromYamlArray get getHostByName has hasKey hasPrefix hasSuffix hello include indent
initial initials int int64 isAbs join kebabcase kindIs kindOf last list lookup max maxf merge mergeOverwrite min minf mod mul mulf mustAppend
mustChunk mustCompact mustDateModify mustDeepCopy mustFirst mustFromJson mustHas mustInitial mustLast mustMerge mustMergeOverwrite mustPrepend
mustPush mustRegexFind mustRegexFindAll mustRegexMatch mustRegexReplaceAll mustRegexReplaceAllLiteral mustRegexSplit mustRest mustReverse mustSlice
mustToDate mustToDuration mustToJson mustToPrettyJson mustToRawJson mustToToml mustToYaml mustUniq mustWithout must_date_modify nindent omit osBase
osClean osDir osExt osIsAbs pick pluck plural prepend push quote regexFind regexFindAll regexMatch regexQuoteMeta regexSplit repeat required rest
reverse round semver semverCompare seq set slice snakecase sortAlpha split splitList splitn squote sub subf ternary toDate toDecimal toJson
toPrettyJson toRawJson toString toStrings toToml toYaml toYamlPretty tpl trim trimAll trimPrefix trimSuffix trimall tuple typeIs typeIsLike typeOf
uniq unset until untilStep untitle urlJoin urlParse without wrap wrapWith`

// helmFunctions returns the names in Helm's function map: those of sprig, and those that Helm's engine adds in its source.
func helmFunctions(t *testing.T) []string {
	folder, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.Dir}}", "helm.sh/helm/v4/pkg/engine").Output()
	if err != nil {
		t.Fatal(err)
	}
	names := slices.Collect(maps.Keys(sprig.TxtFuncMap()))
	add := func(key ast.Expr) {
		if literal, ok := key.(*ast.BasicLit); ok {
			names = append(names, strings.Trim(literal.Value, `"`))
		}
	}
	for _, name := range []string{"funcs.go", "engine.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(strings.TrimSpace(string(folder)), name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if index, ok := node.(*ast.IndexExpr); ok && fmt.Sprint(index.X) == "funcMap" {
				add(index.Index)
			}
			if literal, ok := node.(*ast.CompositeLit); ok && strings.Contains(fmt.Sprint(literal.Type), "FuncMap") {
				for _, entry := range literal.Elts {
					add(entry.(*ast.KeyValueExpr).Key)
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestEveryFunctionOfHelmIsWrappedOrDeterministic(t *testing.T) {
	names := helmFunctions(t)
	if !slices.Contains(names, "toYaml") || !slices.Contains(names, "lookup") {
		t.Fatalf("Helm's own functions were not found among %v", names)
	}
	known := append(generate.Wrapped(), strings.Fields(deterministic)...)
	if unknown := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(known, name) }); len(unknown) > 0 {
		t.Errorf("wrap these, or list them as deterministic: %s", strings.Join(unknown, " "))
	}
}

package helmfile

import (
	"errors"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/check"
	"kdag.dev/kdag/internal/input/document"
)

// others holds the fields that a type has no place for.
type others = map[string]yaml.Node

// A state is one static helmfile.
type state struct {
	Defaults           defaults          `yaml:"helmDefaults"`
	Repositories       []repository      `yaml:"repositories"`
	Releases           []release         `yaml:"releases"`
	Namespace          string            `yaml:"namespace"`
	KubeContext        string            `yaml:"kubeContext"`
	KubeVersion        string            `yaml:"kubeVersion"`
	APIVersions        []string          `yaml:"apiVersions"`
	MissingFileHandler string            `yaml:"missingFileHandler"`
	LockFilePath       string            `yaml:"lockFilePath"`
	CommonLabels       map[string]string `yaml:"commonLabels"`
	RenderedValues     map[string]any    `yaml:"renderedvalues"`
	Others             others            `yaml:",inline"`

	file    string
	written *document.Document
	built   bool // by helmfile, so that its lines are not the file's
}

// shared is what helmDefaults and a release can both say.
type shared struct {
	KubeContext           string `yaml:"kubeContext"`
	Timeout               int    `yaml:"timeout"`
	CreateNamespace       *bool  `yaml:"createNamespace"`
	SkipCRDs              *bool  `yaml:"skipCRDs"`
	SkipSchemaValidation  *bool  `yaml:"skipSchemaValidation"`
	Devel                 *bool  `yaml:"devel"`
	PlainHTTP             bool   `yaml:"plainHttp"`
	InsecureSkipTLSVerify bool   `yaml:"insecureSkipTLSVerify"`
	Wait                  *bool  `yaml:"wait"`
	Atomic                *bool  `yaml:"atomic"`
	RollbackOnFailure     *bool  `yaml:"rollbackOnFailure"`
	HistoryMax            *int   `yaml:"historyMax"`
}

type defaults struct {
	Shared shared `yaml:",inline"`
	Others others `yaml:",inline"`
}

type release struct {
	Shared             shared            `yaml:",inline"`
	Name               string            `yaml:"name"`
	Namespace          string            `yaml:"namespace"`
	Chart              string            `yaml:"chart"`
	Directory          string            `yaml:"directory"`
	Version            string            `yaml:"version"`
	Installed          *bool             `yaml:"installed"`
	Condition          string            `yaml:"condition"`
	Labels             map[string]string `yaml:"labels"`
	Needs              []string          `yaml:"needs"`
	Values             []yaml.Node       `yaml:"values"`
	ValuesPathPrefix   string            `yaml:"valuesPathPrefix"`
	Set                []setting         `yaml:"set"`
	SetString          []setting         `yaml:"setString"`
	KubeVersion        string            `yaml:"kubeVersion"`
	APIVersions        []string          `yaml:"apiVersions"`
	MissingFileHandler string            `yaml:"missingFileHandler"`
	Others             others            `yaml:",inline"`
}

type setting struct {
	Name   string   `yaml:"name"`
	Value  string   `yaml:"value"`
	File   string   `yaml:"file"`
	Values []string `yaml:"values"`
	Others others   `yaml:",inline"`
}

type repository struct {
	Name            string `yaml:"name"`
	URL             string `yaml:"url"`
	OCI             bool   `yaml:"oci"`
	Username        string `yaml:"username"`
	Password        string `yaml:"password"`
	CAFile          string `yaml:"caFile"`
	CertFile        string `yaml:"certFile"`
	KeyFile         string `yaml:"keyFile"`
	PassCredentials bool   `yaml:"passCredentials"`
	SkipTLSVerify   bool   `yaml:"skipTLSVerify"`
	PlainHTTP       bool   `yaml:"plainHttp"`
	Others          others `yaml:",inline"`
}

var (
	// resolved are the fields that helmfile build turns into static ones.
	resolved = strings.Fields(`bases helmfiles environments values defaultInherit inherit
		valuesTemplate setTemplate verifyTemplate waitTemplate installedTemplate conditionTemplate`)
	// harmless are the fields that say how helmfile and helm go about it, and not what is installed.
	harmless = strings.Fields(`filepath helmBinary kustomizeBinary templates description chartPath llm
		missingFileHandlerConfig waitForJobs waitRetries cleanupOnFail skipDeps skipRefresh diffArgs suppressDiff
		suppressOutputLineRegex disableValidation disableValidationOnInstall disableOpenAPIValidation unitTests keyring
		disableAutoDetectedKubeVersionForDiff deleteWait deleteTimeout cascade syncReleaseLabels serverSide forceGoGetter
		trackMode trackTimeout trackLogs trackFailedLogs trackKinds skipKinds trackResources trackFailOnError
		helmStuckGrace kubedogQPS kubedogBurst`)
	// byFlag are the fields that change only how a failure or a conflict ends, each with the flag that does the same.
	byFlag = map[string]string{
		"forceConflicts": "--force-conflicts", "takeOwnership": "--adopt",
	}
	// refused are the fields that would change the result, each with what to do instead.
	refused = map[string]string{
		"hooks":                 "run the commands before or after kdag",
		"secrets":               "decrypt the files first, and list them under values",
		"jsonPatches":           usePatches,
		"strategicMergePatches": usePatches,
		"transformers":          usePatches,
		"postRenderer":          usePatches,
		"postRendererArgs":      usePatches,
		"forceNamespace":        usePatches,
		"dependencies":          "list them in a chart, or as releases",
		"force":                 "use replace in a Config",
		"updateStrategy":        "use replace in a Config",
		"adopt":                 "use --adopt",
		"verify":                "pin the chart's digest, as in oci://…@sha256:…",
		"reuseValues":           "list all the values",
		"managed":               removeIt, "registryConfig": "set HELM_REGISTRY_CONFIG",
		"recreatePods": removeIt, "enableDNS": removeIt, "env": removeIt, "chart": removeIt,
		"args": removeIt, "syncArgs": removeIt, "templateArgs": removeIt,
	}

	typeError = regexp.MustCompile(`^line (\d+): (?:cannot unmarshal !!(\w+)|(mapping key .* already defined))`)
)

const (
	usePatches = "render the chart from a kustomization's helmCharts, and patch it there"
	removeIt   = "remove it"
)

func unhonoured(field string) string {
	return "kdag does not honour a helmfile's " + field + ": " + refused[field]
}

func parse(file string, d *document.Document, budget *document.Budget) (*state, *chart.Error) {
	fault := budget.Admit(d)
	var root *yaml.Node
	if fault == nil {
		root, fault = d.Root()
	}
	if fault != nil {
		return nil, &chart.Error{File: file, Line: fault.Line, Message: fault.Message}
	}
	s := &state{file: file, written: d}
	err := root.Decode(s)
	if err == nil {
		return s, nil
	}
	// The parser's own message may quote a password.
	problem := &chart.Error{File: file, Line: d.Line, Message: "not a helmfile: expected a map with releases"}
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		if parts := typeError.FindStringSubmatch(mismatch.Errors[0]); parts != nil {
			line, _ := strconv.Atoi(parts[1]) // it is all digits
			problem.Line, problem.Message = d.Line+line-1, parts[3]
			if parts[3] == "" {
				problem.Message = "a helmfile cannot have a value of this type (" + parts[2] + ") here"
			}
		}
	}
	return nil, problem
}

// needsHelmfile names the first thing in a file that is not static, or is empty.
func (s *state) needsHelmfile() string {
	used := func(fields others) string {
		if i := slices.IndexFunc(resolved, func(name string) bool { return isSet(fields[name]) }); i >= 0 {
			return resolved[i]
		}
		return ""
	}
	if name := used(s.Others); name != "" {
		return name
	}
	for _, r := range s.Releases {
		texts := slices.Concat([]string{r.Name, r.Namespace, r.Chart, r.Version}, r.Needs)
		for _, entry := range r.Values {
			texts = append(texts, entry.Value)
		}
		for _, set := range slices.Concat(r.Set, r.SetString) {
			texts = append(texts, set.File)
		}
		if name := used(r.Others); name != "" {
			return name
		} else if slices.ContainsFunc(texts, isTemplate) {
			return "templates"
		}
	}
	return ""
}

func isTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.HasSuffix(text, ".gotmpl")
}

// isSet tells a field that says something from one that is absent, empty, zero or false.
func isSet(node yaml.Node) bool {
	if node.Kind == yaml.AliasNode {
		node = *node.Alias
	}
	return len(node.Content) > 0 || !slices.Contains([]string{"", "false", "0", "null", "~"}, node.Value)
}

func (s *state) at(line int) Place {
	if s.built {
		return Place{File: s.file}
	}
	return Place{s.file, line}
}

func (s *state) placeOf(path ...string) Place { return s.at(s.written.LineOf(path...)) }

// path gives a path in the file, as seen from the working directory.
func (s *state) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(s.file), name)
}

// judge reports the fields that kdag does not know or honour. of is the struct that lacks them.
func (r *Result) judge(s *state, fields others, of any, path ...string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		at := s.placeOf(append(slices.Clip(path), name)...)
		switch known := refused[name] != "" || byFlag[name] != ""; {
		case slices.Contains(harmless, name), slices.Contains(resolved, name), known && !isSet(fields[name]):
		case byFlag[name] != "":
			r.warn(at, "%s has no effect here; give kdag %s", name, byFlag[name])
		case known:
			r.refuse(at, "%s", unhonoured(name))
		case s.built && !isSet(fields[name]): // a default of a newer helmfile
		default:
			r.refuse(at, "kdag knows no helmfile field %s%s", name, check.Suggest(name, fieldNames(reflect.TypeOf(of))))
		}
	}
}

func fieldNames(of reflect.Type) (names []string) {
	for field := range of.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" {
			names = append(names, name)
		} else if field.Type.Kind() == reflect.Struct {
			names = append(names, fieldNames(field.Type)...)
		}
	}
	return names
}

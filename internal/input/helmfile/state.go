package helmfile

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/object"
)

// others holds the fields that a type has no place for.
type others = map[string]yaml.Node

// A state is one static helmfile, or one document that helmfile build has printed.
type state struct {
	Defaults           defaults               `yaml:"helmDefaults"`
	Repositories       []repository           `yaml:"repositories"`
	Releases           []release              `yaml:"releases"`
	Namespace          string                 `yaml:"namespace"`
	KubeContext        string                 `yaml:"kubeContext"`
	KubeVersion        string                 `yaml:"kubeVersion"`
	APIVersions        []string               `yaml:"apiVersions"`
	MissingFileHandler string                 `yaml:"missingFileHandler"`
	LockFilePath       string                 `yaml:"lockFilePath"`
	CommonLabels       map[string]string      `yaml:"commonLabels"`
	RenderedValues     map[string]any         `yaml:"renderedvalues"`
	Chart              string                 `yaml:"chart"`
	FilePath           string                 `yaml:"filepath"`
	Hooks              []hook                 `yaml:"hooks"`
	Environments       map[string]environment `yaml:"environments"`
	Others             others                 `yaml:",inline"`

	file    string
	written *document.Document
	built   bool // by helmfile, so that its lines are not the file's
	// environment is for the outlines of its releases' files.
	environment environmentData
}

// shared is what helmDefaults and a release can both say.
type shared struct {
	KubeContext           string   `yaml:"kubeContext"`
	Timeout               int      `yaml:"timeout"`
	CreateNamespace       *bool    `yaml:"createNamespace"`
	SkipCRDs              *bool    `yaml:"skipCRDs"`
	SkipSchemaValidation  *bool    `yaml:"skipSchemaValidation"`
	Devel                 *bool    `yaml:"devel"`
	PlainHTTP             bool     `yaml:"plainHttp"`
	InsecureSkipTLSVerify bool     `yaml:"insecureSkipTLSVerify"`
	Wait                  *bool    `yaml:"wait"`
	Atomic                *bool    `yaml:"atomic"`
	RollbackOnFailure     *bool    `yaml:"rollbackOnFailure"`
	HistoryMax            *int     `yaml:"historyMax"`
	SkipDeps              *bool    `yaml:"skipDeps"`
	Cascade               string   `yaml:"cascade"`
	PostRenderer          string   `yaml:"postRenderer"`
	PostRendererArgs      []string `yaml:"postRendererArgs"`
}

type environment struct {
	KubeContext string      `yaml:"kubeContext"`
	Values      []yaml.Node `yaml:"values"`
}

type defaults struct {
	Shared   shared   `yaml:",inline"`
	Args     []string `yaml:"args"`
	SyncArgs []string `yaml:"syncArgs"`
	Others   others   `yaml:",inline"`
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
	Secrets            []yaml.Node       `yaml:"secrets"`
	JSONPatches        []yaml.Node       `yaml:"jsonPatches"`
	MergePatches       []yaml.Node       `yaml:"strategicMergePatches"`
	Transformers       []yaml.Node       `yaml:"transformers"`
	ForceNamespace     string            `yaml:"forceNamespace"`
	Dependencies       []dependency      `yaml:"dependencies"`
	Hooks              []hook            `yaml:"hooks"`
	Others             others            `yaml:",inline"`

	// path leads to it in its file, and index is its place among the file's releases.
	path  []string
	index int
}

type dependency struct {
	Chart   string `yaml:"chart"`
	Version string `yaml:"version"`
	Alias   string `yaml:"alias"`
}

type setting struct {
	Name   string   `yaml:"name"`
	Value  string   `yaml:"value"`
	File   string   `yaml:"file"`
	Values []string `yaml:"values"`
	Others others   `yaml:",inline"`

	// wasRef is set if Value came from a secret store. It then counts even if it is empty.
	wasRef bool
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

var typeError = regexp.MustCompile(`^line (\d+): (?:cannot unmarshal !!(\w+)|(mapping key .* already defined))`)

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

// hasSelectors reports whether the file takes only some releases of a sub-helmfile.
func (s *state) hasSelectors() bool {
	return slices.ContainsFunc(s.Others["helmfiles"].Content, func(entry *yaml.Node) bool {
		var sub struct{ Selectors []string }
		return entry.Decode(&sub) == nil && len(sub.Selectors) > 0
	})
}

func (s *state) at(line int) object.Source {
	if s.built {
		return object.Source{File: s.file}
	}
	return object.Source{File: s.file, Line: line}
}

func (s *state) placeOf(path ...string) object.Source { return s.at(s.written.LineOf(path...)) }

// path gives a path in the file, as seen from the working directory.
func (s *state) path(name string) string {
	if name == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(s.file), name)
}

// Package helmfile reads the releases of a helmfile. It reads a static file
// itself, and has the user's helmfile program resolve any other into static ones.
package helmfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
)

// Options adjust Read.
type Options struct {
	Fetcher     *fetch.Fetcher
	Environment string
	// BeforeBuild is called before helmfile is run, and may forbid that with an error.
	BeforeBuild func(file string) error
}

// A Place is a line of a file. Line is 0 when unknown.
type Place struct {
	File string
	Line int
}

// A Release is one entry that is to be installed, with the file's defaults filled in.
type Release struct {
	Place
	Name, Namespace string
	Chart           chart.Reference
	// Values are merged in order, and then Settings apply.
	Values   []Values
	Settings chart.Settings
	Needs    []Need

	KubeContext, KubeVersion string
	APIVersions              []string
	Timeout                  time.Duration

	CreateNamespace, NoWait, SkipCRDs, SkipSchema bool
	Atomic                                        bool
	HistoryMax                                    int
	Labels                                        map[string]string
	// Absent is set by installed: false, and Disabled by a condition. Others may still name such a release in their needs.
	Absent, Disabled bool
	// Picked is set if the run's selectors take it.
	Picked bool
}

// Values are a file to read, or else YAML that was written in place.
type Values struct {
	Place
	Path string
	Text []byte
}

// A Need names another release. An empty Namespace is the run's default.
type Need struct {
	Place
	Namespace, Name string
}

// A Result holds the releases that could be read, and the faults in the rest.
type Result struct {
	Releases         []Release
	Faults, Warnings []*chart.Error
}

var (
	defaultNames = []string{"helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.yml", "helmfile.d"}
	ownKey       = regexp.MustCompile(`(?m)^(releases|helmfiles):`)
	manifestKey  = regexp.MustCompile(`(?m)^(kind|apiVersion):`)
	hooksKey     = regexp.MustCompile(`(?m)^[ -]*hooks:\s*(#.*)?\n\s*-.*(\n.*){0,4}\bevents\b|^[ -]*hooks: *\[.*\bevents\b`)
	sourceLine   = regexp.MustCompile(`(?m)^#  Source: (.+)$`)
)

// Find gives the helmfile that a path names or holds under a usual name, or "".
func Find(path string) string {
	if name := filepath.Base(path); slices.Contains(defaultNames, name) || strings.HasSuffix(name, ".gotmpl") {
		return path
	}
	for _, name := range defaultNames {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			return filepath.Join(path, name)
		}
	}
	return ""
}

// Is tells a helmfile of another name from a file of manifests.
func Is(text []byte) bool { return !manifestKey.Match(text) && ownKey.Match(text) }

// Read reads a helmfile, or a helmfile.d folder.
func Read(ctx context.Context, path string, o Options) *Result {
	r := &Result{}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		r.build(ctx, path, "it is a folder", o)
		return r
	}
	text, err := o.Fetcher.ReadFile(path)
	if err == nil {
		text, err = document.Text(text)
	}
	if err != nil {
		r.refuse(Place{File: path}, "%v", err)
		return r
	}
	s, reason := r.readStatic(path, text, o)
	switch at := hooksKey.FindIndex(text); {
	case s != nil:
		r.add(s)
	case reason == "":
	case at != nil: // helmfile build would run those for the prepare event
		r.refuse(Place{path, 1 + bytes.Count(text[:at[0]], []byte("\n"))}, "%s", unhonoured("hooks"))
	default:
		r.build(ctx, path, reason, o)
	}
	return r
}

// readStatic gives the file's state, or else why only helmfile can read it, or neither after a fault.
func (r *Result) readStatic(path string, text []byte, o Options) (_ *state, reason string) {
	documents := document.Split(text)
	switch {
	case strings.HasSuffix(path, ".gotmpl"):
		return nil, "it is a template"
	case len(documents) > 1:
		return nil, "it has several parts"
	case len(documents) == 0:
		r.refuse(Place{File: path}, "the helmfile is empty")
		return nil, ""
	}
	s, fault := parse(path, documents[0], &o.Fetcher.Budget)
	switch {
	case fault != nil && bytes.Contains(text, []byte("{{")):
		return nil, "it is a template"
	case fault != nil:
		r.Faults = append(r.Faults, fault)
		return nil, ""
	case s.needsHelmfile() != "":
		return nil, "it uses " + s.needsHelmfile()
	case o.Environment != "" && o.Environment != "default":
		r.refuse(Place{File: path}, "the helmfile has no environment %s", o.Environment)
		return nil, ""
	}
	return s, ""
}

// build runs helmfile build, which prints one static document for each file, sub-files first.
func (r *Result) build(ctx context.Context, path, reason string, o Options) {
	at := Place{File: path}
	program, err := exec.LookPath("helmfile")
	if err != nil {
		r.refuse(at, "%s, so the helmfile program must resolve it, and there is none on PATH", reason)
		return
	}
	if err := o.BeforeBuild(path); err != nil {
		r.refuse(at, "%s, and %v", reason, err)
		return
	}
	command := exec.CommandContext(ctx, program, "build", "--embed-values", "--file", path)
	if o.Environment != "" {
		command.Args = append(command.Args, "--environment", o.Environment)
	}
	command.Env = append(os.Environ(), "HELMFILE_DISABLE_HOOKS=true", "HELMFILE_UPGRADE_NOTICE_DISABLED=true")
	command.WaitDelay = time.Second
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		lines := strings.Split(strings.TrimSpace(string(exit.Stderr)), "\n")
		err = errors.New(strings.Join(lines[max(0, len(lines)-3):], " "))
	}
	if err != nil {
		r.refuse(at, "helmfile build failed: %v", err)
		return
	}
	// helmfile takes sub-files one after another, and the files of a folder side by side.
	info, err := os.Stat(path)
	inTurn := err == nil && !info.IsDir()
	var earlier []Release
	sources := sourceLine.FindAllSubmatchIndex(output, -1)
	for i, source := range sources {
		end := len(output)
		if i+1 < len(sources) {
			end = sources[i+1][0]
		}
		known := len(r.Releases)
		r.addBuilt(shown(string(output[source[2]:source[3]]), path), output[source[1]:end], &o.Fetcher.Budget)
		if added := r.Releases[known:]; inTurn && len(added) > 0 {
			follow(added, earlier)
			earlier = added
		}
	}
}

func (r *Result) addBuilt(file string, text []byte, budget *document.Budget) {
	for _, d := range document.Split(text) {
		s, fault := parse(file, d, budget)
		if fault != nil {
			r.refuse(Place{File: file}, "what helmfile build printed cannot be read: %s", fault.Message)
			continue
		}
		s.built = true
		r.add(s)
	}
}

func follow(later, earlier []Release) {
	for i := range later {
		for _, e := range earlier {
			later[i].Needs = append(later[i].Needs, Need{later[i].Place, e.Namespace, e.Name})
		}
	}
}

// shown gives helmfile's absolute path in the form of the one that the user gave.
func shown(absolute, given string) string {
	workDir, err := os.Getwd()
	if err != nil || filepath.IsAbs(given) {
		return absolute
	}
	if relative, err := filepath.Rel(workDir, absolute); err == nil {
		return relative
	}
	return absolute
}

func (r *Result) refuse(at Place, format string, args ...any) {
	r.Faults = append(r.Faults, &chart.Error{File: at.File, Line: at.Line, Message: fmt.Sprintf(format, args...)})
}

func (r *Result) warn(at Place, format string, args ...any) {
	r.Warnings = append(r.Warnings, &chart.Error{File: at.File, Line: at.Line, Message: fmt.Sprintf(format, args...)})
}

// lockedVersions reads the versions that helmfile deps has pinned, if it has.
func (s *state) lockedVersions() ([]lockedVersion, error) {
	path := strings.TrimSuffix(s.file, ".gotmpl")
	path = strings.TrimSuffix(path, filepath.Ext(path)) + ".lock"
	if s.LockFilePath != "" {
		path = s.path(s.LockFilePath)
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var lock struct {
		Dependencies []lockedVersion `yaml:"dependencies"`
	}
	if err == nil {
		err = yaml.Unmarshal(data, &lock)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, fetch.WithoutPath(err))
	}
	return lock.Dependencies, nil
}

type lockedVersion struct {
	Name    string `yaml:"name"`
	Version string `yaml:"version"`
}

package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/object"
)

type hook struct {
	Events       []string          `yaml:"events"`
	Command      string            `yaml:"command"`
	Args         []string          `yaml:"args"`
	KubectlApply map[string]string `yaml:"kubectlApply"`
	ShowLogs     bool              `yaml:"showlogs"`
}

// isRunByHelmfile reports a hook that helmfile template runs, as it may make a chart or its values.
func (h hook) isRunByHelmfile() bool {
	return slices.Contains(h.Events, "prepare") || slices.Contains(h.Events, "cleanup")
}

// hookData is what the templates in a hook's command and arguments see.
type hookData struct {
	Environment struct {
		Name, KubeContext string
		Values            map[string]any
	}
	Event struct {
		Name  object.Event
		Error error
	}
	Release struct {
		Name, Namespace, Chart, Version, KubeContext string
		Labels                                       map[string]string
		Needs                                        []string
		Installed                                    *bool
	}
	Namespace, HelmfileCommand string
	Values                     map[string]any
}

// addCommands gives a release its sync and uninstall hooks.
func (l *loader) addCommands(r *Release) {
	s, written := r.state, r.written
	data := hookData{Namespace: s.Namespace, Values: s.RenderedValues, HelmfileCommand: "sync"}
	data.Environment.Name, data.Environment.Values = l.helm.Environment, s.RenderedValues
	data.Environment.KubeContext = s.Environments[l.helm.Environment].KubeContext
	data.Release.Name, data.Release.Namespace, data.Release.Chart, data.Release.Version = r.Name, r.Namespace, written.Chart, r.Chart.Version
	data.Release.KubeContext, data.Release.Labels = cmp.Or(s.KubeContext, written.Shared.KubeContext), r.Labels
	data.Release.Needs, data.Release.Installed = written.Needs, written.Installed
	for i, h := range written.Hooks {
		at := s.placeOf(append(written.path, "hooks", strconv.Itoa(i))...)
		words := append([]string{h.Command}, h.Args...)
		if file, folder := h.KubectlApply["filename"], h.KubectlApply["kustomize"]; file != "" {
			words = []string{"kubectl", "apply", "-f", file}
		} else if folder != "" {
			words = []string{"kubectl", "apply", "-k", folder}
		}
		if slices.Contains(h.Events, "preapply") {
			l.warn(at, "release %s: kdag runs no preapply hook, as helmfile sync runs none; make it a presync hook", r.Name)
		}
		for _, event := range []object.Event{object.PreSync, object.PostSync, object.PreUninstall, object.PostUninstall} {
			if !slices.Contains(h.Events, string(event)) {
				continue
			}
			c := object.Command{Event: event, Dir: filepath.Dir(s.file), Kubeconfig: l.helm.Kubeconfig, ShowLogs: h.ShowLogs, Source: at}
			data.Event.Name, data.Event.Error = event, nil
			var err error
			c.Args, err = s.expand(words, data)
			if err == nil && event == object.PostSync {
				data.Event.Error = fmt.Errorf("release %s failed", r.Name)
				c.FailedArgs, err = s.expand(words, data)
			}
			switch {
			case l.helm.NoHelmfileHooks:
				l.warn(at, "release %s: its %s hook is skipped: %s", r.Name, event, redact.New(nil, l.hidden).Hide(c.String()))
			case err != nil || c.Args[0] == "":
				l.refuse(at, "release %s: its %s hook cannot be run: %v", r.Name, event, cmp.Or(err, errors.New("it has no command")))
			default:
				r.Commands = append(r.Commands, c)
			}
		}
	}
}

// expand renders each word as a template. helmfile does so only when it runs the hook, so helmfile build prints them as they were written.
func (s *state) expand(words []string, data hookData) (expanded []string, err error) {
	functions := sprig.TxtFuncMap()
	maps.Copy(functions, template.FuncMap{
		"requiredEnv": func(name string) (string, error) {
			if value := os.Getenv(name); value != "" {
				return value, nil
			}
			return "", fmt.Errorf("the environment variable %s is not set", name)
		},
		"readFile": func(name string) (string, error) {
			text, err := os.ReadFile(s.path(name))
			return string(text), err
		},
		"toYaml": func(value any) (string, error) {
			text, err := yaml.Marshal(value)
			return string(text), err
		},
		"get": valueAt,
	})
	for _, word := range words {
		parsed, err := template.New("hook").Funcs(functions).Option("missingkey=error").Parse(word)
		var text strings.Builder
		if err == nil {
			err = parsed.Execute(&text, data)
		}
		if err != nil {
			return words, err
		}
		expanded = append(expanded, text.String())
	}
	return expanded, nil
}

// valueAt is helmfile's get: a path with dots, then a default or none, and then a map.
func valueAt(path string, rest ...any) (any, error) {
	if len(rest) == 0 {
		return nil, errors.New("get takes a path and a map")
	}
	fields, _ := rest[len(rest)-1].(map[string]any)
	if value, found, _ := unstructured.NestedFieldNoCopy(fields, strings.Split(path, ".")...); found {
		return value, nil
	} else if len(rest) > 1 {
		return rest[0], nil
	}
	return nil, fmt.Errorf("there is no value %s", path)
}

package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/app/plain"
)

// contextVariables are the environment variables with which helmfile and Helm pick a cluster.
var contextVariables = []string{"HELMFILE_KUBE_CONTEXT", "HELM_KUBECONTEXT"}

// givenContext returns the context that --context or a variable names, or "".
func (c *connection) givenContext() (string, error) {
	name, from := c.overrides.CurrentContext, "--context"
	for _, variable := range contextVariables {
		switch value := os.Getenv(variable); {
		case value == "" || value == name:
		case name == "" && !c.inCluster:
			name, from = value, variable
		case c.inCluster:
			return "", usage("%s names the context %s, and --in-cluster uses none: unset it", variable, value)
		default:
			return "", usage("%s names the context %s, and %s names %s: one run is for one cluster", variable, value, from, name)
		}
	}
	return name, nil
}

// inHelmfilesContext runs a command that reads an input for the user's cluster. If a helmfile names another context than the current one,
// the input is refused before any write. The command then runs again in that context, unless the user has chosen one.
func (a *app) inHelmfilesContext(in *input, args []string, do func() error) error {
	named := ""
	in.charts.helm.OnKubeContext = func(name string) { named = name }
	err := do()
	given, _ := a.givenContext() // do has reported the error
	isPipe := func(path string) bool {
		info, err := os.Stat(path)
		return path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
	}
	// A pipe would be empty the second time.
	if err == nil || named == "" || named == in.charts.helm.KubeContext || given != "" || a.inCluster ||
		slices.ContainsFunc(append(in.charts.paths(in.with(args)), in.configs...), isPipe) {
		return err
	}
	fmt.Fprintf(a.stderr, "note: using the context %s, which the helmfile names\n", plain.Line(named))
	a.overrides.CurrentContext = named
	return do()
}

// kubeconfigForPrograms returns a KUBECONFIG with which helmfile and its hooks reach the same cluster as kdag.
func (a *app) kubeconfigForPrograms(t target) (string, error) {
	if a.inCluster {
		return os.DevNull, nil // with an empty kubeconfig, kubectl uses the pod's ServiceAccount
	}
	files := a.loadingRules().GetLoadingPrecedence()
	for i, file := range files {
		files[i], _ = filepath.Abs(file) // a program that cannot find the file says so
	}
	if !t.isCurrent {
		// The first file's current-context wins, so no credential is copied.
		file, err := os.CreateTemp("", "kdag-context-")
		if err != nil {
			return "", err
		}
		a.temporary, files = append(a.temporary, file.Name()), append([]string{file.Name()}, files...)
		err = json.NewEncoder(file).Encode(map[string]string{"apiVersion": "v1", "kind": "Config", "current-context": t.context})
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
	}
	return strings.Join(files, string(os.PathListSeparator)), nil
}

// useCluster lets the programs of an input reach a cluster, and has a helmfile checked against its context.
func (a *app) useCluster(t target, in *input) (err error) {
	in.charts.helm.KubeContext = t.context
	in.charts.helm.Kubeconfig, err = a.kubeconfigForPrograms(t)
	return err
}

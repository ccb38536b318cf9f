package cli

import (
	"fmt"
	"io"
	"path"
	"reflect"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/manifest"
)

// chartFlags are the flags for charts and helmfiles. They have Helm's and helmfile's names.
type chartFlags struct {
	// name is a chart in a repository.
	name          string
	chart         manifest.Chart
	helm          manifest.HelmOptions
	passwordStdin bool
}

// attach gives the flags to the one chart among the inputs. Its release is named after the set, unless it has a name.
func (c *chartFlags) attach(inputs []manifest.Input, set string) ([]manifest.Input, error) {
	var charts []int
	for i, input := range inputs {
		if manifest.IsChart(input) {
			charts = append(charts, i)
		}
	}
	chart := c.chart
	switch given := !reflect.ValueOf(chart).IsZero(); {
	case len(charts) == 1:
		if chart.Release == "" && set != "" {
			chart.Release = path.Base(set)
		}
		inputs = slices.Clone(inputs)
		inputs[charts[0]].Chart = &chart
	case given && len(charts) == 0:
		return nil, usage("--values, --set and the other flags of a chart need one: give its path, oci://…, or --chart REPO/NAME. " +
			"The values of a helmfile's releases go in that file")
	case given:
		return nil, usage("--values, --set and the other flags of a chart are for one, and the input has %d: list them in a helmfile", len(charts))
	}
	return inputs, nil
}

// forOldChart returns the settings for the chart of rehearse --from. It gets the new chart's values, unless it has files of its own.
// It does not get the flags that say where --chart is.
func (c *chartFlags) forOldChart(valuesFiles []string) manifest.Chart {
	old := c.chart
	if len(valuesFiles) > 0 {
		old.ValuesFiles, old.Set, old.SetString, old.SetJSON, old.SetFile, old.SetLiteral = valuesFiles, nil, nil, nil, nil, nil
	}
	if c.name != "" || len(valuesFiles) > 0 {
		old.Version = ""
	}
	if old.Repo != "" {
		old.Repo, old.Username, old.Password, old.CertFile, old.KeyFile = "", "", "", "", ""
	}
	return old
}

// readPassword carries out --password-stdin, once.
func (c *chartFlags) readPassword(stdin io.Reader, inputs []manifest.Input) error {
	if !c.passwordStdin {
		return nil
	}
	if c.chart.Password != "" || slices.Contains(c.paths(inputs), "-") {
		return usage("--password-stdin cannot go with --password, or with another use of standard input")
	}
	text, err := io.ReadAll(io.LimitReader(stdin, 1<<20))
	c.chart.Password, c.passwordStdin = strings.TrimRight(string(text), "\r\n"), false
	return err
}

// paths lists all that the inputs and the flags read.
func (c *chartFlags) paths(inputs []manifest.Input) []string {
	paths := slices.Concat(c.chart.ValuesFiles, c.helm.StateValuesFiles)
	for _, input := range inputs {
		paths = append(paths, input.Path)
	}
	for _, settings := range c.chart.SetFile {
		for setting := range strings.SplitSeq(settings, ",") {
			paths = append(paths, setting[strings.Index(setting, "=")+1:])
		}
	}
	return paths
}

// announceHelmfile says so before a program of the user's is run.
func (a *app) announceHelmfile(file string) error {
	fmt.Fprintf(a.stderr, "note: running helmfile on %s, which runs any exec calls and prepare hooks in it\n", plain.Line(file))
	return nil
}

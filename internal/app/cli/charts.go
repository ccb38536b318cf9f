package cli

import (
	"fmt"
	"io"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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

func (c *chartFlags) register(command *cobra.Command) {
	flags, chart := command.Flags(), &c.chart
	flags.StringVar(&c.name, "chart", "", "a chart in a repository, as REPO/NAME, or as NAME with --repo")
	flags.StringVar(&chart.Repo, "repo", "", "the URL of the chart's repository")
	flags.StringVar(&chart.Version, "version", "", "the chart's version, or a range (default: the latest)")
	flags.StringVar(&chart.Release, "release", "", "the name of the chart's release (default: the set's, or else the chart's)")
	flags.StringSliceVar(&chart.ValuesFiles, "values", nil, "a values file for the chart")
	flags.StringArrayVar(&chart.Set, "set", nil, "a value for the chart, as KEY=VALUE")
	flags.StringArrayVar(&chart.SetString, "set-string", nil, "as --set, but always a string")
	flags.StringArrayVar(&chart.SetJSON, "set-json", nil, "as --set, with a value in JSON")
	flags.StringArrayVar(&chart.SetFile, "set-file", nil, "as --set, with the content of a file")
	flags.StringArrayVar(&chart.SetLiteral, "set-literal", nil, "as --set-string, with no character special")
	flags.BoolVar(&chart.SkipCRDs, "skip-crds", false, "leave out the chart's crds folder")
	flags.BoolVar(&chart.SkipSchemaValidation, "skip-schema-validation", false, "do not check the values against the chart's schema")
	flags.StringVar(&chart.Username, "username", "", "user for the chart's repository or registry")
	flags.StringVar(&chart.Password, "password", "", "password for the chart's repository or registry")
	flags.StringVar(&chart.CAFile, "ca-file", "", "CA certificates of the chart's repository or registry")
	flags.BoolVar(&c.passwordStdin, "password-stdin", false, "read that password from standard input")
	flags.BoolVar(&chart.PassCredentials, "pass-credentials", false, "send that password to other hosts that the repository's index names")
	flags.StringVar(&chart.CertFile, "cert-file", "", "client certificate for the chart's repository or registry")
	flags.StringVar(&chart.KeyFile, "key-file", "", "key of that client certificate")
	flags.BoolVar(&chart.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "do not check the certificate of the chart's repository or registry")
	flags.StringVar(&chart.PostRenderer, "post-renderer", "", "a program, or a Helm 4 plugin, that changes the chart's manifests")
	flags.StringArrayVar(&chart.PostRendererArgs, "post-renderer-args", nil, "an argument for the post-renderer")
	flags.BoolVar(&chart.PlainHTTP, "plain-http", false, "reach the chart's registry without TLS")
	flags.StringVarP(&c.helm.Environment, "environment", "e", "", "the helmfile's environment")
	flags.StringArrayVar(&c.helm.StateValues, "state-values-set", nil, "a state value for the helmfile, as KEY=VALUE")
	flags.StringArrayVar(&c.helm.StateValuesFiles, "state-values-file", nil, "a file of state values for the helmfile")
	flags.BoolVar(&c.helm.NoHelmfileHooks, "no-helmfile-hooks", false, "skip the helmfile's sync and uninstall hooks")
	flags.StringArrayVarP(&c.helm.Selectors, "selector", "l", nil, "take only the helmfile's releases with these labels, such as name=web or tier!=db")
	flags.BoolVar(&c.helm.IncludeNeeds, "include-needs", false, "with -l, also take the releases that those need")
	flags.BoolVar(&c.helm.IncludeNeeds, "include-transitive-needs", false, "the same as --include-needs")
	flags.StringVar(&c.helm.KubeVersion, "kube-version", "", "the Kubernetes version that charts see (default: the cluster's)")
	flags.StringSliceVar(&c.helm.APIVersions, "api-versions", nil, "more APIs for charts to see, as GROUP/VERSION or GROUP/VERSION/KIND")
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
	for _, setting := range c.chart.SetFile {
		paths = append(paths, setting[strings.Index(setting, "=")+1:])
	}
	return paths
}

// announceHelmfile says so before a program of the user's is run.
func (a *app) announceHelmfile(file string) error {
	fmt.Fprintf(a.stderr, "note: running helmfile on %s, which runs any exec calls and prepare hooks in it\n", plain.Line(file))
	return nil
}

package cli

import "github.com/spf13/pflag"

func (c *chartFlags) register(flags *pflag.FlagSet) {
	c.registerChart(flags)
	c.registerRepository(flags)
	c.registerHelmfile(flags)
	c.registerRendering(flags)
}

func (c *chartFlags) registerChart(flags *pflag.FlagSet) {
	defer startGroup(flags, loneChartFlags)()
	flags.StringVar(&c.chart.Release, "release", "", "the `NAME` of the chart's release (default: the set's name, or else the chart's)")
	flags.StringSliceVar(&c.chart.ValuesFiles, "values", nil, "read values from `FILE`, which may be a URL, or - for standard input; can be repeated")
	flags.StringArrayVar(&c.chart.Set, "set", nil, "set a value, as `KEY=VALUE`; can be repeated")
	flags.StringArrayVar(&c.chart.SetString, "set-string", nil, "set a string value, as `KEY=VALUE`")
	flags.StringArrayVar(&c.chart.SetJSON, "set-json", nil, "set a value from JSON, as `KEY=JSON`")
	flags.StringArrayVar(&c.chart.SetFile, "set-file", nil, "set a value to the content of a file, as `KEY=FILE`")
	flags.StringArrayVar(&c.chart.SetLiteral, "set-literal", nil, "set a string value exactly as written, as `KEY=VALUE`")
	flags.BoolVar(&c.chart.SkipCRDs, "skip-crds", false, "do not apply the chart's crds folder")
	flags.BoolVar(&c.chart.SkipSchemaValidation, "skip-schema-validation", false, "do not check the values against the chart's schema")
	flags.StringVar(&c.chart.PostRenderer, "post-renderer", "", "pass the chart's manifests through `PROGRAM`, which may be a Helm 4 plugin")
	flags.StringArrayVar(&c.chart.PostRendererArgs, "post-renderer-args", nil, "give `ARG` to the post-renderer; can be repeated")
}

func (c *chartFlags) registerRepository(flags *pflag.FlagSet) {
	defer startGroup(flags, repositoryFlags)()
	flags.StringVar(&c.name, "chart", "", "use `CHART` from a repository, as REPO/NAME, or as NAME with --repo")
	flags.StringVar(&c.chart.Repo, "repo", "", "the `URL` of the chart's repository")
	flags.StringVar(&c.chart.Version, "version", "", "the chart's `VERSION`, or a range of versions (default: the latest stable one)")
	flags.StringVar(&c.chart.Username, "username", "", "log in to the repository or registry as `USER`")
	flags.StringVar(&c.chart.Password, "password", "", "log in with `PASSWORD`")
	flags.BoolVar(&c.passwordStdin, "password-stdin", false, "read the password from standard input")
	flags.BoolVar(&c.chart.PassCredentials, "pass-credentials", false, "also send the password to other hosts in the repository's index")
	flags.StringVar(&c.chart.CAFile, "ca-file", "", "trust the CA certificates in `FILE`")
	flags.StringVar(&c.chart.CertFile, "cert-file", "", "log in with the client certificate in `FILE`")
	flags.StringVar(&c.chart.KeyFile, "key-file", "", "read the client certificate's key from `FILE`")
	flags.BoolVar(&c.chart.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "do not check the certificate of the chart's repository or registry")
	flags.BoolVar(&c.chart.PlainHTTP, "plain-http", false, "connect to the registry without TLS")
}

func (c *chartFlags) registerHelmfile(flags *pflag.FlagSet) {
	defer startGroup(flags, helmfileFlags)()
	flags.StringVarP(&c.helm.Environment, "environment", "e", "", "use the helmfile's environment `NAME`")
	flags.StringArrayVarP(&c.helm.Selectors, "selector", "l", nil, "use only the releases with these `LABELS`, such as name=web or tier!=db; can be repeated")
	flags.BoolVar(&c.helm.IncludeNeeds, "include-needs", false, "with -l, also use the releases that the selected ones need")
	flags.BoolVar(&c.helm.IncludeNeeds, "include-transitive-needs", false, "the same as --include-needs")
	flags.StringArrayVar(&c.helm.StateValues, "state-values-set", nil, "set a state value, as `KEY=VALUE`; can be repeated")
	flags.StringArrayVar(&c.helm.StateValuesFiles, "state-values-file", nil, "read state values from `FILE`; can be repeated")
	flags.BoolVar(&c.helm.NoHelmfileHooks, "no-helmfile-hooks", false, "skip the helmfile's sync and uninstall hooks")
}

func (c *chartFlags) registerRendering(flags *pflag.FlagSet) {
	defer startGroup(flags, renderingFlags)()
	flags.StringVar(&c.helm.KubeVersion, "kube-version", "", "the Kubernetes `VERSION` that charts see (default: the cluster's)")
	flags.StringSliceVar(&c.helm.APIVersions, "api-versions", nil, "add `API` to the charts' .Capabilities.APIVersions, as GROUP/VERSION or GROUP/VERSION/KIND")
}

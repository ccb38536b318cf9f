package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/manifest"
)

// An input is the flags that say what to read.
type input struct {
	// paths keeps -f, -k and --flux in the order given, for --order=document.
	paths       []manifest.Input
	configs     []string
	fluxSources map[string]string
	restrictor  string
	validate    bool
	charts      chartFlags
	noPrograms  bool
	// loaded is what was read, with the bare paths too.
	loaded []manifest.Input
}

type pathFlag struct {
	in   *input
	mode manifest.Mode
}

func (f pathFlag) String() string { return "" }
func (f pathFlag) Type() string   { return "path" }

func (f pathFlag) Set(path string) error {
	f.in.paths = append(f.in.paths, manifest.Input{Path: path, Mode: f.mode})
	return nil
}

func (a *app) inputFlags(command *cobra.Command) *input {
	in, flags := &input{}, command.Flags()
	defer startGroup(flags, readingFlags)()
	flags.VarP(pathFlag{in, manifest.Files}, "filename", "f", "read `PATH`: a file, a folder, a URL, or - for standard input; can be repeated")
	flags.VarP(pathFlag{in, manifest.Kustomize}, "kustomize", "k", "build `FOLDER` with kustomize; can be repeated")
	flags.Var(pathFlag{in, manifest.Flux}, "flux",
		"read `FOLDER`, the folder of one cluster in a Flux repository, and build the objects that Flux would apply; kdag cannot apply them to a real cluster")
	flags.StringToStringVar(&in.fluxSources, "flux-source", nil, "with --flux, read a Flux source from a local folder, as `NAME=FOLDER`")
	flags.BoolP("recursive", "R", true, "has no effect, because folders are always read recursively")
	flags.StringArrayVar(&in.configs, "config", nil, "read a Config from `FILE`, to order objects without editing them; can be repeated")
	choose(command, &in.restrictor, "load-restrictor", "", "whether a kustomization may read files outside its folder",
		"LoadRestrictionsRootOnly", "LoadRestrictionsNone")
	flags.BoolVar(&in.validate, "validate", true, "refuse unknown fields before any write; turn it off with --validate=false")
	in.charts.register(flags)
	complete(command, "environment", in.completeEnvironments)
	complete(command, "selector", a.completeFromInput(in, releasesAs("name=")))
	return in
}

func (in *input) with(args []string) []manifest.Input {
	inputs := slices.Clone(in.paths)
	for _, path := range args {
		inputs = append(inputs, manifest.Input{Path: path})
	}
	if in.charts.name != "" {
		inputs = append(inputs, manifest.Input{Path: in.charts.name, Chart: &manifest.Chart{}})
	}
	return inputs
}

func (in *input) hasFlux() bool {
	return slices.ContainsFunc(in.paths, func(path manifest.Input) bool { return path.Mode == manifest.Flux })
}

// refuseFlux returns an error if --flux was given. A command calls it before it connects to the user's cluster.
func (in *input) refuseFlux() error {
	if in.hasFlux() {
		return usage("--flux is never for a real cluster, where Flux applies these objects: use check, render, graph, why, " +
			"plan --offline, apply --sandbox or rehearse --from")
	}
	return nil
}

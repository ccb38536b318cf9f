package cli

import (
	"context"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/app/report"

	"github.com/spf13/cobra"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/object"
)

func (a *app) renderCommand() *cobra.Command {
	command := &cobra.Command{
		Use:        "render INPUT | --name SET",
		Short:      "Print the objects of an input, or of a stored revision, as YAML",
		Args:       inputArguments,
		SuggestFor: []string{"template"},
	}
	in := a.inputFlags(command)
	var o executor.Options
	var revision int
	a.nameFlag(command, &o.Name)
	command.Flags().Var(count{1, "", func(n int) { revision = n }}, "revision",
		"print revision `N` of the set; with --release, print revision N of that release (default: the latest)")
	complete(command, "revision", a.completeRevisions)
	complete(command, "release", completeFrom(a.releaseNames))
	notes := command.Flags().Bool("notes", false, "print each release's NOTES.txt, and no objects")
	command.RunE = action(func(ctx context.Context, args []string) (err error) {
		bundle := &object.Bundle{}
		switch stored := o.Name != "" || revision != 0; {
		case stored && len(in.with(args)) > 0:
			return usage("--name and --revision print what a set has stored, and take no input")
		case stored && len(in.charts.helm.Selectors) > 0:
			return usage("-l picks the releases of a helmfile; to print one that the set has stored, give --release")
		case stored:
			o.Release = in.charts.chart.Release
			err = a.onSet(ctx, &o, func(cluster *executor.Cluster, _ target) (err error) {
				bundle.Objects, err = cluster.Objects(ctx, revision, o)
				return err
			})
		default:
			bundle, err = a.load(ctx, in, args, a.defaultNamespace())
		}
		if err != nil {
			return err
		}
		if *notes {
			report.ReleaseNotes(a.stdout, bundle.Objects)
			return nil
		}
		return a.render(bundle)
	})
	return command
}

func (a *app) render(bundle *object.Bundle) error {
	var objects []*object.Object
	for _, o := range bundle.Objects {
		if o.ID.GroupKind() != kinds.Config {
			objects = append(objects, o)
			continue
		}
		// No cluster would take a Config, and the output may be going to kubectl.
		bundle.Warnings = append(bundle.Warnings, object.Fault{Source: o.Source,
			Message: "this Config is left out of the output; for its order and keep rules to hold, give it to kdag apply with --config"})
	}
	a.warn(warningsOf(bundle))
	return manifest.Write(a.stdout, objects)
}

package kfdef

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/input/kustomize"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A Reader expands a KfDef into the objects of its applications.
type Reader struct {
	*reader.Session
	Kustomize *kustomize.Reader
}

// Expand is as in [reader.Expander].
func (r Reader) Expand(_ context.Context, o *object.Object) ([]*unit.Unit, bool) {
	if o.GroupVersionKind().GroupKind() != kinds.KfDef {
		return nil, false
	}
	return []*unit.Unit{{Kind: unit.Build, Build: func(ctx context.Context, inflate unit.Inflater) ([]*object.Object, []object.Fault) {
		b := &build{Reader: r}
		objects := b.applications(ctx, o, inflate)
		return objects, b.report.Faults
	}}}, true
}

// A build is one run over a KfDef, with its own faults.
type build struct {
	Reader
	report reader.Report
}

// applications gives the objects of a KfDef's applications, in order.
func (b *build) applications(ctx context.Context, definition *object.Object, inflate unit.Inflater) []*object.Object {
	spec, problems := parseSpec(definition.Object)
	if b.report.RefuseAll(definition, problems) {
		return nil
	}
	if len(spec.Plugins)+len(spec.Secrets) > 0 {
		b.Warn(definition.SourceOf("spec", "plugins"), "KfDef: plugins and secrets are ignored; only the applications are installed")
	}
	checkouts := b.openRepos(ctx, definition, spec.Repos)
	defer func() {
		for _, checkout := range checkouts {
			if err := checkout.Close(); err != nil {
				b.Warn(definition.Source, "a temporary folder stays behind: "+err.Error())
			}
		}
	}()

	var objects []*object.Object
	for i, application := range spec.Applications {
		ref := application.KustomizeConfig.RepoRef
		checkout := checkouts[ref.Name]
		if checkout == nil {
			continue // its repo has the fault
		}
		folder, ok := checkout.Find(ref.Path)
		if !ok {
			at := definition.SourceOf("spec", "applications", strconv.Itoa(i), "kustomizeConfig", "repoRef", "path")
			b.report.Refuse(at, fmt.Sprintf("KfDef: the repo %s has no folder %s", ref.Name, ref.Path))
			continue
		}
		options := kustomize.Options{LoadAnywhere: true, Lenient: true,
			OutsideRoots: "is outside the KfDef's repos; --load-restrictor LoadRestrictionsNone allows that"}
		for _, repo := range checkouts {
			if !b.Options.LoadAnywhere {
				options.Roots = append(options.Roots, repo.Folder)
			}
		}
		options.Files, ok = b.generatedFiles(definition, spec, i, folder)
		if !ok {
			continue
		}
		if checkout.Archive != "" {
			options.Archives = map[string]string{checkout.Folder: checkout.Archive}
		}
		for _, o := range b.Kustomize.Build(ctx, &b.report, folder, options, inflate) {
			o.Source.Application, o.HomeNamespace = i+1, definition.GetNamespace()
			objects = append(objects, o)
		}
	}
	return objects
}

func (b *build) openRepos(ctx context.Context, definition *object.Object, repos []Repo) map[string]*Checkout {
	checkouts := map[string]*Checkout{}
	for i, repo := range repos {
		at := definition.SourceOf("spec", "repos", strconv.Itoa(i), "uri")
		if checkouts[repo.Name] != nil {
			b.report.Refuse(at, "KfDef: two repos are named "+repo.Name)
			continue
		}
		checkout, err := repo.Open(ctx, definition.Source.Base, b.Fetcher)
		if err != nil {
			b.report.Refuse(at, fmt.Sprintf("KfDef: %s: %v", fetch.ShownURL(repo.URI), err))
			continue
		}
		checkouts[repo.Name] = checkout
	}
	return checkouts
}

// generatedFiles gives what kfctl would have written into an application's folder.
func (b *build) generatedFiles(definition *object.Object, spec Spec, index int, folder string) (files map[string][]byte, ok bool) {
	application, at := spec.Applications[index], []string{"spec", "applications", strconv.Itoa(index), "kustomizeConfig"}
	customised := len(application.KustomizeConfig.Overlays)+len(application.KustomizeConfig.Parameters) > 0
	if own := kustomize.FileIn(folder) != ""; !hasBase(folder) || own && (spec.usesStacks() || !customised) {
		if customised {
			b.Warn(definition.SourceOf(at...), "KfDef: as in kfctl, overlays and parameters do nothing to a folder that is built by its own kustomization")
		}
		return nil, true
	}
	generator := Generator{Folder: folder, Name: definition.GetName(), Namespace: definition.GetNamespace(), Application: application, Fetcher: b.Fetcher}
	files, err := generator.Files()
	if overlay, is := errors.AsType[OverlayError](err); is {
		at = append(at, "overlays", strconv.Itoa(overlay.Index))
	}
	if err != nil {
		b.report.Refuse(definition.SourceOf(at...), "KfDef: "+err.Error())
	}
	return files, err == nil
}

package manifest

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"kdag.dev/kdag/manifest/internal/document"
	"kdag.dev/kdag/manifest/internal/kfdef"
	"kdag.dev/kdag/manifest/internal/kustomize"
)

// buildKfDef gives the objects of a KfDef's applications, in order.
func (l *loader) buildKfDef(ctx context.Context, definition *Object, merges []*merge) []*Object {
	spec, problems := kfdef.Parse(definition.Object)
	if l.refuseAll(definition, problems) {
		return nil
	}
	if len(spec.Plugins)+len(spec.Secrets) > 0 {
		l.warn(definition.SourceOf("spec", "plugins"), "KfDef: plugins and secrets are ignored; only the applications are installed")
	}
	checkouts := l.openRepos(ctx, definition, spec.Repos)
	defer func() {
		for _, checkout := range checkouts {
			if err := checkout.Close(); err != nil {
				l.warn(definition.Source, "a temporary folder stays behind: "+err.Error())
			}
		}
	}()

	var objects []*Object
	for i, application := range spec.Applications {
		ref := application.KustomizeConfig.RepoRef
		checkout := checkouts[ref.Name]
		if checkout == nil {
			continue // its repo has the fault
		}
		folder, ok := checkout.Find(ref.Path)
		if !ok {
			at := definition.SourceOf("spec", "applications", strconv.Itoa(i), "kustomizeConfig", "repoRef", "path")
			l.refuse(at, fmt.Sprintf("KfDef: the repo %s has no folder %s", ref.Name, ref.Path))
			continue
		}
		options := kustomize.Options{LoadAnywhere: true, Lenient: true}
		if options.Files, ok = l.generatedFiles(definition, spec, i, folder); !ok {
			continue
		}
		if checkout.Archive != "" {
			options.Archives = map[string]string{checkout.Folder: checkout.Archive}
		}
		for _, o := range l.build(ctx, folder, options, merges) {
			o.Source.Application, o.homeNamespace = i+1, definition.GetNamespace()
			objects = append(objects, o)
		}
	}
	return objects
}

func (l *loader) openRepos(ctx context.Context, definition *Object, repos []kfdef.Repo) map[string]*kfdef.Checkout {
	checkouts := map[string]*kfdef.Checkout{}
	for i, repo := range repos {
		at := definition.SourceOf("spec", "repos", strconv.Itoa(i), "uri")
		if checkouts[repo.Name] != nil {
			l.refuse(at, "KfDef: two repos are named "+repo.Name)
			continue
		}
		checkout, err := repo.Open(ctx, definition.Source.Base, &l.budget)
		if err != nil {
			l.refuse(at, fmt.Sprintf("KfDef: %s: %v", document.ShownURL(repo.URI), err))
			continue
		}
		checkouts[repo.Name] = checkout
	}
	return checkouts
}

// generatedFiles gives what kfctl would have written into an application's folder.
func (l *loader) generatedFiles(definition *Object, spec kfdef.Spec, index int, folder string) (files map[string][]byte, ok bool) {
	application, at := spec.Applications[index], []string{"spec", "applications", strconv.Itoa(index), "kustomizeConfig"}
	customised := len(application.KustomizeConfig.Overlays)+len(application.KustomizeConfig.Parameters) > 0
	if own := kustomize.FileIn(folder) != ""; !kfdef.HasBase(folder) || own && (spec.UsesStacks() || !customised) {
		if customised {
			l.warn(definition.SourceOf(at...), "KfDef: as in kfctl, overlays and parameters do nothing to a folder that is built by its own kustomization")
		}
		return nil, true
	}
	generator := kfdef.Generator{Folder: folder, Name: definition.GetName(), Namespace: definition.GetNamespace(), Application: application, Budget: &l.budget}
	files, err := generator.Files()
	if overlay, is := errors.AsType[kfdef.OverlayError](err); is {
		at = append(at, "overlays", strconv.Itoa(overlay.Index))
	}
	if err != nil {
		l.refuse(definition.SourceOf(at...), "KfDef: "+err.Error())
	}
	return files, err == nil
}

package kustomize

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/unit"
)

// transform applies a kustomization to some manifests, which become its only resources. It can read no file.
func transform(ctx context.Context, manifests []byte, k types.Kustomization) (_ []byte, err error) {
	select {
	case buildLock <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() {
		<-buildLock
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize crashed on this input: %v", cause)
		}
	}()
	k.Resources = []string{"manifests.yaml"}
	text, err := yaml.Marshal(k)
	files := filesys.MakeFsInMemory()
	if err := errors.Join(err, files.WriteFile("/kustomization.yaml", text), files.WriteFile("/manifests.yaml", manifests)); err != nil {
		return nil, err
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, "/")
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}

// Filter returns a kustomization as a step after a chart's render.
func Filter(k types.Kustomization) chart.Filter {
	// A patch with no target is an error if it matches nothing, and the files of crds/ are patched apart from the templates.
	with := func(forCRDs bool) func(context.Context, []byte) ([]byte, error) {
		part := k
		part.Patches = slices.DeleteFunc(slices.Clone(k.Patches), func(p types.Patch) bool { return p.Target == nil })
		for _, p := range k.Patches {
			var head metav1.PartialObjectMetadata
			switch err := yaml.Unmarshal([]byte(p.Patch), &head); {
			case p.Target != nil:
			case err == nil && head.Kind == kinds.CRD.Kind:
				p.Target = &types.Selector{ResId: resid.NewResIdKindOnly(head.Kind, head.Name)}
				fallthrough
			case !forCRDs:
				part.Patches = append(part.Patches, p)
			}
		}
		return func(ctx context.Context, manifests []byte) ([]byte, error) {
			patched, err := transform(ctx, manifests, part)
			if err != nil {
				return nil, fmt.Errorf("its patches cannot be applied: %w", err)
			}
			return patched, nil
		}
	}
	return chart.Filter{Digest: unit.Hash(k), Apply: with(false), ApplyToCRDs: with(true)}
}

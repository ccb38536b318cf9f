// Package kustomize builds a kustomization in process. Kustomize reads through a
// layer that limits what it reads, notes where each object came from and adjusts
// files in memory; nothing on disk is changed.
package kustomize

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/object"
)

// Options adjust a build.
type Options struct {
	Fetcher      *fetch.Fetcher
	LoadAnywhere bool
	// Roots, unless it is nil, are the only local folders that LoadAnywhere opens.
	Roots []string
	// OutsideRoots is what a fault says of a path in none of them.
	OutsideRoots string
	Settings     []Setting
	// Archives gives, for each folder that an archive was unpacked into, the
	// name under which to show it.
	Archives map[string]string
	// Files stand in for those at some paths, which need not exist.
	Files map[string][]byte
	// Lenient passes over what kustomize 3, which kfctl had, passed over.
	Lenient bool
	// Inflate renders an entry of helmCharts, on the goroutine that started the build. The objects are the layer's to change.
	Inflate func(Chart) []Object
}

// An Origin is a place in a file, named as the user would open it.
type Origin struct {
	File string
	Line int
	Base string // the folder of the kustomization that lists it

	Document *document.Document // nil for a generator
	Within   []string           // the path in Document to an item of a List

	// These pass through from Inflate.
	Release              *object.Release
	FromCRDs, CreateOnly bool
}

// An Object is one that kustomize built.
type Object struct {
	Origin
	Fields map[string]any
}

// A Fault is one thing wrong with a tree.
type Fault struct {
	Origin
	Message string
}

// A Result holds as much as could be built, and the faults in the rest.
type Result struct {
	Objects  []Object
	Withheld []Origin // the resources that isForKdag kept from kustomize
	Faults   []Fault
	// Complete is set if kustomize ran to its end.
	Complete bool
	// Deprecated gives the deprecated fields of each kustomization that has any.
	Deprecated map[string][]string
	// Generators gives, for the name of each ConfigMap generator, the places that create it.
	Generators map[string][]string
}

// buildLock lets one build run at a time: kustomize keeps its schema in a global.
var buildLock = make(chan struct{}, 1)

// buildTree builds a folder or a git URL. Its only error is that of ctx.
func buildTree(ctx context.Context, target string, o Options) (*Result, error) {
	select {
	case buildLock <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Kustomize takes no context, so it runs on a goroutine that may outlive this call. It stops at its next read.
	// Inflate changes the caller's state, so it must not run there.
	inflate, charts, inflated := o.Inflate, make(chan Chart), make(chan []Object, 1)
	o.Inflate = func(chart Chart) []Object {
		select {
		case charts <- chart:
			return <-inflated
		case <-ctx.Done():
			return nil
		}
	}
	done := make(chan *Result, 1)
	go func() {
		defer func() { <-buildLock }()
		done <- newLayer(ctx, target, o).build(target)
	}()
	for {
		select {
		case chart := <-charts:
			inflated <- inflate(chart)
		case result := <-done:
			return result, ctx.Err()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (l *layer) build(target string) *Result {
	resources, err := l.run(target)
	if err == nil {
		err = l.collect(resources)
	}
	l.result.Complete = err == nil
	// A fault that the layer found is the more exact, and is likely the cause.
	if err != nil && len(l.result.Faults) == 0 {
		l.explain(err)
	}
	return &l.result
}

func (l *layer) run(target string) (_ resmap.ResMap, err error) {
	defer func() {
		l.silencer.restore()
		if l.changesSchema {
			openapi.ResetOpenAPI()
		}
		if cause := recover(); cause != nil {
			err = fmt.Errorf("crashed on this input: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // as in kubectl
	if l.options.LoadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return krusty.MakeKustomizer(options).Run(l, target)
}

func (l *layer) collect(built resmap.ResMap) error {
	resources := built.Resources()
	built.Clear()
	decoder := document.NewDecoder(&l.options.Fetcher.Budget)
	for i, resource := range resources {
		resources[i] = nil // its tree is many times the size of the object
		quoteDataKeys(&resource.RNode)
		text, err := resource.MarshalJSON()
		if err != nil {
			return fmt.Errorf("%s: %w", resource.CurId(), err)
		}
		value, fault := decoder.Decode(document.JSON(text))
		if fault != nil {
			return fmt.Errorf("%s: %s", resource.CurId(), fault.Message)
		}
		fields, _ := value.(map[string]any)
		l.result.Objects = append(l.result.Objects, Object{Origin: l.takeStamp(fields), Fields: fields})
	}
	return nil
}

// quoteDataKeys makes each key of a ConfigMap or a Secret a string. A generator leaves one such as 9000 a number, which JSON cannot have as a key.
func quoteDataKeys(resource *kyaml.RNode) {
	for _, section := range []string{"data", "binaryData"} {
		if keys := resource.Field(section); keys != nil && keys.Value.YNode().Kind == kyaml.MappingNode {
			for pair := range slices.Chunk(keys.Value.YNode().Content, 2) {
				pair[0].Tag, pair[0].Style = kyaml.NodeTagString, kyaml.DoubleQuotedStyle
			}
		}
	}
}

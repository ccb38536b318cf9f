// Package files reads plain manifests: a file, a folder, a URL or the standard input.
package files

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/input/kustomize"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A Reader takes any input that no other reader has taken.
type Reader struct{ *reader.Session }

// Read is as in [reader.Reader].
func (r Reader) Read(ctx context.Context, in object.Input) ([]*unit.Unit, bool) {
	var parts []reader.Part
	switch path := filepath.Clean(in.Path); {
	case in.Path == "":
		r.Refuse(object.Source{}, "an input's path is empty")
	case in.Path == "-" || fetch.IsURL(in.Path):
		parts = r.readFile(ctx, in.Path)
	case fetch.IsFolder(path):
		parts = r.readFolder(ctx, path, map[string]bool{})
	default:
		parts = r.readFile(ctx, path)
	}
	objects := r.Decode(ctx, &r.Fetcher.Budget, parts)
	isOther := func(o *object.Object) bool { return o.GroupVersionKind().GroupKind() != kinds.Config }
	if i := slices.IndexFunc(objects, isOther); in.Mode == object.Configs && i >= 0 {
		r.Refuse(objects[i].Source, "--config takes objects of kind Config, kdag.dev/v1, and this is a "+objects[i].GetKind())
		objects = nil
	}
	return []*unit.Unit{{Kind: unit.Objects, Objects: objects}}, true
}

func (r Reader) readFile(ctx context.Context, location string) []reader.Part {
	data, err := r.Fetcher.Get(ctx, location)
	if err == nil {
		var secrets []string
		data, secrets, err = r.Decrypt(ctx, location, data)
		r.Decrypted = append(r.Decrypted, secrets...)
	}
	if err != nil {
		r.Refuse(reader.SourceOf(location), err.Error())
		return nil
	}
	return r.Split(reader.SourceOf(location), data)
}

// readFolder reads a tree in the order of its names. It follows links, and
// visited keeps it out of loops.
func (r Reader) readFolder(ctx context.Context, folder string, visited map[string]bool) []reader.Part {
	resolved, err := resolve(folder)
	if err != nil {
		r.Refuse(object.Source{File: folder}, fetch.WithoutPath(err).Error())
		return nil
	}
	if visited[resolved] || ctx.Err() != nil {
		return nil
	}
	visited[resolved] = true

	// The files of these two are patches and templates, and would each be refused.
	if file := kustomize.FileIn(folder); file != "" {
		r.Refuse(object.Source{File: file}, "this folder is a kustomization, not plain manifests: build it with -k "+folder)
		return nil
	}
	if chart := filepath.Join(folder, "Chart.yaml"); fetch.IsFile(chart) {
		r.Refuse(object.Source{File: chart}, "this folder is a Helm chart, not plain manifests: give it as a path of its own, without -f")
		return nil
	}

	entries, err := os.ReadDir(folder)
	if err != nil {
		r.Refuse(object.Source{File: folder}, fetch.WithoutPath(err).Error())
	}
	var parts []reader.Part
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		switch info, err := os.Stat(path); {
		case err == nil && info.IsDir():
			parts = append(parts, r.readFolder(ctx, path, visited)...)
		case document.HasExtension(path) && (err != nil || info.Mode().IsRegular()):
			parts = append(parts, r.readFile(ctx, path)...)
		}
	}
	return parts
}

func resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

package manifest

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"kdag.dev/kdag/manifest/internal/document"
	"kdag.dev/kdag/manifest/internal/helmfile"
	"kdag.dev/kdag/manifest/internal/kustomize"
)

const stdinName = "<stdin>"

// A part is one step of the input: a document, a kustomization to build, or a chart to render.
type part struct {
	source        Source
	document      *document.Document
	kustomization string
	chart         *rendering

	template string   // that helm template's comment names
	release  *Release // of a helmfile's folder of manifests
}

// gather reads every input and cuts it into parts, in order.
func (l *loader) gather(ctx context.Context, inputs []Input) []part {
	var parts []part
	for _, input := range inputs {
		parts = append(parts, l.gatherInput(ctx, input)...)
	}
	if l.options.Helm.Environment != "" && !l.readHelmfile {
		l.refuse(Source{}, "--environment is for a helmfile, and the input has none")
	}
	return parts
}

func (l *loader) gatherInput(ctx context.Context, input Input) []part {
	path := input.Path
	switch {
	case input.IsChart():
		return l.gatherChart(ctx, input)
	case input.Mode != Files && isKustomizationFile(path) && !document.IsURL(path):
		return []part{{kustomization: filepath.Dir(path)}}
	case input.Mode == Kustomize, input.Mode == Auto && kustomize.FileIn(path) != "":
		return []part{{kustomization: path}}
	case path == "-":
		data, err := l.readStdin(ctx)
		return l.split(Source{File: stdinName}, data, err)
	case document.IsURL(path):
		data, err := l.budget.Download(ctx, path)
		shown := document.ShownURL(path)
		return l.split(Source{File: shown, Base: shown[:strings.LastIndex(shown, "/")]}, data, err)
	case path == "":
		l.refuse(Source{}, "an input's path is empty")
		return nil
	}
	path = filepath.Clean(path)
	if file := helmfile.Find(path); file != "" {
		return l.gatherHelmfile(ctx, file)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return l.gatherFolder(ctx, path, map[string]bool{})
	}
	parts := l.gatherFile(path)
	if slices.ContainsFunc(parts, func(p part) bool { return helmfile.Is(p.document.Text) }) {
		return l.gatherHelmfile(ctx, path)
	}
	return parts
}

func (l *loader) gatherFile(path string) []part {
	data, err := l.budget.ReadFile(path)
	return l.split(Source{File: path, Base: filepath.Dir(path)}, data, err)
}

// gatherFolder reads a tree in the order of its names. It follows links, and
// visited keeps it out of loops.
func (l *loader) gatherFolder(ctx context.Context, folder string, visited map[string]bool) []part {
	resolved, err := resolve(folder)
	if err != nil {
		l.refuse(Source{File: folder}, document.WithoutPath(err).Error())
		return nil
	}
	if visited[resolved] || ctx.Err() != nil {
		return nil
	}
	visited[resolved] = true

	// The files of these two are patches and templates, and would each be refused.
	if file := kustomize.FileIn(folder); file != "" {
		l.refuse(Source{File: file}, "this folder is a kustomization, not plain manifests: build it with -k "+folder)
		return nil
	}
	if chart := filepath.Join(folder, "Chart.yaml"); isFile(chart) {
		l.refuse(Source{File: chart}, "this folder is a Helm chart, not plain manifests: give it as a path of its own, without -f")
		return nil
	}

	entries, err := os.ReadDir(folder)
	if err != nil {
		l.refuse(Source{File: folder}, document.WithoutPath(err).Error())
	}
	var parts []part
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		switch info, err := os.Stat(path); {
		case err == nil && info.IsDir():
			parts = append(parts, l.gatherFolder(ctx, path, visited)...)
		case document.HasExtension(path) && (err != nil || info.Mode().IsRegular()):
			parts = append(parts, l.gatherFile(path)...)
		}
	}
	return parts
}

// readStdin gives up when ctx ends, since a terminal may never send an end of file.
func (l *loader) readStdin(ctx context.Context) ([]byte, error) {
	if l.options.Stdin == nil {
		return nil, errors.New("there is no standard input to read")
	}
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = l.budget.Read(l.options.Stdin)
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// split takes the outcome of reading one file.
func (l *loader) split(file Source, data []byte, err error) []part {
	if err == nil {
		data, err = document.Text(data)
	}
	if err != nil {
		l.refuse(file, err.Error())
		return nil
	}
	if before, _, found := bytes.Cut(data, []byte("\uFFFD")); found {
		at := file
		at.Line = 1 + bytes.Count(before, []byte("\n"))
		l.warn(at, "a character here is not UTF-8 and reads as U+FFFD; save the file as UTF-8")
	}
	documents := document.Split(data)
	parts := make([]part, len(documents))
	for i, d := range documents {
		file.Line = d.Line
		parts[i] = part{source: file, document: d}
	}
	noteTemplates(data, parts)
	return parts
}

func isKustomizationFile(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) && isFile(path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

package kustomize

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
)

// A layer is the file system that kustomize sees. A kustomization is read before
// the files that it names, so the layer knows what each file is for.
type layer struct {
	filesys.FileSystem

	ctx     context.Context // FileSystem's methods take none
	options Options
	result  Result
	names   names

	root           Origin              // the first kustomization
	listedBy       map[string][]string // the folders whose resource a file is about to be
	patches        map[string]bool
	configurations map[string]bool
	data           map[string]bool // files for generators, which may hold anything
	downloads      map[string]download
	origins        []Origin          // by stamp
	inherited      map[string]string // the namespace that its overlay gives each folder

	secrets       secrets
	silencer      silencer
	changesSchema bool
}

// A download is a resource given by URL, or a rendered chart, which the layer serves as a file.
type download struct {
	shown    string
	data     []byte
	rendered bool // and so stamped already
}

var errRefused = errors.New("refused, with a fault")

func newLayer(ctx context.Context, target string, o Options) *layer {
	l := &layer{
		FileSystem:     filesys.MakeFsOnDisk(),
		ctx:            ctx,
		options:        o,
		result:         Result{Deprecated: map[string][]string{}, Generators: map[string][]string{}},
		names:          newNames(target, o.Archives),
		listedBy:       map[string][]string{},
		patches:        map[string]bool{},
		configurations: map[string]bool{},
		data:           map[string]bool{},
		downloads:      map[string]download{},
		inherited:      map[string]string{},
	}
	l.root.File = l.names.show(l.names.root)
	if isRemote(target) {
		l.root.File = fetch.ShownURL(target)
		l.expectClones([]string{target})
	}
	return l
}

// CleanedAbs lets a download pass for a file in its kustomization's folder.
func (l *layer) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, ok := l.downloads[path]; ok {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	return l.FileSystem.CleanedAbs(path)
}

// ReadFile gives a file as kustomize should see it.
func (l *layer) ReadFile(path string) ([]byte, error) {
	if err := l.ctx.Err(); err != nil {
		return nil, err
	}
	if d := l.downloads[path]; d.rendered {
		return d.data, nil
	}
	data, file, err := l.readRaw(path)
	if err != nil {
		return nil, err
	}
	key := fetch.RealPath(path)
	isKustomization := hasKustomizationName(path)
	listers := l.listedBy[key]
	if len(listers) == 0 && !isKustomization && !l.patches[key] && (l.data[key] || !document.HasExtension(path)) {
		if !l.data[key] && !l.admitAll(file, data, false) {
			return nil, errRefused
		}
		return data, nil
	}

	text, err := document.Text(data)
	switch {
	case err != nil:
		return nil, err
	case len(listers) > 0:
		// Resources are read first, so a later read is for another purpose.
		file.Base, l.listedBy[key] = listers[len(listers)-1], listers[:len(listers)-1]
		return l.resources(file, text), nil
	case !l.admitAll(file, text, isKustomization || l.patches[key]):
		return nil, errRefused
	case isKustomization:
		return l.kustomization(filepath.Dir(path), file, text)
	case l.configurations[key] && l.options.Lenient:
		return withoutIndexedPaths(text)
	}
	return literalSelectors(text), nil
}

func (l *layer) readRaw(path string) ([]byte, Origin, error) {
	if d, ok := l.downloads[path]; ok {
		return d.data, Origin{File: d.shown}, nil
	}
	for given, data := range l.options.Files {
		if filepath.Base(given) == filepath.Base(path) && fetch.RealPath(filepath.Dir(given)) == fetch.RealPath(filepath.Dir(path)) {
			return data, Origin{File: l.names.show(path), Base: l.names.show(filepath.Dir(path))}, nil
		}
	}
	// Kustomize learns that an entry is a folder by failing to read it.
	if !l.Exists(path) || l.IsDir(path) {
		return nil, Origin{}, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	file := Origin{File: l.names.show(path), Base: l.names.show(filepath.Dir(path))}
	if !l.mayRead(path) {
		l.refuse(l.root, 0, l.names.show(path)+" "+l.options.OutsideRoots)
		return nil, file, errRefused
	}
	data, err := l.options.Fetcher.ReadFile(path)
	if err != nil {
		l.refuse(file, 0, err.Error())
	}
	return data, file, err
}

// mayRead reports whether a path is in one of the Roots, or in a clone that kustomize has made of a remote base.
func (l *layer) mayRead(path string) bool {
	inTemp, isTemporary := fetch.RelativeTo(fetch.RealPath(os.TempDir()), fetch.RealPath(path))
	return l.options.Roots == nil || isTemporary && strings.HasPrefix(inTemp, "kustomize-") || slices.ContainsFunc(l.options.Roots, func(root string) bool {
		return fetch.Within(root, path)
	})
}

func (l *layer) refuse(file Origin, line int, message string) {
	file.Line = line
	l.result.Faults = append(l.result.Faults, Fault{Origin: file, Message: message})
}

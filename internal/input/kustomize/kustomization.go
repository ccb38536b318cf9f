package kustomize

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/fetch"
)

// A kustomizationFile is one kustomization, with its place.
type kustomizationFile struct {
	types.Kustomization

	folder  string // on disk
	file    Origin
	written *document.Document
}

func (k *kustomizationFile) lineOf(field string, index int) int {
	return k.written.LineOf(field, strconv.Itoa(index))
}

func (k *kustomizationFile) path(entry string) string {
	return fetch.RealPath(fetch.PathFrom(k.folder, entry))
}

// kustomization notes what a kustomization's files are for, and adjusts it.
func (l *layer) kustomization(folder string, file Origin, text []byte) ([]byte, error) {
	if l.root.Base == "" {
		l.root = file
	}
	documents := document.Split(text)
	if len(documents) == 0 {
		l.refuse(file, 0, "the kustomization is empty")
		return nil, errRefused
	}
	k := &kustomizationFile{folder: folder, file: file, written: documents[0]}
	if !l.parse(k) {
		return nil, errRefused
	}
	l.noteDeprecated(k)
	l.changesSchema = l.changesSchema || len(k.OpenAPI) > 0

	var clones []string
	k.Resources = l.entries(k, "resources", k.Resources, &clones)
	k.Bases = l.entries(k, "bases", k.Bases, &clones)
	l.entries(k, "components", k.Components, &clones)
	l.expectClones(clones)
	k.FixKustomization()
	l.inflateCharts(k)
	l.notePatches(k)
	for _, path := range k.Configurations {
		l.configurations[k.path(path)] = true
	}
	l.generators(k)

	// Without this, one whose lists are all empty would now read as an empty file.
	k.MetaData = &types.ObjectMeta{Name: "kustomization"}
	adjusted, err := json.Marshal(k.Kustomization)
	return literalSelectors(adjusted), err
}

func (l *layer) parse(k *kustomizationFile) bool {
	if err := k.Unmarshal(k.written.Text); err != nil {
		line, message := k.written.Line, l.secrets.hide(strings.ReplaceAll(err.Error(), "json: ", ""))
		if _, quoted, ok := strings.Cut(message, "unknown field "); ok {
			field := strings.Trim(quoted, `"`)
			line, ok = k.written.OnlyLineWith(field + ":")
			if !ok {
				line = k.written.LineOf(field)
			}
		}
		l.refuse(k.file, line, message)
		return false
	}
	return true
}

func (l *layer) noteDeprecated(k *kustomizationFile) {
	var fields []string
	for field, used := range map[string]bool{
		"bases":                 k.Bases != nil,
		"commonLabels":          k.CommonLabels != nil,
		"imageTags":             k.ImageTags != nil,
		"patchesJson6902":       k.PatchesJson6902 != nil,
		"patchesStrategicMerge": k.PatchesStrategicMerge != nil,
		"vars":                  k.Vars != nil,
	} {
		if used {
			fields = append(fields, field)
		}
	}
	if len(fields) > 0 {
		l.result.Deprecated[k.file.File] = fields
		l.silencer.start()
	}
}

// entries goes through a list of files, folders and URLs, and gives those that exist.
func (l *layer) entries(k *kustomizationFile, field string, entries []string, clones *[]string) []string {
	var kept []string
	for i, entry := range entries {
		var err error
		switch {
		case fetch.IsURL(entry) && document.HasExtension(fetch.ShownURL(entry)):
			entry, err = l.download(k, entry)
		case isRemote(entry):
			*clones = append(*clones, entry)
		default:
			var info os.FileInfo
			info, err = os.Stat(k.path(entry))
			if err == nil && !info.IsDir() {
				l.listedBy[k.path(entry)] = append(l.listedBy[k.path(entry)], k.file.Base)
			} else {
				l.inherited[k.path(entry)] = l.namespaceOf(k)
			}
		}
		if err != nil {
			l.refuse(k.file, k.lineOf(field, i), fmt.Sprintf("%s: %v", fetch.ShownURL(entries[i]), fetch.WithoutPath(err)))
			continue
		}
		kept = append(kept, entry)
	}
	return kept
}

// download fetches a resource here, as kustomize would do so past the limits.
func (l *layer) download(k *kustomizationFile, address string) (entry string, err error) {
	data, err := l.options.Fetcher.Get(l.ctx, address)
	if err != nil {
		return "", err
	}
	entry = fmt.Sprintf(".download-%d.yaml", len(l.downloads))
	l.downloads[k.path(entry)] = download{shown: fetch.ShownURL(address), data: data}
	l.listedBy[k.path(entry)] = []string{k.file.Base}
	return entry, nil
}

func (l *layer) notePatches(k *kustomizationFile) {
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) {
		if patch.Path != "" {
			l.patches[k.path(patch.Path)] = true
		}
	}
	for _, patch := range k.PatchesStrategicMerge {
		l.patches[k.path(string(patch))] = true
	}
}

func (l *layer) expectClones(addresses []string) {
	// Kustomize goes depth first, so these come before those already expected.
	l.names.expected = append(addresses, l.names.expected...)
	for _, address := range addresses {
		l.secrets.noteURL(address)
		if strings.HasPrefix(strings.ToLower(address), "git::") {
			l.silencer.start()
		}
	}
}

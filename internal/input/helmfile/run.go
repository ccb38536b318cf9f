package helmfile

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/object"
)

// runHelmfile has the helmfile program read a file. helmfile build gives the releases with their settings,
// and helmfile template gives, through the recorder, the values and patches of those that the run is about.
func (l *loader) runHelmfile(ctx context.Context, path, reason string) {
	at := object.Source{File: path}
	if _, err := exec.LookPath("helmfile"); err != nil {
		l.refuse(at, "%s, so the helmfile program must resolve it, and there is none on PATH", reason)
		return
	}
	if l.helm.BeforeHelmfile == nil {
		l.warn(at, "helmfile was run on this file, and has run any exec calls and prepare hooks in it")
	} else if err := l.helm.BeforeHelmfile(path); err != nil {
		l.refuse(at, "%s, and %v", reason, err)
		return
	}
	rec, err := newRecorder(l.Session, helmfileInput{flags: l.globalFlags(path)})
	if err != nil {
		l.refuse(at, "%v", err)
		return
	}
	output, err := rec.run(ctx, rec.given, "build")
	l.hidden, l.downloads = slices.Clone(rec.decrypted), rec.path(downloadsFolder)
	if err != nil {
		l.refuse(at, "helmfile build failed: %v", err)
		return
	}
	states, decryptedByBuild := l.addBuilt(path, output), len(rec.decrypted)
	l.hideSecretsInBuilt(states)
	for _, s := range states {
		s.environment = l.environmentOf(s, true)
	}
	l.choose()
	wanted := slices.DeleteFunc(slices.Clone(l.releases), func(r *Release) bool { return !r.isWanted() })
	if l.failed || len(wanted) == 0 {
		return
	}
	if l.hasSecretSetting(wanted) {
		err = l.templateWithoutSettings(ctx, rec, wanted)
	} else {
		_, err = rec.run(ctx, rec.given, slices.Concat(templateArgs, l.selectorFlags(wanted))...)
	}
	l.hidden = append(l.hidden, rec.decrypted[decryptedByBuild:]...)
	if err != nil {
		l.refuse(at, "helmfile template failed: %v", err)
		return
	}
	for _, r := range wanted {
		l.completeRecorded(r, rec.callFor(r))
	}
}

var templateArgs = []string{"template", "--skip-deps", "--allow-no-matching-release"}

// selectorFlags names the releases of a run with -l.
func (l *loader) selectorFlags(wanted []*Release) (flags []string) {
	for _, r := range wanted {
		if len(l.helm.Selectors) > 0 {
			flags = append(flags, "--selector", strings.TrimSuffix("name="+r.Name+",namespace="+r.Namespace, ",namespace="))
		}
	}
	return flags
}

func (l *loader) globalFlags(path string) []string {
	flags := []string{"--file", path, "--environment", l.helm.Environment}
	if l.helm.Namespace != "" {
		flags = append(flags, "--namespace", l.helm.Namespace)
	}
	for _, value := range l.helm.StateValues {
		flags = append(flags, "--state-values-set", value)
	}
	for _, file := range l.helm.StateValuesFiles {
		flags = append(flags, "--state-values-file", file)
	}
	return flags
}

var sourceLine = regexp.MustCompile(`(?m)^#  Source: (.+)$`)

// addBuilt reads what helmfile build has printed: a document for each file, in the order in which helmfile would sync them.
func (l *loader) addBuilt(given string, output []byte) (states []*state) {
	var earlier []*Release
	sources := sourceLine.FindAllSubmatchIndex(output, -1)
	for i, source := range sources {
		end, known := len(output), len(l.releases)
		if i+1 < len(sources) {
			end = sources[i+1][0]
		}
		for _, d := range document.Split(output[source[1]:end]) {
			s, fault := parse(string(output[source[2]:source[3]]), d, &l.Fetcher.Budget)
			if fault != nil {
				l.refuse(object.Source{File: given}, "what helmfile build printed cannot be read: %s", fault.Message)
				continue
			}
			// For the files of a folder, the comment has the working directory twice.
			if filepath.IsAbs(s.FilePath) {
				s.file = s.FilePath
			}
			s.file, s.built = shown(s.file, given), true
			l.add(s)
			states = append(states, s)
		}
		if added := l.releases[known:]; len(added) > 0 {
			for _, r := range added {
				r.Earlier = earlier
			}
			earlier = added
		}
	}
	// A sub-file's selectors may leave out a release that another needs. helmfile has refused a need that is not in the file at all.
	for _, r := range l.releases {
		r.Needs = slices.DeleteFunc(r.Needs, func(n Need) bool {
			return !slices.ContainsFunc(l.releases, func(other *Release) bool { return other.Name == n.Name && other.Namespace == n.Namespace })
		})
	}
	return states
}

// shown gives helmfile's absolute path in the form of the one that the user gave.
func shown(absolute, given string) string {
	workDir, err := os.Getwd()
	if err != nil || filepath.IsAbs(given) {
		return absolute
	}
	if relative, err := filepath.Rel(workDir, absolute); err == nil {
		return relative
	}
	return absolute
}

// completeRecorded gives a release what helmfile has handed to Helm for it.
func (l *loader) completeRecorded(r *Release, call *templateCall) {
	if call == nil {
		l.refuse(r.Source, "helmfile template did not render the release %s", r.Name)
		return
	}
	r.APIVersions, r.PostRenderer.Args, r.SecretRefs = nil, nil, l.secretRefs(r.state, r.written)
	l.applyFlags(r, call.dir, call.flags)
	r.Values = nil
	for i, text := range call.values {
		r.Values = append(r.Values, Values{Source: r.Source, Path: r.valuesFile(i, len(call.values)), Text: text})
	}
	l.applyFlags(r, call.dir, splitWords(r.state.Defaults.SyncArgs))
	r.Patches, r.manifestTemplates = call.chart.patches, manifestTemplates(r.Chart.Chart)
	// kdag fetches and patches the chart itself. It takes helmfile's copy only where helmfile alone can make it.
	switch location := r.Chart.Chart; {
	case call.chart.kustomization != "":
		if needsGoGetter(location) {
			r.Chart.Chart = call.chart.kustomization
		}
	case needsGoGetter(location) && call.chart.files != nil, len(r.manifestTemplates) > 0, call.chart.isOriginal:
		r.Chart.Snapshot, r.Chart.Dependencies = call.chart.files, nil
		if call.chart.isOriginal && needsGoGetter(location) {
			r.Chart.Chart = call.chart.path
		}
	}
	r.ManifestSecrets = l.secretsInManifests(r)
}

// valuesFile names the file that one of a call's values came from, where it is known, for the sake of error messages.
func (r *Release) valuesFile(i, count int) string {
	if entries := slices.Concat(r.written.Values, r.written.Secrets); len(entries) == count {
		if files := r.state.filesOf(r.written, entries[i].Value); len(files) == 1 && !isTemplate(files[0]) {
			return files[0]
		}
	}
	return ""
}

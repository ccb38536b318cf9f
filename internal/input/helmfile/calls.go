package helmfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/fetch"
)

// A templateCall is what helmfile has handed to helm template for one release.
type templateCall struct {
	dir   string
	flags []string
	// values has the content of each values file, in order.
	values [][]byte
	chart  *preparedChart
}

// A preparedChart is what helmfile has made of a release's chart, in a folder of its own if it patches that.
type preparedChart struct {
	path string
	// files are those that the folder had before any patch. It is nil if the chart is no folder.
	files *chart.Chart
	// isOriginal is set if the folder is the release's own, and no copy.
	isOriginal bool
	// kustomization is the folder that it was built from, if any.
	kustomization string
	patches       types.Kustomization
}

// stubManifest stands for the output of each render. helmfile only passes it on, and kdag renders the charts later, for the cluster.
const stubManifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: stub}}\n"

// stubMark is a file in the chart that stands for each one that helmfile pulls.
const stubMark = "kdag-stub"

// answer returns what helm or kustomize would print.
func (r *recorder) answer(ctx context.Context, dir, program string, args []string) (string, error) {
	var global []string
	for len(args) > 2 && strings.HasPrefix(args[0], "--kube") {
		global, args = append(global, args[:2]...), args[2:]
	}
	from := func(path string) string { return filepath.Clean(fetch.PathFrom(dir, path)) }
	switch command := strings.Join(append([]string{program}, args[:min(len(args), 2)]...), " ") + " "; {
	case strings.HasPrefix(command, "helm version "):
		return "v3.19.0", nil // with Helm 4, helmfile would drop the path of a post-renderer
	case strings.HasPrefix(command, "kustomize version "):
		return "v5.0.0", nil
	case program == "kustomize" && slices.Contains(args, "build"):
		return "", r.noteKustomization(valueOf(args, "-o", "--output"))
	case strings.HasPrefix(command, "helm secrets ") && len(args) > 2:
		return r.decrypt(ctx, args[2])
	case strings.HasPrefix(command, "helm pull "):
		folder := filepath.Join(from(valueOf(args, "-d", "--destination")), "stub")
		return "", errors.Join(writeStub(folder, "Chart.yaml", "{apiVersion: v2, name: stub, version: 1.0.0}\n"), writeStub(folder, stubMark, ""))
	case command == "helm repo add " && len(args) > 3:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.repositories[args[2]] = args[3]
	case command == "helm repo list ":
		return r.listRepositories(ctx)
	case strings.HasPrefix(command, "helm template --"):
		return r.noteChart(ctx, args)
	case strings.HasPrefix(command, "helm template ") && len(args) > 2:
		return "", r.noteCall(ctx, args[1], from(args[2]), &templateCall{dir: dir, flags: slices.Concat(args[3:], global)})
	}
	return "", nil // kdag does the rest itself: logins, dependencies and kustomize edit
}

// valueOf returns the value of a flag that has one of some names, or "".
func valueOf(args []string, names ...string) string {
	for i, argument := range args {
		if name, value, joined := strings.Cut(argument, "="); joined && slices.Contains(names, name) {
			return value
		} else if slices.Contains(names, name) && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ""
}

func writeStub(folder, name, text string) error {
	path := filepath.Join(folder, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}

// listRepositories is for a release's dependencies. helmfile build adds no repositories, so helmfile repos is asked for them.
func (r *recorder) listRepositories(ctx context.Context) (string, error) {
	known, err := chart.ConfiguredRepositories()
	if err == nil {
		_, err = r.start(ctx, r.given, "repos")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	list := "NAME URL\n"
	for name, url := range r.repositories {
		list += name + " " + url + "\n"
	}
	for _, k := range known {
		list += k.Name + " " + k.URL + "\n"
	}
	return list, err
}

func (r *recorder) chartAt(folder string) *preparedChart {
	if r.charts[folder] == nil {
		r.charts[folder] = &preparedChart{path: folder}
	}
	return r.charts[folder]
}

// noteChart answers the render that comes before patches. It writes into the chart's own folder.
func (r *recorder) noteChart(ctx context.Context, args []string) (string, error) {
	output := valueOf(args, "--output-dir")
	files, err := chart.ReadFolder(ctx, filepath.Dir(output))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.chartAt(filepath.Dir(output)).files = files
	const stub = "stub/templates/stub.yaml"
	return "wrote " + filepath.Join(output, stub) + "\n", errors.Join(err, writeStub(output, stub, stubManifest))
}

// noteKustomization answers kustomize build: of a release that is a kustomization, or of a release's patches.
func (r *recorder) noteKustomization(output string) error {
	folder := strings.TrimSuffix(filepath.Dir(output), string(filepath.Separator)+"templates")
	read := func(name string) (string, error) {
		text, err := os.ReadFile(filepath.Join(folder, name))
		return string(text), err
	}
	var k types.Kustomization
	text, err := read("kustomization.yaml")
	errs := []error{err, yaml.Unmarshal([]byte(text), &k), writeStub("", output, stubManifest)}
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.chartAt(folder)
	if bases := k.Bases; len(bases) > 0 { //nolint:staticcheck // helmfile writes this field
		c.kustomization = filepath.Join(folder, bases[0])
	}
	c.patches = types.Kustomization{}
	for _, patch := range k.Patches {
		text, err := read(patch.Path)
		c.patches.Patches, errs = append(c.patches.Patches, types.Patch{Target: patch.Target, Patch: text}), append(errs, err)
	}
	for _, name := range k.Transformers {
		text, err := read(name)
		c.patches.Transformers, errs = append(c.patches.Transformers, text), append(errs, err)
	}
	return errors.Join(errs...)
}

// noteCall records the last call for a release. Its files are read now, because helmfile or a cleanup hook removes them.
func (r *recorder) noteCall(ctx context.Context, name, folder string, call *templateCall) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, flag := range call.flags[:max(len(call.flags)-1, 0)] {
		if flag == "--values" || flag == "-f" {
			path := fetch.PathFrom(call.dir, call.flags[i+1])
			text, err := r.Fetcher.ReadFile(path)
			if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			call.values = append(call.values, r.withSecrets(text))
		}
	}
	call.chart = r.chartAt(folder)
	if call.chart.files == nil && fetch.IsFile(filepath.Join(folder, "Chart.yaml")) && !fetch.IsFile(filepath.Join(folder, stubMark)) {
		call.chart.isOriginal = !strings.HasPrefix(folder, r.path("tmp"))
		call.chart.files, err = chart.ReadFolder(ctx, folder)
	}
	r.calls[valueOf(call.flags, "--namespace")+"/"+name] = call
	return err
}

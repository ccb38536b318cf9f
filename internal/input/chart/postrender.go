package chart

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/helmpath"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/program"
)

// A PostRenderer is a Helm 4 plugin, or else a program, that reads manifests and prints them changed.
type PostRenderer struct {
	// Name is empty if there is none.
	Name string
	Args []string
	// Dir is where it runs. Empty means the working directory.
	Dir string
}

// AddPostRenderer adds a Filter. A plugin gets the hooks too, as in Helm 4, and a program does not, as in Helm 3.
func (r *Release) AddPostRenderer(p PostRenderer) {
	if p.Name == "" {
		return
	}
	call, isPlugin := pluginCall(p.Name)
	if !isPlugin {
		call.Args = []string{p.Name}
	}
	call.Args, call.Dir = append(call.Args, p.Args...), p.Dir
	var results sync.Map // a release is rendered several times, and mostly to the same text
	apply := func(ctx context.Context, manifests []byte) ([]byte, error) {
		result, _ := results.LoadOrStore(string(manifests), sync.OnceValues(func() ([]byte, error) {
			call := call
			call.Stdin = manifests
			out, log, err := r.reader.Run(ctx, call)
			if err == nil && len(bytes.TrimSpace(out)) == 0 && len(manifests) > 0 {
				err = errors.New("it printed nothing")
			}
			if err != nil {
				return nil, fmt.Errorf("the post-renderer %s failed: %w", p.Name, program.Explain(err, log, 5))
			}
			return out, nil
		}))
		return result.(func() ([]byte, error))()
	}
	r.Filters = append(r.Filters, Filter{Digest: filepath.Base(p.Name), RunsProgram: true, SkipsHooks: !isPlugin, Apply: apply})
}

// A plugin is the part of a plugin.yaml that says how to run it.
type plugin struct {
	Name, Type    string
	RuntimeConfig struct{ PlatformCommand []platformCommand }
}

type platformCommand struct {
	OS, Arch, Command string
	Args              []string
}

// pluginCall finds an installed post-renderer plugin. helmfile takes a script's name, without its ending, for that of a plugin.
func pluginCall(name string) (_ program.Call, found bool) {
	if script := filepath.Ext(name); script == ".sh" || script == ".bash" {
		name = strings.TrimSuffix(filepath.Base(name), script)
	}
	for _, root := range filepath.SplitList(cmp.Or(os.Getenv("HELM_PLUGINS"), helmpath.DataPath("plugins"))) {
		entries, _ := os.ReadDir(root) // there may be no plugins
		for _, entry := range entries {
			var p plugin
			folder := filepath.Join(root, entry.Name())
			data, _ := os.ReadFile(filepath.Join(folder, "plugin.yaml")) // it is then no plugin
			if yaml.Unmarshal(data, &p) == nil && p.Name == name && strings.HasPrefix(p.Type, "postrenderer/") {
				return p.call(folder)
			}
		}
	}
	return program.Call{}, false
}

func (p plugin) call(folder string) (call program.Call, found bool) {
	commands := slices.DeleteFunc(p.RuntimeConfig.PlatformCommand, func(c platformCommand) bool {
		return cmp.Or(c.OS, runtime.GOOS) != runtime.GOOS || cmp.Or(c.Arch, runtime.GOARCH) != runtime.GOARCH
	})
	if len(commands) == 0 {
		return call, false
	}
	best := slices.MaxFunc(commands, func(a, b platformCommand) int { return len(a.OS+a.Arch) - len(b.OS+b.Arch) })
	own := map[string]string{"HELM_PLUGIN_DIR": folder, "HELM_PLUGIN_NAME": p.Name}
	for _, word := range append(strings.Fields(best.Command), best.Args...) {
		call.Args = append(call.Args, os.Expand(word, func(name string) string { return cmp.Or(own[name], os.Getenv(name)) }))
	}
	call.Env = []string{"HELM_PLUGIN_DIR=" + folder, "HELM_PLUGIN_NAME=" + p.Name}
	return call, len(call.Args) > 0
}

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"kdag.dev/kdag/internal/sandbox"
)

// A bed gives one test kdag, kubectl and a sandbox. kubectl is a different user from kdag, so that the audit log tells them apart.
type bed struct {
	*testing.T
	// suite has the binary, and the waits that it was built with.
	*suite
	box *sandbox.Sandbox
	api dynamic.Interface
	// isShared is set if other tests use the sandbox too.
	isShared bool
	// namespace is the default for both kdag and kubectl.
	namespace string
	folder    string
	// workDir is the working directory of the programs that the test runs. Empty means that of the package.
	workDir string
	// helmProgram and helmDriver are empty for Helm 4 and its default.
	helmProgram, helmDriver string
}

func newBed(t *testing.T, box *sandbox.Sandbox) *bed {
	api, err := dynamic.NewForConfig(box.DirectConfig())
	must(t, err)
	return &bed{T: t, suite: suiteOf(t), box: box, api: api, namespace: "default", folder: t.TempDir()}
}

// observer writes kubectl's kubeconfig. The namespace is in it because kubectl's -n refuses objects that name another.
func (b *bed) observer() string { return b.kubeconfigFor(b.box.DirectConfig().BearerToken) }

// kubeconfigFor writes one that has the bed's namespace. An empty token means kdag's.
func (b *bed) kubeconfigFor(token string) string {
	config, err := clientcmd.LoadFromFile(b.box.Kubeconfig())
	must(b.T, err)
	context := config.Contexts[config.CurrentContext]
	user := config.AuthInfos[context.AuthInfo]
	context.Namespace, user.Token = b.namespace, cmp.Or(token, user.Token)
	path := filepath.Join(b.folder, fmt.Sprint("kubeconfig-", b.namespace, "-", len(token)))
	if _, err := os.Stat(path); err != nil {
		must(b.T, clientcmd.WriteToFile(*config, path))
	}
	return path
}

// in makes a namespace, and makes it the default.
func (b *bed) in(namespace string) *bed {
	b.Helper()
	content := map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": namespace}}
	_, err := b.client("namespace", "").Create(b.Context(), &unstructured.Unstructured{Object: content}, metav1.CreateOptions{FieldManager: "kubectl-create"})
	must(b.T, err)
	b.namespace = namespace
	return b
}

// An output is what a run of kdag printed.
type output struct {
	t              *testing.T
	stdout, stderr string
}

func (o output) String() string { return o.stderr + o.stdout }

func (o output) has(texts ...string) output {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.String(), text) {
			o.t.Errorf("no %q in:\n%s", text, o)
		}
	}
	return o
}

func (o output) lacks(texts ...string) output {
	o.t.Helper()
	for _, text := range texts {
		if strings.Contains(o.String(), text) {
			o.t.Errorf("%q is in:\n%s", text, o)
		}
	}
	return o
}

// hasLine looks for one line with all the texts.
func (o output) hasLine(texts ...string) output {
	o.t.Helper()
	for line := range strings.Lines(o.String()) {
		found := 0
		for _, text := range texts {
			found += min(1, strings.Count(line, text))
		}
		if found == len(texts) {
			return o
		}
	}
	o.t.Errorf("no line with %q in:\n%s", texts, o)
	return o
}

func (b *bed) command(args ...string) *exec.Cmd {
	// The defaults come first, so that a test's own flags win.
	defaults, kubeconfig := []string{args[0], "-n", b.namespace}, b.box.Kubeconfig()
	// -n would replace the namespaces in a helmfile.
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(filepath.Base(arg), "helmfile") }) {
		defaults, kubeconfig = defaults[:1], b.kubeconfigFor("")
	}
	if args[0] == "apply" || args[0] == "delete" {
		defaults = append(defaults, "--timeout", "3m")
	}
	path, err := b.binary()
	must(b.T, err)
	command := exec.CommandContext(b.Context(), path, append(defaults, args[1:]...)...)
	command.Dir, command.Env = b.workDir, append(os.Environ(), "KUBECONFIG="+kubeconfig)
	return command
}

// exits runs kdag, and wants that exit code.
func (b *bed) exits(code int, args ...string) output {
	b.Helper()
	return b.start(args...).exits(code)
}

func (b *bed) kdag(args ...string) output {
	b.Helper()
	return b.exits(0, args...)
}

// A process is a run of kdag that is under way.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func (b *bed) start(args ...string) *process {
	b.Helper()
	return b.startWith(func(*exec.Cmd) {}, args...)
}

// startWith is start, with a change to the command.
func (b *bed) startWith(adjust func(*exec.Cmd), args ...string) *process {
	b.Helper()
	p := &process{Cmd: b.command(args...), t: b.T}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	adjust(p.Cmd)
	must(b.T, p.Start())
	return p
}

func (p *process) exits(code int) output {
	p.t.Helper()
	err := p.Wait()
	out := output{p.t, p.stdout.String(), p.stderr.String()}
	if p.ProcessState.ExitCode() != code {
		p.t.Fatalf("%v: got %v, want exit code %d:\n%s", p.Args[1:], err, code, out)
	}
	return out
}

func (b *bed) tryKubectl(args ...string) (string, error) {
	// The tests of one sandbox share kubectl's cache of discovery, which is deleted with the sandbox.
	cache := filepath.Join(filepath.Dir(b.box.Kubeconfig()), "kubectl-cache")
	command := exec.Command(b.box.Kubectl(), append([]string{"--kubeconfig", b.observer(), "--cache-dir", cache}, args...)...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = b.workDir, &stderr
	out, err := command.Output()
	if err != nil {
		out = stderr.Bytes()
	}
	return strings.TrimSpace(string(out)), err
}

func (b *bed) kubectl(args ...string) string {
	b.Helper()
	out, err := b.tryKubectl(args...)
	if err != nil {
		b.Fatalf("kubectl %v: %v\n%s", args, err, out)
	}
	return out
}

func (b *bed) eventually(what string, holds func() bool) {
	b.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting until %s", what)
		}
	}
}

// file writes documents as one YAML stream.
func (b *bed) file(documents ...string) string {
	path := filepath.Join(b.TempDir(), "input.yaml")
	must(b.T, os.WriteFile(path, []byte(strings.Join(documents, "\n---\n")+"\n"), 0o600))
	return path
}

// tree writes files, given by their paths, into a new folder.
func (b *bed) tree(files map[string]string) string {
	root := b.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		must(b.T, os.MkdirAll(filepath.Dir(path), 0o700))
		must(b.T, os.WriteFile(path, []byte(content+"\n"), 0o600))
	}
	return root
}

// A document is what plan and graph print as JSON.
type document struct {
	Objects []struct{ ID, Action string }
	Edges   []struct{ From, To, Holds, Until, Rule string }
}

func (o output) document() (d document) {
	must(o.t, json.Unmarshal([]byte(o.stdout), &d))
	return d
}

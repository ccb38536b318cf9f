package compat_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

// A session notes the exit code and the JSON fields of each command that it runs.
type session struct {
	shell
	seen facts
	// planFile replaces the word PLAN in a command.
	planFile string
}

func (s session) note(line string) {
	s.t.Helper()
	stdout, code := s.run(strings.ReplaceAll(line, "PLAN", s.planFile))
	s.seen.add("exit", strconv.Itoa(code)+":", "kdag", line)
	if !strings.Contains(line, "-o json") {
		return
	}
	for decoder := json.NewDecoder(bytes.NewReader(stdout)); decoder.More(); {
		var document any
		must(s.t, decoder.Decode(&document))
		output := strings.Fields(line)[0]
		switch fields, _ := document.(map[string]any); {
		case fields["type"] == "summary":
			output = "summary"
		case fields["type"] != nil:
			output = "event"
		}
		s.noteFields(output, document)
	}
}

// enumerated matches the fields whose values a script compares.
var enumerated = regexp.MustCompile(`\.(action|code|command|holds|hook|outcome|severity|state|type|until|verb)$`)

func (s session) noteFields(path string, value any) {
	kind := fmt.Sprintf("%T", value)
	switch value := value.(type) {
	case map[string]any:
		kind = "object"
		for key, item := range value {
			s.noteFields(path+"."+key, item)
		}
	case []any:
		kind = "array"
		for _, item := range value {
			s.noteFields(path+"[]", item)
		}
	case float64:
		kind = "number"
	case string:
		if enumerated.MatchString(path) {
			s.seen.add("json", path, "can be", value)
		}
	}
	s.seen.add("json", path, kind)
}

func TestOfflineOutputAndExitCodes(t *testing.T) {
	s := session{shell: shell{t: t}, seen: facts{}}
	for _, line := range []string{
		"plan --offline -o json testdata/input/app.yaml testdata/input/broken.yaml",
		"plan --offline -o json --delete testdata/input/app.yaml",
		"graph -o json testdata/input/app.yaml testdata/input/broken.yaml",
		"graph -o json --delete testdata/input/app.yaml",
		"check -o json testdata/input/app.yaml",
		"check --strict testdata/input/app.yaml",
		"check testdata/input/cycle.yaml",
		"graph testdata/input/cycle.yaml",
		"plan --offline testdata/input/nonesuch.yaml",
		"plan --nonesuch",
		"nonesuch",
		"apply testdata/input/plain.yaml",
	} {
		s.note(line)
	}
	s.seen.include(t, "testdata/offline.txt")
}

func TestClusterOutputAndExitCodes(t *testing.T) {
	long.Test(t)
	box, err := sandbox.Start(t.Context(), sandbox.Options{PodStart: 100 * time.Millisecond, Progress: os.Stderr})
	must(t, err)
	t.Cleanup(func() { must(t, box.Stop()) })
	s := session{shell{t, box.Kubeconfig()}, facts{}, filepath.Join(t.TempDir(), "plan")}
	for _, line := range []string{
		"plan --exit-code --name app testdata/input/app.yaml",
		"apply -o json --name app testdata/input/app.yaml",
		"plan -o json --diff --name app testdata/input/app.yaml testdata/input/broken.yaml",
		"apply -o json --name app testdata/input/app.yaml testdata/input/broken.yaml",
		"status -o json --name app",
		"list -o json",
		"delete --name app",
		"delete -o json --yes --name app",
		"apply -o json --fail-fast testdata/input/crashing.yaml",
		"apply --name damaged testdata/input/plain.yaml",
		"plan --exit-code --name damaged testdata/input/plain.yaml",
	} {
		s.note(line)
	}
	s.noteHistory()
	damageRecords(t, box)
	s.note("list -o json")
	s.interrupt("apply -o json --timeout 1m testdata/input/waiting.yaml")
	s.seen.include(t, "testdata/cluster.txt")
}

// noteHistory takes a chart through the commands that use revisions and saved plans.
func (s session) noteHistory() {
	const chart = " testdata/input/chart"
	for _, line := range []string{
		"apply -o json --name notes -m first" + chart,
		"plan -o json --diff --name notes --set greeting=second --out PLAN" + chart,
		"show -o json PLAN",
		"apply -o json --plan PLAN",
		"apply --plan PLAN",
		"status -o json --exit-code --name notes",
		"rollback --name notes 9",
		"rollback -o json --yes --name notes 1",
		"history -o json --name notes",
		"render --name notes --revision 1",
		"list -o json",
		"rehearse -o json --name notes" + chart + " testdata/input/refused.yaml",
		"forget --name notes",
	} {
		s.note(line)
	}
}

// damageRecords spoils every Secret in the namespace, as only the sets' records are there.
func damageRecords(t *testing.T, box *sandbox.Sandbox) {
	client, err := kubernetes.NewForConfig(box.DirectConfig())
	must(t, err)
	secrets := client.CoreV1().Secrets(corev1.NamespaceDefault)
	list, err := secrets.List(t.Context(), metav1.ListOptions{})
	must(t, err)
	for _, secret := range list.Items {
		if secret.Immutable != nil && *secret.Immutable {
			continue
		}
		for key := range secret.Data {
			secret.Data[key] = []byte("damaged")
		}
		_, err := secrets.Update(t.Context(), &secret, metav1.UpdateOptions{})
		must(t, err)
	}
}

// interrupt sends Ctrl-C after the first event.
func (s session) interrupt(line string) {
	command := s.command(line)
	stdout, err := command.StdoutPipe()
	must(s.t, err)
	must(s.t, command.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must(s.t, err)
	must(s.t, command.Process.Signal(os.Interrupt))
	_, err = io.Copy(io.Discard, stdout)
	must(s.t, err)
	_ = command.Wait() // the exit code says it all
	s.seen.add("exit", strconv.Itoa(command.ProcessState.ExitCode())+":", "kdag", line)
}

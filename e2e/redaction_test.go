package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// The planted values can be containers' names, which the sandbox's logs and Pod Security's warnings repeat.
const (
	plantedFirst   = "planted-first"
	plantedSecond  = "planted-second"
	plantedThird   = "planted-third"
	plantedPruned  = "planted-pruned"
	plantedDeleted = "planted-deleted"
)

var plantedValues = []string{plantedFirst, plantedSecond, plantedThird, plantedPruned, plantedDeleted}

// A leakCheck runs kdag, and looks for the planted values in all that it writes.
type leakCheck struct {
	*bed
	// flags choose the output of apply and delete.
	flags []string
}

func (l leakCheck) search(where, text string) {
	l.Helper()
	for line := range strings.Lines(text) {
		for _, value := range plantedValues {
			if strings.Contains(line, value) || strings.Contains(line, strings.TrimRight(inBase64(value), "=")) {
				l.Errorf("%s shows %s: %.300s", where, value, strings.TrimSpace(line))
			}
		}
	}
}

func (l leakCheck) exits(code int, args ...string) output {
	l.Helper()
	out := l.bed.exits(code, args...)
	l.search(strings.Join(slices.DeleteFunc(slices.Clone(args), filepath.IsAbs), " "), out.String())
	return out
}

// run is an apply or a delete of the set, with a report.
func (l leakCheck) run(code int, args ...string) output {
	l.Helper()
	path := filepath.Join(l.TempDir(), "report.html")
	out := l.exits(code, slices.Concat(args, l.flags, []string{"--name", "set", "--yes", "--report", path})...)
	report, err := os.ReadFile(path)
	must(l.T, err)
	l.search("the report of "+args[0], string(report))
	return out
}

// inFormats runs a command once in each format, and wants the texts in all, to show that it came to what holds the values.
func (l leakCheck) inFormats(formats string, code int, args []string, texts ...string) {
	l.Helper()
	for format := range strings.FieldsSeq(formats) {
		l.exits(code, slices.Concat(args, []string{"-o", format})...).has(texts...)
	}
}

// repeating gives the Secret db, and objects that repeat its password. The ConfigMap repeats the other values too.
func repeating(password string, others ...string) []string {
	all := append([]string{password}, others...)
	var data strings.Builder
	for i, value := range all {
		fmt.Fprintf(&data, "\n  url-%d: postgres://u:%s@db\n  encoded-%[1]d: %[3]s", i, value, inBase64(value))
	}
	return []string{
		secret("db", "password: "+password),
		object("v1", "ConfigMap", "settings", "data:"+data.String(), nil),
		strings.Replace(deployment("web"), "name: main,", "name: main, env: [{name: PASSWORD, value: "+password+"}],", 1),
	}
}

func withContainers(workload string, names ...string) string {
	containers := make([]string, len(names))
	for i, name := range names {
		containers[i] = "{name: " + name + ", image: 'example.com/app:1'}"
	}
	return strings.Replace(workload, "{name: main, image: 'example.com/app:1'}", strings.Join(containers, ", "), 1)
}

func TestNoCommandShowsASecretsValue(t *testing.T) {
	long.Test(t)
	checkEveryCommandForLeaks(t, "verbose", "-v")
}

func TestLongNoCommandShowsASecretsValueInAnyOutput(t *testing.T) {
	long.Test(t)
	t.Parallel()
	t.Run("text", func(t *testing.T) { checkEveryCommandForLeaks(t, "text") })
	t.Run("json", func(t *testing.T) { checkEveryCommandForLeaks(t, "json", "-o", "json") })
}

// checkEveryCommandForLeaks takes a set through every command. The flags choose the output of apply and delete.
func checkEveryCommandForLeaks(t *testing.T, name string, flags ...string) {
	b := shared(t).in("planted-" + name)
	l, group := leakCheck{b, flags}, "planted-"+name+".example.com"
	const plans = "text json markdown"
	plan := []string{"plan", "--name", "set"}
	if name == "verbose" {
		plan = append(plan, "-v")
	}
	drain := withContainers(hinted(job("drain", "helm.sh/hook: pre-delete"), "fail: crash"), plantedDeleted)
	base := b.file(crd(group), widget(group, "w"), secret("deleted", "token: "+plantedDeleted), drain)
	pruned := b.file(object("v1", "Secret", "pruned", "data: {token: "+inBase64(plantedPruned)+"}", nil))
	l.run(0, "apply", base, pruned, b.file(repeating(plantedFirst, plantedPruned)...))
	// After this, the first value is in no live Secret, and still in the ConfigMap.
	l.run(0, "apply", base, pruned, b.file(repeating(plantedSecond, plantedFirst, plantedPruned)...))
	third := b.file(repeating(plantedThird)...)

	l.inFormats(plans, 0, slices.Concat(plan, []string{base, third}), "pruned")
	l.inFormats(plans, 0, slices.Concat(plan, []string{"--diff", base, third}), "postgres://u:", "PASSWORD")
	l.inFormats(plans, 0, slices.Concat(plan, []string{"--delete"}), "drain")

	// A server's refusal, a server's warning and a hook's log.
	var refused, hooks []string
	for i, value := range plantedValues {
		refused = append(refused, strings.Replace(service(fmt.Sprint("refused-", i)), "port: 443", "port: 443, protocol: "+value, 1))
		hooks = append(hooks, withContainers(hinted(job(fmt.Sprint("hook-", i), "helm.sh/hook: pre-upgrade"), "fail: crash"), value))
	}
	l.inFormats(plans, 1, slices.Concat(plan, []string{"--diff", base, third, b.file(refused...)}), "Unsupported value")
	b.kubectl("label", "namespace/"+b.namespace, "pod-security.kubernetes.io/warn=restricted")
	l.run(1, "apply", base, third, b.file(hooks...)).has("PodSecurity", "is modelled")
	l.exits(1, "apply", "--name", "set", "--yes", base, third, b.file(refused...)).has("Unsupported value")
	l.run(1, "apply", "--skip-dry-run", base, third, b.file(refused...)).has("Unsupported value")

	// A custom resource's condition.
	condition := func(conditions string) {
		b.kubectl("patch", "widget."+group+"/w", "--subresource=status", "--type=merge", "-p", "status: {conditions: ["+conditions+"]}")
	}
	message := "reason: Auth, message: 'bad password " + strings.Join(plantedValues, " ") + " " + inBase64(plantedThird) + "'"
	condition("{type: Ready, status: 'False', " + message + "}, {type: Stalled, status: 'True', " + message + "}")
	l.inFormats("text json", 0, []string{"status", "--name", "set"}, "bad password")
	l.run(1, "apply", base, third).has("bad password")
	l.inFormats("text json", 0, []string{"list"}, b.namespace)
	condition("{type: Ready, status: 'True'}")

	l.run(0, "apply", base, third)
	b.wantGone("secret/pruned")
	l.run(1, "delete").has("is modelled")
	l.run(0, "delete", "--hooks", "none")
	b.wantGone("secret/deleted")

	l.run(0, "apply", third)
	l.exits(0, "forget", "--name", "set")
}

func TestNoCommandWithoutASetShowsASecretsValue(t *testing.T) {
	long.Test(t)
	b := shared(t).in("planted-unnamed")
	l := leakCheck{bed: b}
	first := b.file(repeating(plantedFirst)...)
	second := b.file(append(repeating(plantedSecond), configMap("last", "kdag.dev/after: deployment/web"))...)
	l.inFormats("text json github", 0, []string{"check", second})
	l.inFormats("dot mermaid svg html json", 0, []string{"graph", "--all-edges", second}, "web")
	l.inFormats("text json markdown", 0, []string{"plan", "--offline", second}, "web")
	l.exits(0, "why", second, "configmap/last").has("deployment/web")

	l.exits(0, "apply", "-v", first)
	l.inFormats("text json markdown", 0, []string{"plan", "--diff", second}, "postgres://u:", "PASSWORD")
	l.inFormats("text json markdown", 0, []string{"plan", "--delete", second}, "web")
	l.exits(0, "apply", "-v", second)
	l.exits(0, "delete", "-v", "--yes", second)
}

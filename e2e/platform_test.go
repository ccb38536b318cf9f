package e2e

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
)

// platformWith writes the corpus's helmfile with no needs, and with some replacements.
func (b *bed) platformWith(replacements ...string) string {
	folder, err := filepath.Abs(corpus.Path(b.T, "platform"))
	must(b.T, err)
	text, err := os.ReadFile(filepath.Join(folder, "helmfile.yaml"))
	must(b.T, err)
	edited := strings.NewReplacer(replacements...).Replace(regexp.MustCompile(`(?m)^  needs: .*\n`).ReplaceAllString(string(text), ""))
	edited = strings.NewReplacer("chart: ./", "chart: "+folder+"/", "- values/", "- "+folder+"/values/").Replace(edited)
	return filepath.Join(b.tree(map[string]string{"helmfile.yaml": edited}), "helmfile.yaml")
}

func TestLongPlatformIsInstalledUpgradedAndDeleted(t *testing.T) {
	long.Test(t)
	corpus.Path(t, "platform")
	for _, program := range []string{"helm", "helm3", "helmfile"} {
		corpus.Program(t, program)
	}
	b := fresh(t)
	kdag := func(args ...string) output {
		return b.startWith(func(c *exec.Cmd) { c.Env = append(c.Env, "PATH=") }, append(args, "--name", "set", "--timeout", "6m")...).exits(0)
	}
	wantOnly := func(prefixes string, do func()) {
		t.Helper()
		written, allowed := b.written(do), regexp.MustCompile("^("+prefixes+")")
		if len(written) == 0 || slices.ContainsFunc(written, func(name string) bool { return !allowed.MatchString(name) }) {
			t.Errorf("wrote %v, want only %s", written, prefixes)
		}
	}
	older := []string{"./charts/traefik", "./older/traefik", "./charts/ingress-nginx", "./older/ingress-nginx"}
	if markdown := kdag("plan", "--diff", "-o", "markdown", b.platformWith(older...)); len(markdown.stdout) >= 60_000 {
		t.Errorf("the first plan has %d bytes of Markdown", len(markdown.stdout))
	}
	kdag("apply", b.platformWith(older...))
	b.wantPresent("servicemonitor/traefik -n traefik", "servicemonitor/argo-cd-argocd-server -n argocd")
	passwords := b.get("secrets -n shop postgresql redis", "{..data}")

	wantOnly(`.*(traefik|nginx|gateway.networking)`, func() { kdag("apply", "--yes", b.platformWith()) })
	b.wantWritten(func() {
		if out := kdag("apply", b.platformWith()); strings.Count(out.String(), "\n") > 5 {
			t.Errorf("an apply with nothing to do printed:\n%s", out)
		}
	})

	b.wantSecretsToSurviveAChangeOfEachRelease(kdag)
	scaled := b.platformWith("replicaCount: 1", "replicaCount: 2")
	if out := kdag("plan", "--diff", scaled).hasLine("+", "replicas: 2"); strings.Count(out.String(), "\n") >= 25 {
		t.Errorf("one change reads as:\n%s", out)
	}
	wantOnly("shop/statefulsets/redis-replicas", func() { kdag("apply", scaled) })
	wantOnly("shop/statefulsets/redis-replicas", func() { kdag("rollback", "--only", "release=redis") })
	b.wantField("statefulset/redis-replicas -n shop", "{.spec.replicas}", "1")
	b.wantField("secrets -n shop postgresql redis", "{..data}", passwords)

	// Traefik has a change pending too.
	wantOnly("shop/statefulsets/redis-replicas", func() {
		kdag("apply", "-l", "name=redis", b.platformWith(append(older, "replicaCount: 1", "replicaCount: 2")...))
	})
	b.wantHelmToShareThePlatform(kdag)
	b.wantField("secrets -n shop postgresql redis", "{..data}", passwords)

	off := func(name string) []string {
		return []string{"- name: " + name + "\n", "- name: " + name + "\n  installed: false\n"}
	}
	kdag("apply", "--yes", b.platformWith(slices.Concat(off("kyverno"), off("kyverno-policies"), off("postgresql"))...)).hasLine("ready", "kyverno/job/")
	b.wantGone("statefulset/postgresql -n shop", "deployment/kyverno-admission-controller -n kyverno")
	b.wantPresent("pvc/data-postgresql-0 -n shop")
	b.wantNoHelmRecords(",name=kyverno -A")

	kdag("delete", "--yes")
	b.wantNoHelmRecords(" -A")
	b.wantNothingRunningOrTerminating()
	b.wantField("secrets -n shop postgresql redis", "{..data}", passwords)
	b.wantField("secrets -A -l applyset.kubernetes.io/part-of", "{.items[*].metadata.name}", "postgresql redis")
	for _, o := range kdag("plan", "-o", "json", b.platformWith()).document().Objects {
		if strings.HasPrefix(o.ID, "/namespaces/shop/Secret/") && b.exists("secret/"+path.Base(o.ID)+" -n shop") && o.Action != "unchanged" {
			t.Errorf("a new install would give %s the action %s", o.ID, o.Action)
		}
	}

	kdag("delete", "--yes", "--delete-data")
	b.wantNothingRunningOrTerminating()
	b.wantField("secrets,pvc -n shop", "{..name}", "")
	b.wantField("secrets -A --field-selector type=kdag.dev/set", "{..name}", "")
}

// wantSecretsToSurviveAChangeOfEachRelease gives every release of the installed platform a new value. A plan must change no Secret for it.
func (b *bed) wantSecretsToSurviveAChangeOfEachRelease(kdag func(...string) output) {
	file := b.platformWith()
	text, err := os.ReadFile(file)
	must(b.T, err)
	// Some charts' schemas refuse an unknown value, and all allow an unknown global.
	text = regexp.MustCompile(`(?m)^  chart: .*\n`).ReplaceAll(text, []byte("$0  setString: [{name: global.unrelated, value: changed}]\n"))
	must(b.T, os.WriteFile(file, text, 0o600))
	secrets := 0
	for _, o := range kdag("plan", "-o", "json", file).document().Objects {
		if strings.Contains(o.ID, "/Secret/") {
			secrets++
			if o.Action != "unchanged" {
				b.Errorf("%s would get the action %s", o.ID, o.Action)
			}
		}
	}
	if secrets < 5 {
		b.Errorf("the plan has only %d Secrets", secrets)
	}
}

// wantHelmToShareThePlatform reads the installed platform with each Helm, and lets it upgrade and roll back one release, which kdag then takes back.
func (b *bed) wantHelmToShareThePlatform(kdag func(...string) output) {
	shown := func(text string) output { return output{t: b.T, stdout: text} }
	shown(b.run("helmfile", "-f", b.platformWith(), "list")).hasLine("redis", "shop", "true")
	for _, helm := range []string{"helm", "helm3"} {
		if listed := b.run(helm, "list", "-A"); strings.Count(listed, "deployed") != 15 {
			b.Errorf("%s lists:\n%s", helm, listed)
		}
		shown(b.run(helm, "history", "traefik", "-n", "traefik")).hasLine("superseded", "Install complete").hasLine("deployed", "Upgrade complete")
		shown(b.run(helm, "get", "values", "redis", "-n", "shop")).has("replicaCount:")
		shown(b.run(helm, "get", "manifest", "redis", "-n", "shop")).has("name: redis-replicas")
		shown(b.run(helm, "test", "redis", "-n", "shop")).has("deployed")
		b.run(helm, "upgrade", "redis", corpus.Path(b.T, "platform/charts/redis"), "-n", "shop", "--reuse-values", "--set", "replica.replicaCount=3")
		b.wantField("statefulset/redis-replicas -n shop", "{.spec.replicas}", "3")
		b.run(helm, "rollback", "redis", "-n", "shop")
		kdag("apply", "-l", "name=redis", b.platformWith()).has("takes it back")
		b.wantField("statefulset/redis-replicas -n shop", "{.spec.replicas}", "1")
	}
}

package e2e

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

var upgradeSeeds = flag.Int("upgrade-seeds", 25, "how many upgrades TestLongUpgradeEqualsFreshInstall generates")

// installers are the ways in which v1 gets into the cluster. A seed picks one.
var installers = []string{"kdag", "create", "client-side", "server-side", "helm"}

// seedsPerRun share one namespace and one run of each tool.
const seedsPerRun = 20

func TestLongUpgradeEqualsFreshInstall(t *testing.T) {
	long.Test(t)
	b := fresh(t)
	b.kdag("apply", b.file(gadgetCRD))
	var named, objects atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d seeds, %d objects, of which %d differ in a field that the run named", *upgradeSeeds, objects.Load(), named.Load())
	})
	for i, installer := range installers {
		var seeds []int
		for seed := i; seed < *upgradeSeeds; seed += len(installers) {
			seeds = append(seeds, seed)
		}
		for seeds := range slices.Chunk(seeds, seedsPerRun) {
			name := fmt.Sprint(installer, "-", seeds[0])
			t.Run(name, func(t *testing.T) {
				var upgrades []generated
				for _, seed := range seeds {
					upgrades = append(upgrades, generateUpgrades(seed)...)
				}
				objects.Add(int64(len(upgrades)))
				named.Add(compareUpgrades(newBed(t, b.box).in(name), newBed(t, b.box).in("fresh-"+name), installer, upgrades))
			})
		}
	}
}

func (b *bed) install(installer, file string) {
	switch installer {
	case "kdag":
		b.kdag("apply", "--name", "app", file)
	case "create":
		b.kubectl("create", "-f", file)
	case "client-side":
		b.kubectl("apply", "-f", file)
	case "server-side":
		b.kubectl("apply", "--server-side", "-f", file)
	case "helm":
		text, err := os.ReadFile(file)
		must(b.T, err)
		b.helm("install", "app", b.tree(map[string]string{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "templates/all.yaml": string(text)}))
	}
}

// refusedAsImmutable matches the failure of an object that is not marked replace, or that would lose a key by it.
var refusedAsImmutable = regexp.MustCompile(`(?s)failed.*(kdag.dev/replace|not recreated, because that would lose)`)

// compareUpgrades returns how many objects differ from a fresh install in fields that the run named.
func compareUpgrades(b, other *bed, installer string, upgrades []generated) (named int64) {
	var v1, v2 []string
	resources := map[string]bool{}
	for _, u := range upgrades {
		v1, v2, resources[u.resource] = append(v1, u.v1), append(v2, u.v2), true
	}
	b.install(installer, b.file(v1...))
	for _, u := range upgrades {
		if u.edit != "" {
			_, _ = b.tryKubectl("patch", u.resource+"/"+u.name, "--type", u.editType(), "-p", u.edit) // some edits do not fit v1
		}
	}
	apply := func(args ...string) string {
		out, _ := b.command(append([]string{"apply", "-v", "--name", "app", b.file(v2...)}, args...)...).CombinedOutput() // an immutable field fails its own object
		return string(out)
	}
	said := apply(fmt.Sprint("--adopt=", installer == "helm"))
	other.kdag("apply", "--name", "app", b.file(v2...))

	list := strings.Join(slices.Collect(maps.Keys(resources)), ",")
	got, want := map[string]map[string]string{}, map[string]map[string]string{}
	for _, o := range b.objects(list) {
		got[o.GetName()] = fieldsOf(o, "")
	}
	for _, o := range other.objects(list) {
		want[o.GetName()] = fieldsOf(o, "")
	}
	start, failed := time.Now(), map[string]bool{}
	apply()
	for _, u := range upgrades {
		about := linesAbout(said, u.name)
		differing := differences(got[u.name], want[u.name])
		unnamed := slices.DeleteFunc(slices.Clone(differing), func(path string) bool { return names(about, path) })
		// An object that is refused keeps all of v1, and the cause is one of its fields.
		if failed[u.name] = refusedAsImmutable.MatchString(about); failed[u.name] && len(unnamed) < len(differing) {
			unnamed = nil
		}
		if len(unnamed) > 0 || want[u.name] == nil {
			b.Errorf("%s differs from a fresh install at %v\n%s\nedited with %s, then\n%s\n%s", u.name, unnamed, u.v1, u.edit, u.v2, about)
		} else if len(differing) > 0 {
			named++
			b.Logf("named: %s %v, refused: %t", u.name, differing, failed[u.name])
		}
	}
	b.wantNone("writes by a further apply", b.audit().since(start).in(b.namespace).writes().where(func(r sandbox.Request) bool {
		isFailed, generated := failed[r.Name]
		return generated && !isFailed
	}))
	return named
}

// linesAbout returns those that name an object, and the cause that a summary gives under it.
func linesAbout(text, name string) (about string) {
	mention, failed := regexp.MustCompile(`/`+name+`\b`), false
	for line := range strings.Lines(text) {
		switch {
		case mention.MatchString(line):
			about, failed = about+line, strings.HasPrefix(line, "Failed:")
		case failed && !strings.HasPrefix(line, "Failed:") && !strings.Contains(line, "… and"):
			about, failed = about+line, false
		}
	}
	return about
}

// names reports whether a text has some part of a path that is more exact than "spec".
func names(text, path string) bool {
	general := []string{"", "spec", "metadata", "template", "containers", "data", "labels", "annotations"}
	return slices.ContainsFunc(strings.Split(path, "."), func(part string) bool {
		return len(part) > 2 && !slices.Contains(general, part) && strings.Contains(text, strings.TrimSuffix(part, "s"))
	})
}

func (b *bed) objects(resources string, args ...string) []unstructured.Unstructured {
	b.Helper()
	var list unstructured.UnstructuredList
	must(b.T, list.UnmarshalJSON([]byte(b.kubectl(append([]string{"get", resources, "-o", "json"}, args...)...))))
	return list.Items
}

// ofTheInstance matches the fields that the server hands out to one object, and keeps for it.
var ofTheInstance = regexp.MustCompile(`^[^.]*\.status|\.(nodePort|healthCheckNodePort|caBundle)$|\.clusterIPs|\.ipFamil|` +
	`\.metadata\.(uid|namespace|resourceVersion|generation|creationTimestamp)$|` +
	`\.(deployment.kubernetes.io/revision|deprecated.daemonset.template.generation|` + record.PartOfLabel + `)$`)

// fieldsOf gives each value of an object by its path.
func fieldsOf(o unstructured.Unstructured, prefix string) map[string]string {
	fields := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, item := range value {
				walk(path+"."+key, item)
			}
			if len(value) == 0 && !strings.HasSuffix(path, "metadata.annotations") {
				fields[path] = "{}"
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprint(path, ".", i), item)
			}
		default:
			fields[path] = fmt.Sprint(value)
		}
	}
	walk("", o.Object)
	kept := map[string]string{}
	for path, value := range fields {
		if !ofTheInstance.MatchString(path) && (path != ".spec.clusterIP" || value == "None") {
			kept[prefix+path] = value
		}
	}
	return kept
}

func differences(a, b map[string]string) (paths []string) {
	all := maps.Clone(b)
	if all == nil {
		all = map[string]string{}
	}
	maps.Copy(all, a)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		first, inA := a[path]
		if second, inB := b[path]; first != second || inA != inB {
			paths = append(paths, path)
		}
	}
	return paths
}

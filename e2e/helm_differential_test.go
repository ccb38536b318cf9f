package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
)

var (
	helmSeeds     = flag.Int("helm-seeds", 6, "how many charts TestLongKdagDoesWhatHelmDoes generates")
	firstHelmSeed = flag.Int("first-helm-seed", 0, "the first of those seeds")
)

// listedDifferences reads the codes in the table of differences from Helm. The comparison allows for those, and for no others.
func listedDifferences(t *testing.T) map[string]bool {
	page, err := os.ReadFile("../docs/helm.md")
	must(t, err)
	_, table, _ := strings.Cut(string(page), "## Differences from Helm")
	listed := map[string]bool{}
	for _, match := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` ").FindAllStringSubmatch(table, -1) {
		listed[match[1]] = true
	}
	return listed
}

// A comparison takes one release through the same changes in two namespaces. The first has only Helm. The second has kdag, and in some seeds both.
type comparison struct {
	*testing.T
	random   *rand.Rand
	sides    [2]*bed
	listed   map[string]bool
	switches bool
	steps    []string

	chart randomChart
	// good has the revisions that succeeded since the install. failed is set if the last change did not.
	good   []goodRevision
	failed bool
	// kdagHasIt is set once kdag has applied the release, and until Helm installs it anew.
	kdagHasIt bool
	// kdagHadIt is set once a release that kdag applied has been deleted.
	kdagHadIt bool
	// unsettled are the ordinary objects that a failed upgrade added or dropped.
	unsettled []string
}

type goodRevision struct {
	chart   randomChart
	numbers [2]string
}

// An action is what both sides are asked to do.
type action struct {
	name string
	helm func(side int) []string
	kdag []string
	// onlyKdag is set if Helm is asked nothing.
	onlyKdag bool
}

// do carries out an action on both sides at once, and compares the hooks that ran and the objects that are left.
func (c *comparison) do(a action) (byKdag bool) {
	byKdag = a.onlyKdag || !c.switches || c.random.IntN(2) == 0 && (c.kdagHasIt || a.kdag[0] == "apply")
	c.steps = append(c.steps, fmt.Sprintf("%s (kdag: %t, failing: %q, interrupted: %q)", a.name, byKdag, c.chart.failing, c.chart.slow))
	if c.listed["hook-exists"] {
		c.removeHooks(func(h randomHook) bool { return h.policy != "" && !strings.Contains(h.policy, "before-hook-creation") })
	}
	start, commands, outputs := time.Now(), [2]*exec.Cmd{}, [2]bytes.Buffer{}
	for i, b := range c.sides {
		switch {
		case i == 1 && byKdag:
			commands[i] = b.command(append(a.kdag, "--name", "app", "--yes")...)
		case a.onlyKdag:
			continue
		default:
			commands[i] = b.program("helm", a.helm(i)...)
			if i == 1 && c.listed["kept-fields"] && c.kdagHadIt && !c.kdagHasIt && a.name != "delete" {
				commands[i].Args = append(commands[i].Args, "--force-conflicts")
			}
		}
		commands[i].Stdout, commands[i].Stderr = &outputs[i], &outputs[i]
		must(c.T, commands[i].Start())
	}
	// A retry writes no object that is as it should be.
	withObjects := a.name != "rollback" && !c.failed
	c.failed = c.chart.failing+c.chart.slow != "" && (a.name == "install" || a.name == "upgrade")
	var running sync.WaitGroup
	for i, command := range commands {
		if command != nil {
			running.Go(func() { c.await(i, command, start) })
		}
	}
	running.Wait()
	if !c.Failed() {
		c.compare(a, start, withObjects)
	}
	if c.Failed() {
		c.Fatalf("after %s\nthe chart is %+v\n%s\n%s", strings.Join(c.steps, "\n"), c.chart, &outputs[0], &outputs[1])
	}
	return byKdag
}

// await interrupts a command once its slow hook has started, if it has one, and checks how it ends.
func (c *comparison) await(side int, command *exec.Cmd, start time.Time) {
	if c.failed && c.chart.slow != "" {
		for time.Since(start) < time.Minute && !slices.Contains(c.hooksRun(side, start, false), c.chart.slow) {
			time.Sleep(100 * time.Millisecond)
		}
		_ = command.Process.Signal(syscall.SIGTERM) // if it has ended, that is reported next
	}
	if err := command.Wait(); (err != nil) != c.failed {
		c.Errorf("%v: got %v", command.Args, err)
	}
}

var hookName = regexp.MustCompile(`^h\d-v\d+$`)

// hooksRun lists the Jobs and Pods of hooks in the order of their creation. withObjects adds the first write of an ordinary object.
func (c *comparison) hooksRun(side int, since time.Time, withObjects bool) (names []string) {
	b := c.sides[side]
	for _, r := range b.audit().since(since).in(b.namespace) {
		switch wrote := slices.Contains([]string{"create", "patch", "update", "delete"}, r.Verb) && r.Code < 300 && !r.DryRun; {
		case wrote && r.Code == http.StatusCreated && r.Subresource == "" && (r.Resource == "jobs" || r.Resource == "pods") && hookName.MatchString(r.Name):
			names = append(names, r.Name)
		case wrote && withObjects && r.Name == "main" && !slices.Contains(names, r.Name):
			names = append(names, r.Name)
		}
	}
	return names
}

func (c *comparison) compare(a action, start time.Time, withObjects bool) {
	if helm, kdag := c.hooksRun(0, start, withObjects), c.hooksRun(1, start, withObjects); !slices.Equal(helm, kdag) {
		c.Errorf("Helm ran %v, and the other side %v", helm, kdag)
	}
	inChart := func(h randomHook) bool {
		return slices.ContainsFunc(c.chart.hooks, func(own randomHook) bool { return own.name == h.name })
	}
	c.removeHooks(func(h randomHook) bool {
		return c.listed["hook-leftovers"] && (a.name == "delete" || h.runs() && !inChart(h)) ||
			c.listed["lasting-hook"] && a.name == "rollback" && !h.runs() || c.listed["interrupt"] && c.failed && c.chart.slow != ""
	})
	var states [2]map[string]string
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(200 * time.Millisecond) {
		if states = [2]map[string]string{c.state(0), c.state(1)}; maps.Equal(states[0], states[1]) {
			return
		} else if time.Now().After(deadline) {
			c.Errorf("Helm left\n%v\nand the other side\n%v", states[0], states[1])
			return
		}
	}
}

func (c *comparison) list(side int, resource schema.GroupVersionResource) []unstructured.Unstructured {
	list, err := c.sides[side].api.Resource(resource).Namespace(c.sides[side].namespace).List(c.Context(), metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	must(c.T, err)
	return slices.DeleteFunc(list.Items, func(o unstructured.Unstructured) bool {
		return len(o.GetOwnerReferences()) > 0 || o.GetDeletionTimestamp() != nil
	})
}

var hookResources = []schema.GroupVersionResource{{Version: "v1", Resource: "configmaps"}, {Version: "v1", Resource: "pods"},
	{Group: "batch", Version: "v1", Resource: "jobs"}}

// state gives the content of each object of a side, and Helm's status of the release.
func (c *comparison) state(side int) map[string]string {
	state := map[string]string{}
	for _, resource := range append(slices.Clone(hookResources), schema.GroupVersionResource{Version: "v1", Resource: "secrets"},
		schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"},
		schema.GroupVersionResource{Group: c.sides[side].namespace + ".example.com", Version: "v1", Resource: "things"}) {
		for _, o := range c.list(side, resource) {
			switch name := o.GetName(); {
			case isHelmRecord(name) && name == "sh.helm.release.v1.app.v"+c.latest(side):
				state["status"] = o.GetLabels()["status"]
			case isHelmRecord(name), name == "app", strings.HasPrefix(name, "app."), name == "kube-root-ca.crt":
			case c.listed["prune-last"] && slices.Contains(c.unsettled, name):
			default:
				containers := slices.Concat(field.Maps(o.Object, "spec", "containers"), field.Maps(o.Object, "spec", "template", "spec", "containers"),
					[]map[string]any{nil})
				state[name] = fmt.Sprint(o.Object["data"], o.Object["greeting"], containers[0]["image"], o.GetAnnotations()["meta.helm.sh/release-name"])
			}
		}
	}
	return state
}

// latest returns the number of Helm's last record on a side.
func (c *comparison) latest(side int) string {
	latest := 0
	for _, secret := range c.list(side, schema.GroupVersionResource{Version: "v1", Resource: "secrets"}) {
		number, _ := strconv.Atoi(secret.GetLabels()["version"]) // any other Secret counts as 0
		latest = max(latest, number)
	}
	return strconv.Itoa(latest)
}

// removeHooks deletes some hook objects on both sides, where a listed difference would leave them on one.
func (c *comparison) removeHooks(matches func(randomHook) bool) {
	for side, b := range c.sides {
		for _, resource := range hookResources {
			for _, o := range c.list(side, resource) {
				if h := (randomHook{name: o.GetName(), kind: o.GetKind(), policy: o.GetAnnotations()["helm.sh/hook-delete-policy"]}); hookName.MatchString(h.name) &&
					matches(h) {
					options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground), GracePeriodSeconds: new(int64)}
					if err := b.api.Resource(resource).Namespace(b.namespace).Delete(c.Context(), h.name, options); !apierrors.IsNotFound(err) {
						must(c.T, err)
					}
				}
			}
		}
	}
}

func (c *comparison) folder(side int) string {
	return c.sides[side].tree(c.chart.files(c.sides[side].namespace + ".example.com"))
}

func (c *comparison) succeeded() {
	c.good, c.unsettled = append(c.good, goodRevision{c.chart, [2]string{c.latest(0), c.latest(1)}}), nil
}

// deploy installs or upgrades to the present chart. Some tries fail in a hook, or are interrupted during one.
func (c *comparison) deploy(mayFail bool) {
	a := action{name: "upgrade"}
	if len(c.good) == 0 {
		a.name = "install"
	}
	c.chart.failing, c.chart.slow = "", ""
	if hooks := c.chart.running(a.name); mayFail && len(hooks) > 0 {
		*oneOf(c.random, &c.chart.failing, &c.chart.failing, &c.chart.slow) = oneOf(c.random, hooks...).name
	}
	a.kdag, a.helm = []string{"apply", c.folder(1)}, func(side int) []string { return []string{"upgrade", "--install", "app", c.folder(side)} }
	if c.switches && !c.kdagHasIt {
		a.kdag = append(a.kdag, "--adopt")
	}
	c.kdagHasIt = c.do(a) || c.kdagHasIt
	if !c.failed {
		c.succeeded()
	}
}

func (c *comparison) nextChart() randomChart {
	return c.chart.next(c.random, fmt.Sprint("v", len(c.steps)))
}

func (c *comparison) install() {
	c.chart = c.nextChart()
	c.deploy(!c.switches && c.random.IntN(4) == 0)
	if c.failed && c.listed["failed-install"] {
		c.sides[0].helm("uninstall", "app", "--no-hooks", "--wait")
	}
	if c.failed {
		c.deploy(false)
	}
}

func (c *comparison) upgrade() {
	before, fails, keepsObjects := c.chart, c.random.IntN(3) == 0, c.random.IntN(2) == 0
	c.chart = c.nextChart()
	if fails && keepsObjects {
		c.chart.objects, c.chart.workload = before.objects, before.workload
	} else if fails && len(c.chart.running("upgrade")) > 0 {
		c.unsettled = slices.DeleteFunc([]string{"c0", "c1", "c2", "c3", "web"}, func(name string) bool {
			return slices.Contains(c.chart.objects, name) || name == "web" && c.chart.workload
		})
	}
	c.deploy(fails)
	// Helm loses track of objects if a failed upgrade that changed them is followed by anything but its retry.
	if c.failed && (!keepsObjects || c.random.IntN(2) == 0) {
		c.unsettled = nil
		c.deploy(false)
	}
}

func (c *comparison) rollBack() {
	target := c.good[len(c.good)-map[bool]int{true: 1, false: 2}[c.failed]]
	if c.listed["unchanged"] && !c.failed && c.chart.greeting == target.chart.greeting {
		return
	}
	c.chart = target.chart
	c.do(action{name: "rollback", kdag: []string{"rollback", "--only", "release=app"},
		helm: func(side int) []string { return []string{"rollback", "app", target.numbers[side]} }})
	c.succeeded()
}

func (c *comparison) uninstall() {
	c.do(action{name: "delete", kdag: []string{"delete"}, helm: func(int) []string { return []string{"uninstall", "app"} }})
	c.good, c.kdagHadIt, c.kdagHasIt = nil, c.kdagHadIt || c.kdagHasIt, false
}

func (c *comparison) step() {
	switch choice := c.random.IntN(10); {
	case len(c.good) == 0:
		c.install()
	case choice < 3 && (c.failed || len(c.good) > 1):
		c.rollBack()
	case choice == 3 && !c.failed:
		c.uninstall()
	case choice == 4 && !c.failed && !c.switches && c.listed["unchanged"] && !strings.HasPrefix(c.steps[len(c.steps)-1], "rollback"):
		c.do(action{name: "unchanged", kdag: []string{"apply", c.folder(1)}, onlyKdag: true})
	default:
		c.upgrade()
	}
}

func TestLongKdagDoesWhatHelmDoes(t *testing.T) {
	long.Test(t)
	t.Parallel()
	corpus.Program(t, "helm")
	listed := listedDifferences(t)
	for seed := *firstHelmSeed; seed < *firstHelmSeed+*helmSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			b := shared(t).in(fmt.Sprint("by-helm-", seed))
			c := &comparison{T: t, random: rand.New(rand.NewPCG(uint64(seed), 24)), sides: [2]*bed{b, newBed(t, b.box).in(fmt.Sprint("by-kdag-", seed))}, listed: listed}
			c.switches, c.chart.withCRDs = seed%3 == 2, seed%8 == 5
			for _, side := range c.sides {
				side.create(configMap("theirs"))
			}
			for range 4 {
				c.step()
			}
		})
	}
}

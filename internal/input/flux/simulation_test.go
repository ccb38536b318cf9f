package flux_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var seeds = flag.Int("seeds", 150, "how many repositories to generate")

// A job is a Kustomization or a HelmRelease of a generated repository.
type job struct {
	name      string
	isRelease bool
	parent    *job
	dependsOn []*job
	wait      bool
	// These are names of what it makes, and of what its objects use.
	crds, namespaces, secrets          []string
	usesCRDs, usesNamespaces, podsRead []string
}

func generate(random *rand.Rand) (jobs []*job) {
	kustomizations := 2 + random.IntN(4)
	for i := range kustomizations + random.IntN(3) {
		j := &job{name: fmt.Sprint("j", i), isRelease: i >= kustomizations, wait: random.IntN(2) == 0}
		if j.isRelease || i > 0 && random.IntN(4) == 0 {
			j.parent = jobs[random.IntN(min(i, kustomizations))]
		}
		jobs = append(jobs, j)
	}
	pick := func() *job { return jobs[random.IntN(len(jobs))] }
	for range random.IntN(6) {
		if a, b := pick(), pick(); a.isRelease == b.isRelease && (a.name > b.name || random.IntN(6) == 0) {
			a.dependsOn = append(a.dependsOn, b)
		}
	}
	for i := range 1 + random.IntN(3) {
		switch maker, user, name := pick(), pick(), fmt.Sprint("x", i); {
		case maker == user && maker.isRelease: // that is a matter within one chart
		case random.IntN(3) == 0:
			maker.secrets, user.podsRead = append(maker.secrets, name), append(user.podsRead, name)
		case random.IntN(2) == 0:
			maker.crds, user.usesCRDs = append(maker.crds, name), append(user.usesCRDs, name)
		default:
			maker.namespaces, user.usesNamespaces = append(maker.namespaces, name), append(user.usesNamespaces, name)
		}
	}
	return jobs
}

func filesOf(jobs []*job) repository {
	r := repository{}
	for _, j := range jobs {
		documents := []string{plain("ConfigMap", "flux-system", j.name, "")}
		each := func(names []string, write func(string) string) {
			for _, name := range names {
				documents = append(documents, write(name))
			}
		}
		each(j.crds, definition)
		each(j.namespaces, namespace)
		each(j.secrets, func(name string) string { return plain("Secret", "flux-system", name, "") })
		each(j.usesCRDs, func(name string) string { return widget(name, name) })
		each(j.usesNamespaces, func(name string) string { return plain("ConfigMap", name, name, "") })
		each(j.podsRead, func(name string) string { return deployment(name, name) })
		home, dependsOn := "cluster", "dependsOn: ["
		if j.parent != nil {
			home = j.parent.name
		}
		for _, other := range j.dependsOn {
			dependsOn += "{name: " + other.name + "}, "
		}
		if file := home + "/" + j.name + ".yaml"; j.isRelease {
			r[file] = release(j.name, dependsOn+"]", fmt.Sprintf("install: {disableWait: %t}", !j.wait))
			r["charts/"+j.name+"/Chart.yaml"], r["charts/"+j.name+"/templates/all.yaml"] = chartFile(j.name), stream(documents...)
		} else {
			r[file], r[j.name+"/all.yaml"] = kustomization(j.name, dependsOn+"]", fmt.Sprint("wait: ", j.wait)), stream(documents...)
		}
	}
	return r
}

// simulate retries every job until nothing changes, as Flux's controllers do. One job may be slow, so that it does only its first
// so many phases. It reports whether all became ready, and whether an apply failed for something that was still missing at the end.
func simulate(jobs []*job, slow *job, phases int) (converged, failing bool) {
	cluster, applied, ready := map[string]bool{}, map[*job]bool{nil: true}, map[*job]bool{}
	has := func(names []string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !cluster[name] })
	}
	create := func(names []string) {
		for _, name := range names {
			cluster[name] = true
		}
	}
	for range 4 * len(jobs) {
		failing = false
		for _, j := range jobs {
			if !applied[j.parent] || slices.ContainsFunc(j.dependsOn, func(other *job) bool { return !ready[other] }) || j == slow && phases == 0 {
				continue
			}
			if create(j.namespaces); !j.isRelease {
				create(j.crds)
			}
			if !has(j.usesCRDs) || !has(j.usesNamespaces) {
				failing = true
				continue
			}
			if j == slow {
				continue
			}
			create(slices.Concat(j.crds, j.secrets))
			childPending := slices.ContainsFunc(jobs, func(child *job) bool { return child.parent == j && !ready[child] })
			applied[j], ready[j] = true, !j.wait || has(j.podsRead) && !childPending
		}
	}
	return !slices.ContainsFunc(jobs, func(j *job) bool { return !ready[j] }), failing
}

func TestTheVerdictIsThatOfASimulation(t *testing.T) {
	verdicts := map[string]int{}
	for seed := range *seeds {
		jobs, want := generate(rand.New(rand.NewPCG(uint64(seed), 0))), "nothing"
		for _, slow := range jobs {
			for phases := range 2 {
				if _, failing := simulate(jobs, slow, phases); failing {
					want = "flux-missing-dependency"
				}
			}
		}
		if converged, _ := simulate(jobs, nil, 0); !converged {
			want = "flux-deadlock"
		}
		verdicts[want]++
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			findings, got := filesOf(jobs).findings(t), "nothing"
			for _, finding := range findings {
				if got != "flux-deadlock" {
					got, _, _ = strings.Cut(finding, " ")
				}
			}
			if got != want {
				t.Errorf("got %q, want %s, for %v", findings, want, filesOf(jobs))
			}
		})
	}
	if t.Log(verdicts); len(verdicts) < 3 {
		t.Errorf("the seeds do not reach each verdict")
	}
}

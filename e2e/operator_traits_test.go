package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

var operatorSeeds = flag.Int("operator-seeds", 4, "how many operators TestLongAnOperatorsBadChangeFailsAndItsGoodChangeSucceeds generates")

// operatorWith returns the manifests of an operator of Widgets in the bed's own API group.
func (b *bed) operatorWith(traits string) string {
	group, rbac := b.namespace+".example.com", "rbac.authorization.k8s.io/v1"
	definition := strings.Replace(crd(group), "annotations: {}",
		fmt.Sprintf("annotations: {sandbox.kdag.dev/operator: %s/operator, sandbox.kdag.dev/operator-traits: '%s'}", b.namespace, traits), 1) +
		"\n    additionalPrinterColumns: [{name: Ready, type: string, jsonPath: '.status.conditions[?(@.type==\"Ready\")].status'}]"
	return b.file(definition, withPodSpec(deployment("operator"), "serviceAccountName: operator"), object("v1", "ServiceAccount", "operator", "", nil),
		object(rbac, "Role", "operator", "rules: [{apiGroups: ["+group+"], resources: [widgets, widgets/status], verbs: [list, watch, update]}]", nil),
		object(rbac, "RoleBinding", "operator", "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}\n"+
			"subjects: [{kind: ServiceAccount, name: operator}]", nil))
}

// ownedWidget returns one whose pods have that image, and fail in that way unless it is empty.
func (b *bed) ownedWidget(version int, fail string) string {
	hints := "{}"
	if fail != "" {
		hints = "{sandbox.kdag.dev/fail: " + fail + "}"
	}
	return b.file(object(b.namespace+".example.com/v1", "Widget", "db",
		fmt.Sprintf("spec: {image: 'example.com/db:%d', memory: %dMi, podAnnotations: %s}", version, 1024*version, hints), nil))
}

func TestLongAnOperatorsBadChangeFailsAndItsGoodChangeSucceeds(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for seed := range *operatorSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			b, random := shared(t).in(fmt.Sprint("traits-", seed)), rand.New(rand.NewPCG(uint64(seed), 26))
			traits := "owns-workload"
			for _, trait := range []string{"stale-status", "leader-after=8s", "reads-crds-at-start", "writes-spec", "rollout-after=5s"} {
				if random.IntN(3) > 0 {
					traits += "," + trait
				}
			}
			operator, lastGood := b.operatorWith(traits), 0
			t.Log(traits)
			for version := 1; version <= 4; version++ {
				fail, undo := oneOf(random, "", "", "image", "crash"), lastGood > 0 && random.IntN(2) == 0
				args := []string{operator, b.ownedWidget(version, fail), "--fail-fast", fmt.Sprint("--rollback-on-failure=", undo)}
				cause := map[string]string{"image": "cannot get its image", "crash": "has a container that crashes"}[fail]
				if fail == "" {
					b.deploy(args...).lacks("nverified")
					lastGood = version
				} else if b.failsToDeploy(args...).has(cause).lacks("timed out"); !undo {
					b.kdag("status", "--name", "app").hasLine("widget/db", cause)
					continue
				}
				b.wantField("deployment/db-server", "{..image} {.status.readyReplicas} {.status.replicas}", fmt.Sprintf("example.com/db:%d 1 1", lastGood))
			}
		})
	}
}

func TestAUserWhoMayNotListWorkloadsGetsTheResourcesOwnVerdict(t *testing.T) {
	long.Test(t)
	b := shared(t).in("no-children")
	b.deploy(b.operatorWith("owns-workload"))
	b.kubectl("create", "role", "widgets", "--verb=*", "--resource=widgets.no-children.example.com")
	b.kubectl("create", "rolebinding", "widgets", "--role=widgets", "--user=limited")
	b.kdag("apply", "--as", "limited", b.ownedWidget(1, "")).has("its workloads were not checked, because you may not list deployments")
}

func TestAnOperatorThatSaysReadyAndKeepsTheOldImageFailsTheRun(t *testing.T) {
	long.Test(t)
	b := shared(t).in("old-image")
	operator := b.operatorWith("owns-workload,stale-status,rollout-after=1h")
	b.deploy(operator, b.ownedWidget(1, ""))
	const cause = "its operator has not changed old-image/deployment/db-server, which still has the image example.com/db:1"
	// With another repository, only the record can tell a later command that the image is the old one.
	changed := b.file(object(b.namespace+".example.com/v1", "Widget", "db", "spec: {image: 'example.com/other:2'}", nil))
	b.failsToDeploy(operator, changed, "--timeout", "8s").has(cause)
	b.kdag("status", "--name", "app").hasLine("widget/db", cause)
	b.failsToDeploy(operator, changed, "--timeout", "8s").has(cause)
	b.deploy(operator, b.ownedWidget(1, ""))
}

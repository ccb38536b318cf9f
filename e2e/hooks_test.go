package e2e

import (
	"strings"
	"testing"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

func TestAHookThatHasEndedRunsAgainWhateverItsPolicy(t *testing.T) {
	b := shared(t).in("hook-policy")
	file := b.file(configMap("app"), job("hook", "helm.sh/hook: pre-install", "helm.sh/hook-delete-policy: hook-failed"))
	b.kdag("apply", file)
	first := b.get("job/hook", "{.metadata.uid}")
	b.kdag("apply", file, "--hooks", "install")
	if b.get("job/hook", "{.metadata.uid}") == first {
		t.Error("the Job's first success passed for its second")
	}
}

func TestAFailedPostDeleteHookIsTriedAgain(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for _, command := range []string{"apply", "delete"} {
		t.Run(command, func(t *testing.T) {
			b := shared(t).in("post-delete-" + command)
			rest := b.file(configMap("rest"))
			b.kdag("apply", "--name", "set", rest, b.helmfile(b.chart("1.0.0", greeting, hinted(hookJob("post-delete"), "fail: crash")), "a"))
			args := []string{command, "--name", b.namespace + "/set", "--yes"}
			if command == "apply" {
				args = append(args, rest)
			}
			b.exits(1, args...).has("job/a-post-delete")
			b.wantGone("configmap/a")
			b.exits(1, args...).has("job/a-post-delete")
			b.kdag(append(args, "--hooks", "none")...)
			b.kdag(args...)
		})
	}
}

func TestNothingIsPrunedFirstAheadOfItsReleasesPreDeleteHook(t *testing.T) {
	b := shared(t).in("early-hook")
	exposed := func(name string) string {
		return strings.Replace(service(name), "ports: [{port: 443", "type: NodePort, ports: [{nodePort: 30971, port: 443", 1)
	}
	b.kdag("apply", "--name", "set", b.helmfile(b.chart("1.0.0", exposed("old"), hookJob("pre-delete")), "a"))
	next := b.file(exposed("new"))
	b.exits(2, "apply", "--name", "set", "--yes", next).has("pre-delete hook", "job/a-pre-delete", "--hooks none")
	b.wantPresent("service/old")
	b.kdag("apply", "--name", "set", "--yes", "--hooks", "none", next)
	b.wantField("service/new", "{.spec.ports[0].nodePort}", "30971")
}

func TestAFailedMigrationFailsStatusOnlyUntilTheRollback(t *testing.T) {
	long.Test(t)
	b := shared(t).in("failed-migration")
	b.kdag("apply", "--name", "set", b.chart("1.0.0", greeting))
	b.exits(1, "apply", "--name", "set", b.chart("2.0.0", greeting, hinted(hookJob("pre-upgrade"), "fail: crash")))
	b.exits(1, "status", "--name", "set", "--exit-code")
	b.kdag("rollback", "--name", "set", "--yes")
	b.kdag("status", "--name", "set", "--exit-code")
}

func TestAClusterScopedHookIsRemovedWithoutAListOfTheCluster(t *testing.T) {
	b := shared(t).in("cluster-hook")
	b.kubectl("create", "clusterrole", "cluster-hook", "--verb=get", "--resource=pods")
	uid := b.get("clusterrole/cluster-hook", "{.metadata.uid}")
	b.create(strings.Replace(configMap("owned"), "metadata: {",
		"metadata: {ownerReferences: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: cluster-hook, uid: "+uid+"}], ", 1))
	hook := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: cluster-hook,\n" +
		"  annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}}}"
	b.kdag("apply", "--name", "app", "--as", "cluster-hook", "--as-group", "system:masters", b.file(configMap("plain"), hook))
	b.eventually("the hook is gone", func() bool { return !b.exists("clusterrole/cluster-hook") })
	b.wantField("configmap/owned", "{.metadata.ownerReferences}", "")
	requests := b.audit().where(func(r sandbox.Request) bool {
		return r.ImpersonatedUser == "cluster-hook" && r.Resource == "configmaps"
	})
	if len(requests) == 0 {
		t.Fatal("the audit log has no request of the run")
	}
	b.wantNone("lists of the whole cluster", requests.in(""))
}

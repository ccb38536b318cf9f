package e2e

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"

	"kdag.dev/kdag/internal/testing/binary"
)

func TestInClusterActsAsThePodsServiceAccount(t *testing.T) {
	b := shared(t).in("in-cluster")
	b.kubectl("create", "serviceaccount", "deployer")
	b.kubectl("create", "role", "deployer", "--verb=*", "--resource=configmaps,secrets,leases.coordination.k8s.io")
	b.kubectl("create", "rolebinding", "deployer", "--role=deployer", "--serviceaccount=in-cluster:deployer")
	config := b.box.Config()
	must(t, rest.LoadTLSFiles(config))
	server, err := url.Parse(config.Host)
	must(t, err)
	pod := t.TempDir()
	inPod := func(args ...string) *process {
		return b.startWith(func(c *exec.Cmd) {
			c.Args = append([]string{c.Path}, args...)
			c.Dir = pod
			c.Env = []string{"HOME=" + t.TempDir(), "KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
		}, args...)
	}
	input := b.file(configMap("settings"))

	inPod("apply", "--in-cluster", input).exits(1).has("automountServiceAccountToken")
	mount := filepath.Join(pod, binary.ServiceAccountFolder)
	must(t, os.Mkdir(mount, 0o700))
	for name, content := range map[string]string{"token": b.kubectl("create", "token", "deployer"), "namespace": b.namespace, "ca.crt": string(config.CAData)} {
		must(t, os.WriteFile(filepath.Join(mount, name), []byte(content), 0o600))
	}
	inPod("apply", input).exits(1).has("--in-cluster")
	b.wantGone("configmap/settings")

	inPod("apply", "--in-cluster", "--name", "set", input).exits(0)
	b.wantPresent("configmap/settings")
	if user := b.history()[0].User; user != "system:serviceaccount:in-cluster:deployer" {
		t.Errorf("it acted as %s", user)
	}
	inPod("delete", "--in-cluster", "--name", "set", "--yes").exits(0)
	b.wantGone("configmap/settings", "secret/set")
}

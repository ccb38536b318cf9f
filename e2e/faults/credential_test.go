package faults_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
)

const execVersion = "client.authentication.k8s.io/v1"

// An issuer decides which one token the proxy accepts, and which the exec plugin hands out.
type issuer struct {
	stage
	valid atomic.Value
	file  string
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{file: filepath.Join(t.TempDir(), "credential.json")}
	i.stage = newTrial(t, proxy.Options{HTTP2: true, Schedule: func(r proxy.Request) proxy.Decision {
		if r.Token != i.valid.Load() {
			return proxy.Decision{Fault: proxy.Unauthorized}
		}
		return proxy.Decision{}
	}}).stage()
	i.config.ExecProvider = &clientcmdapi.ExecConfig{APIVersion: execVersion, Command: "cat", Args: []string{i.file},
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode}
	i.handOut("first")
	i.valid.Store("first")
	return i
}

func (i *issuer) handOut(token string) {
	credential := fmt.Appendf(nil, `{"apiVersion": %q, "kind": "ExecCredential", "status": {"token": %q}}`, execVersion, token)
	if err := os.WriteFile(i.file, credential, 0o600); err != nil {
		i.Error(err)
	}
}

// expire also ends the watches, which would go on under the old token.
func (i *issuer) expire() {
	i.valid.Store("second")
	i.proxy.Disconnect()
}

func TestCredentialExpiresAndIsRenewed(t *testing.T) {
	t.Parallel()
	i := newIssuer(t)
	web := i.gated("web")
	i.mustConverge(i.apply([]*manifest.Object{web, after(web, i.configMap("last"))}, executor.Options{
		Name: i.namespace + "/set",
		OnEvent: i.when(executor.Waiting, web.ID, func() {
			i.handOut("second")
			i.expire()
			create(t, i.gate())
		}),
	}))
	if len(i.proxy.Injected()) == 0 {
		t.Error("the old token was never refused")
	}
}

// The Deployment does become ready, so to blame it would be a false cause.
func TestLongCredentialExpiresForGood(t *testing.T) {
	long.Test(t)
	t.Parallel()
	i := newIssuer(t)
	web := i.gated("web")
	i.mustBlame(i.apply([]*manifest.Object{web}, executor.Options{Timeout: 3 * shortTimeout, OnEvent: i.when(executor.Waiting, web.ID, func() {
		i.expire()
		create(t, i.gate())
	})}), web.ID, "Unauthorized")
}

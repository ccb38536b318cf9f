package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"kdag.dev/kdag/internal/sandbox"
)

func TestAuditHasEachRequestOnceAndInOrder(t *testing.T) {
	f := newFixture(t)
	config, err := clientcmd.BuildConfigFromFlags("", shared.Kubeconfig())
	must(t, err)
	config.UserAgent = f.namespace
	configMaps := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(f.namespace)
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}

	f.pod("web", "", "").await(readyCondition, "True")
	// With no version, the server waits for its cache to catch up, and may end the watch if that is slow.
	watch, err := configMaps.Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	must(t, err)
	defer watch.Stop()
	_, err = configMaps.Create(t.Context(), settings, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	must(t, err)
	_, err = configMaps.Get(t.Context(), "settings", metav1.GetOptions{})
	must(t, refused(err, "not found"))

	requests, err := shared.Audit()
	must(t, err)
	var got []string
	for _, r := range requests {
		if r.User == sandbox.ClientUser && r.UserAgent == f.namespace {
			got = append(got, fmt.Sprintf("%s %s/%s %d dry=%t open=%t", r.Verb, r.Resource, r.Name, r.Code, r.DryRun, r.Completed.IsZero()))
		}
	}
	want := []string{
		"watch configmaps/ 200 dry=false open=true",
		"create configmaps/settings 201 dry=true open=false",
		"get configmaps/settings 404 dry=false open=false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("audit has %q, want %q", got, want)
	}
	if !slices.ContainsFunc(requests, func(r sandbox.Request) bool {
		return r.User == sandbox.ModelUser && r.Namespace == f.namespace && r.Name == "web" && r.Subresource == "status"
	}) {
		t.Error("audit lacks the write of the pod's status")
	}
}

func TestStrictSandboxSurvivesRestartAndLeavesNothing(t *testing.T) {
	f := newFixture(t)
	startup, cancel := context.WithCancel(t.Context())
	defer cancel()
	own, err := sandbox.Start(startup, sandbox.Options{Strict: true})
	must(t, err)
	defer func() { must(t, own.Stop()) }()
	cancel()

	client := kubernetes.NewForConfigOrDie(own.Config())
	pods := client.CoreV1().Pods("default")
	awaitPhase := func(want corev1.PodPhase) {
		eventually(t, func() error {
			pod, err := pods.Get(t.Context(), "web", metav1.GetOptions{})
			if err != nil || pod.Status.Phase == want && pod.Status.StartTime != nil {
				return err
			}
			return fmt.Errorf("pod is %s, want %s", pod.Status.Phase, want)
		})
	}
	_, err = pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "main", Image: "app"}},
			Volumes:    []corev1.Volume{{Name: "tls", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "tls"}}}},
		},
	}, metav1.CreateOptions{})
	must(t, err)
	awaitPhase(corev1.PodPending)
	f.pod("after-the-grace", "sandbox.kdag.dev/start: 3s", "").await(readyCondition, "True")

	must(t, own.RestartAPIServer(t.Context()))
	awaitPhase(corev1.PodPending)
	_, err = client.CoreV1().Secrets("default").Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "tls"}}, metav1.CreateOptions{})
	must(t, err)
	awaitPhase(corev1.PodRunning)

	must(t, own.Stop())
	if _, err := os.Stat(filepath.Dir(own.Kubeconfig())); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the directory outlived the sandbox: %v", err)
	}
	if _, err := client.Discovery().ServerVersion(); err == nil {
		t.Error("the API server outlived the sandbox")
	}
	must(t, refused(own.RestartAPIServer(t.Context()), "stopped"))
}

func TestStartRefuses(t *testing.T) {
	t.Parallel()
	_, err := sandbox.Start(t.Context(), sandbox.Options{Latency: -1})
	must(t, refused(err, "must not be negative"))

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sandbox.Start(cancelled, sandbox.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
}

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/long"
)

const blobLabel = "kdag.dev/part-of-record"

func (b *bed) wantFormat(format string) {
	b.Helper()
	if got := b.record("set").Annotations["kdag.dev/format"]; got != format {
		b.Errorf("the record has format %q, want %q", got, format)
	}
}

func (b *bed) secretsLabelled(selector string) []corev1.Secret {
	b.Helper()
	list, err := b.secrets("").List(b.Context(), metav1.ListOptions{LabelSelector: selector})
	must(b.T, err)
	return list.Items
}

// blobs are those of the set named set, in every namespace. It must have some.
func (b *bed) blobs() []corev1.Secret {
	b.Helper()
	blobs := b.secretsLabelled(blobLabel + "=" + b.setID("set"))
	if len(blobs) == 0 {
		b.Fatal("the set has no blob")
	}
	return blobs
}

func (b *bed) wantNoBlobs(id string) {
	b.Helper()
	for _, blob := range b.secretsLabelled(blobLabel + "=" + id) {
		b.Errorf("secret/%s is left in %s", blob.Name, blob.Namespace)
	}
}

func gunzip(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

// storing finds the Secrets of the set named set, its record included, that hold a value, plain or in base64.
func (b *bed) storing(value string) []corev1.Secret {
	b.Helper()
	id := b.setID("set")
	own := append(b.secretsLabelled(blobLabel+"="+id), b.secretsLabelled("applyset.kubernetes.io/id="+id)...)
	return slices.DeleteFunc(own, func(s corev1.Secret) bool {
		text := fmt.Sprint(s.Annotations)
		for _, data := range s.Data {
			if unpacked, err := gunzip(data); err == nil {
				data = unpacked
			}
			text += string(data)
		}
		return !strings.Contains(text, value) && !strings.Contains(text, inBase64(value))
	})
}

// twoNamespaces gives a set with a Secret in the bed's namespace and one in NAMESPACE-far. Each value ends in the version.
func (b *bed) twoNamespaces(version int) string {
	return b.file(strings.Replace(configMap("settings"), "value", fmt.Sprint("setting-", version), 1),
		secret("near", fmt.Sprint("password: near-password-", version)), secret(b.namespace+"-far/far", fmt.Sprint("password: far-password-", version)))
}

// withFar makes the namespace NAMESPACE-far.
func (b *bed) withFar() *bed {
	b.create(namespace(b.namespace + "-far"))
	return b
}

func TestRevisionsAreBlobsAndASecretsDataStaysInItsNamespace(t *testing.T) {
	long.Test(t)
	b := shared(t).in("blobs").withFar()
	b.kdag("apply", "--name", "set", b.twoNamespaces(1))
	b.kdag("apply", "--name", "set", b.twoNamespaces(2))
	b.wantFormat("3")
	for _, blob := range b.blobs() {
		body, err := gunzip(blob.Data["body"])
		if blob.Type != "kdag.dev/set" || err != nil || !json.Valid(body) {
			t.Errorf("secret/%s has the type %s and the body %.80q: %v", blob.Name, blob.Type, body, err)
		}
	}
	for prefix, namespace := range map[string]string{"setting-": "blobs", "near-password-": "blobs", "far-password-": "blobs-far"} {
		for _, value := range []string{prefix + "1", prefix + "2"} {
			holders := b.storing(value)
			if len(holders) == 0 {
				t.Errorf("%s is not stored", value)
			}
			for _, holder := range holders {
				if holder.Namespace != namespace || holder.Labels[blobLabel] == "" {
					t.Errorf("%s is in secret/%s in %s", value, holder.Name, holder.Namespace)
				}
			}
		}
	}
	b.kdag("list").hasLine("blobs/set").lacks("blobs-far/")

	// The far namespace then has no member, only the blobs of old revisions.
	id := b.setID("set")
	b.kdag("apply", "--name", "set", "--yes", b.file(configMap("settings")))
	b.kdag("delete", "--name", "set", "--yes")
	b.wantGone("secret/set")
	b.wantNoBlobs(id)
}

func TestHistoryBoundsTheRevisions(t *testing.T) {
	long.Test(t)
	b := shared(t).in("history").withFar()
	wantStored := func(want ...int) {
		t.Helper()
		for _, prefix := range []string{"setting-", "near-password-", "far-password-"} {
			stored := slices.DeleteFunc([]int{1, 2, 3, 4}, func(version int) bool { return len(b.storing(fmt.Sprint(prefix, version))) == 0 })
			if !slices.Equal(stored, want) {
				t.Errorf("%sN is stored for %v, want %v", prefix, stored, want)
			}
		}
	}
	for version := 1; version <= 3; version++ {
		b.kdag("apply", "--name", "set", b.twoNamespaces(version))
	}
	wantStored(1, 2, 3)
	b.kdag("apply", "--name", "set", "--history", "2", b.twoNamespaces(4))
	wantStored(3, 4)
}

func TestHistory0StoresNoSecretValue(t *testing.T) {
	long.Test(t)
	b := shared(t).in("no-history").withFar()
	b.kdag("apply", "--name", "set", b.twoNamespaces(1))
	if len(b.storing("near-password-1")) == 0 {
		t.Error("with a history, the value is not stored either")
	}
	b.kdag("apply", "--name", "set", "--history", "0", b.twoNamespaces(2))
	for _, value := range []string{"near-password-1", "near-password-2", "far-password-1", "far-password-2"} {
		for _, holder := range b.storing(value) {
			t.Errorf("%s is in secret/%s in %s", value, holder.Name, holder.Namespace)
		}
	}
	b.kdag("delete", "--name", "set", "--yes")
	b.wantGone("configmap/settings", "secret/near", "secret/far -n no-history-far", "secret/set")
}

func TestAnApplyWithNothingToDoTouchesNoBlob(t *testing.T) {
	b := shared(t).in("no-op").withFar()
	file := b.twoNamespaces(1)
	b.kdag("apply", "--name", "set", file)
	blobs, start := b.blobs(), time.Now()
	b.kdag("apply", "--name", "set", file).has("3 unchanged")
	requests := b.audit().since(start)
	b.wantNone("a request for a blob", slices.Concat(requests.in("no-op"), requests.in("no-op-far")).where(func(r sandbox.Request) bool {
		named := slices.ContainsFunc(blobs, func(blob corev1.Secret) bool { return blob.Name == r.Name })
		return r.Resource == "secrets" && (named || r.Verb == "create" || strings.Contains(r.URI, "part-of-record"))
	}))
}

func TestADamagedOrMissingBlobStopsEveryRemoval(t *testing.T) {
	long.Test(t)
	t.Parallel()
	var empty bytes.Buffer
	writer := gzip.NewWriter(&empty)
	_, err := writer.Write([]byte("{}"))
	must(t, err)
	must(t, writer.Close())
	for name, body := range map[string][]byte{"missing": nil, "garbled": []byte("not gzip"), "swapped": empty.Bytes()} {
		t.Run(name, func(t *testing.T) {
			b := shared(t).in("blob-" + name)
			b.kdag("apply", "--name", "set", b.file(configMap("stays"), configMap("leaves")))
			// A blob may be immutable, so it is made again.
			for _, blob := range b.blobs() {
				if b.kubectl("delete", "secret/"+blob.Name); body != nil {
					blob.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}
					blob.ObjectMeta = metav1.ObjectMeta{Name: blob.Name, Labels: blob.Labels, Annotations: blob.Annotations}
					blob.Data["body"] = body
					document, err := json.Marshal(blob)
					must(t, err)
					b.create(string(document))
				}
			}
			start := time.Now()
			b.exits(1, "delete", "--name", "set", "--yes").has("damaged")
			b.exits(1, "apply", "--name", "set", "--yes", b.file(configMap("stays"))).has("damaged")
			b.wantNone("deleted", b.audit().since(start).in(b.namespace).deletes())
			b.wantPresent("configmap/stays", "configmap/leaves", "secret/set")
		})
	}
}

func TestABlobMissingFromAnotherNamespaceStopsNoRun(t *testing.T) {
	long.Test(t)
	b := shared(t).in("blob-gone").withFar()
	applyAndLoseBlobs := func(args ...string) {
		t.Helper()
		b.kdag(append([]string{"apply", "--name", "set", "--yes"}, args...)...)
		if out := b.kubectl("delete", "secrets", "-n", "blob-gone-far", "-l", blobLabel, "-o", "name"); !strings.Contains(out, "secret/") {
			t.Fatal("the other namespace has no blob")
		}
	}
	applyAndLoseBlobs(b.twoNamespaces(1), b.file(configMap("leaves")))
	b.kdag("status", "--name", "set").hasLine("ready", "secret/far")
	applyAndLoseBlobs(b.twoNamespaces(2))
	b.wantGone("configmap/leaves")
	b.kdag("delete", "--name", "set", "--yes")
	b.wantGone("configmap/settings", "secret/far -n blob-gone-far", "secret/set")
}

// limitSecrets makes a quota that has room for that many more Secrets.
func (b *bed) limitSecrets(namespace string, room int) {
	b.Helper()
	used := len(strings.Fields(b.get("secrets -n "+namespace, "{.items[*].metadata.name}")))
	b.create(object("v1", "ResourceQuota", namespace+"/secrets", fmt.Sprintf("spec: {hard: {secrets: %d}}", used+room), nil))
	b.eventually("the quota counts", func() bool { return b.get("quota/secrets -n "+namespace, "{.status.used.secrets}") == fmt.Sprint(used) })
}

func TestAQuotaThatRefusesBlobsDoesNotFailTheApply(t *testing.T) {
	long.Test(t)
	b := shared(t).in("blob-quota").withFar()
	b.kdag("apply", "--name", "set", b.twoNamespaces(1), b.file(configMap("leaves")))
	b.limitSecrets("blob-quota", 0)
	b.limitSecrets("blob-quota-far", 0)
	b.kdag("apply", "--name", "set", "--yes", b.twoNamespaces(2))
	if !slices.ContainsFunc(b.audit().in("blob-quota").refused(), func(r sandbox.Request) bool { return r.Code == http.StatusForbidden }) {
		t.Error("the quota refused no blob")
	}
	b.wantField("secret/far -n blob-quota-far", "{.data.password}", inBase64("far-password-2"))
	b.wantGone("configmap/leaves")
	// A blob that was never written is no damage.
	id := b.setID("set")
	b.kdag("delete", "--name", "set", "--yes")
	b.wantGone("configmap/settings", "secret/near", "secret/set")
	b.wantNoBlobs(id)
}

func TestBlobsDoNotUseUpTheQuotaThatTheRecordAndTheMembersNeed(t *testing.T) {
	b := shared(t).in("exact-quota").withFar()
	b.limitSecrets("exact-quota", 2)
	b.limitSecrets("exact-quota-far", 1)
	b.kdag("apply", "--name", "set", "--timeout", "1m", b.twoNamespaces(1))
	b.wantFormat("3")
	b.wantPresent("secret/near", "secret/far -n exact-quota-far")
}

// buildFormat1Release builds the last release that wrote format 1.
func buildFormat1Release(t *testing.T) string {
	const commit = "d6b7216"
	folder := t.TempDir()
	if out, err := exec.Command("git", "-C", "..", "archive", "-o", filepath.Join(folder, "source.tar"), commit).CombinedOutput(); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI needs a checkout with commit %s: %v\n%s", commit, err, out)
		}
		t.Skipf("this checkout lacks commit %s: %v\n%s", commit, err, out)
	}
	for _, args := range [][]string{{"tar", "-xf", "source.tar"}, {"go", "build", "-buildvcs=false", "-o", "kdag", "./cmd/kdag"}} {
		command := exec.CommandContext(t.Context(), args[0], args[1:]...)
		command.Dir = folder
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
	}
	return filepath.Join(folder, "kdag")
}

func TestLongAReleaseThatReadsFormat1RefusesFormat2(t *testing.T) {
	long.Test(t)
	b := shared(t).in("old-reader")
	path := buildFormat1Release(t)
	old := func(c *exec.Cmd) { c.Path = path }
	b.kdag("apply", "--name", "set", b.file(configMap("stays"), configMap("leaves"), annotatedSecret("db")))
	start, fewer := time.Now(), b.file(configMap("stays"))
	for _, args := range [][]string{{"status"}, {"plan", fewer}, {"apply", "--yes", fewer}, {"delete", "--yes"}, {"delete", "--yes", fewer}} {
		b.startWith(old, append(args, "--name", "set")...).exits(1).has("upgrade kdag")
	}
	b.wantNone("written", b.audit().since(start).in(b.namespace).writes().where(func(r sandbox.Request) bool { return r.Resource != "leases" }))
	b.wantMembers("set", "configmap/stays", "configmap/leaves", "secret/db")
}

func TestARevisionWhoseFirstBlobWasRefusedIsNotRestored(t *testing.T) {
	long.Test(t)
	b := shared(t).in("first-blob")
	apply := func(names ...string) {
		documents := []string{secret("db", "password: unchanged-value")}
		for _, name := range names {
			documents = append(documents, configMap(name))
		}
		b.kdag("apply", "--name", "set", b.file(documents...))
	}
	apply("a")
	b.limitSecrets("first-blob", 0)
	apply("a", "b")
	b.exits(2, "rollback", "--name", "set", "2", "--yes").has("no stored objects")
	b.wantPresent("configmap/a", "configmap/b")

	b.kubectl("delete", "quota/secrets")
	b.eventually("the same input is stored", func() bool {
		apply("a", "b")
		return strings.Contains(b.kdag("render", "--name", "set").stdout, "name: b\n")
	})
}

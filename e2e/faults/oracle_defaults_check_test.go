package faults_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/manifest"
)

const (
	webRelease, dbRelease    = "q1-o1", "q1-o2"
	oldPassword, newPassword = "OldPasswordOfTwenty0", "NewPasswordOfTwenty0"
)

var (
	webSecret   = sequence.Object{ID: manifest.ID{Kind: "Secret", Namespace: "q1-a", Name: "q1-o3"}, Release: webRelease, Stamp: 2}
	dbConfig    = sequence.Object{ID: manifest.ID{Kind: "ConfigMap", Namespace: "q1-a", Name: "q1-o30"}, Release: dbRelease}
	plainServer = sequence.Object{ID: manifest.ID{Group: sequence.ForeignGroup, Kind: sequence.Server, Namespace: "q1-a", Name: "q1-o4"}, Stamp: 2}
	upgradeHook = sequence.Object{ID: manifest.ID{Group: "batch", Kind: "Job", Namespace: "q1-a", Name: "q1-o5-hook"}, Release: webRelease, Hook: "pre-upgrade"}
	deleteHook  = sequence.Object{ID: manifest.ID{Group: "batch", Kind: "Job", Namespace: "q1-a", Name: "q1-o6-hook"}, Release: webRelease, Hook: "pre-delete"}

	someCatalog = sequence.Catalog{"q1-o3": webSecret, "q1-o30": dbConfig, "q1-o4": plainServer, "q1-o5-hook": upgradeHook, "q1-o6-hook": deleteHook,
		"q1-a": {ID: namespace("q1-a")}}
)

func inputOf(objects ...sequence.Object) *sequence.Input { return &sequence.Input{Objects: objects} }

// wantFinding requires no finding if want is empty, and else one that has that text.
func wantFinding(t *testing.T, name string, wrong []string, want string) {
	t.Helper()
	if want == "" && len(wrong) > 0 || want != "" && (len(wrong) != 1 || !strings.Contains(wrong[0], want)) {
		t.Errorf("%s: got %q, want %q", name, wrong, want)
	}
}

func withPassword(uid types.UID, password, url string) snapshot {
	secret, encode := liveObject(uid, nil, nil), base64.StdEncoding.EncodeToString
	secret.Object["data"] = map[string]any{"stamp-2": "", "password": encode([]byte(password)), "url": encode([]byte(url))}
	return snapshot{webSecret.ID: secret}
}

func TestTheOracleFindsAPasswordThatChangedUnasked(t *testing.T) {
	with, without := inputOf(webSecret), inputOf()
	for name, c := range map[string]struct {
		rerender, want string
		inputs         []*sequence.Input
		after          snapshot
	}{
		"kept":                  {after: withPassword("1", oldPassword, "")},
		"changed":               {after: withPassword("1", newPassword, ""), want: "has changed"},
		"made anew":             {after: withPassword("2", newPassword, ""), inputs: []*sequence.Input{with, with}, want: "has changed"},
		"pruned, and made anew": {after: withPassword("2", newPassword, ""), inputs: []*sequence.Input{without, with}},
		"asked for":             {after: withPassword("1", newPassword, ""), rerender: webRelease},
		"asked of another":      {after: withPassword("1", newPassword, ""), rerender: dbRelease, want: "has changed"},
		"asked for in vain":     {after: withPassword("1", oldPassword, ""), rerender: webRelease, want: "not generated again"},
	} {
		a := attempt{Step: sequence.Step{Rerender: c.rerender}, inputs: c.inputs, catalog: someCatalog, before: withPassword("1", oldPassword, ""), after: c.after}
		wantFinding(t, name, append(a.changedPasswords(), a.notRerendered(with)...), c.want)
	}
}

func TestTheOracleFindsAURLThatHasLostItsPassword(t *testing.T) {
	for inURL, want := range map[string]string{newPassword: "", oldPassword: "another password"} {
		wantFinding(t, inURL, attempt{after: withPassword("1", newPassword, webSecret.URL(inURL))}.differences(inputOf(webSecret)), want)
	}
}

func TestTheOracleFindsAPasswordInTheOutput(t *testing.T) {
	for output, want := range map[string]string{
		"The password is (hidden).":                            "",
		"The password is " + newPassword:                       "shows a password",
		"It was " + oldPassword:                                "shows a password",
		base64.StdEncoding.EncodeToString([]byte(newPassword)): "shows a password",
	} {
		o := newOracle()
		o.leaks(attempt{before: withPassword("1", oldPassword, "")}, "")
		wantFinding(t, output, o.leaks(attempt{after: withPassword("1", newPassword, "")}, output), want)
	}
}

func liveFrom(t *testing.T, format string, args ...any) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	must(t, o.UnmarshalJSON(fmt.Appendf(nil, format, args...)))
	return o
}

func liveJob(t *testing.T, condition string) *unstructured.Unstructured {
	return liveFrom(t, `{"kind": "Job", "spec": {"image": "stamp-0"}, "status": {"conditions": [{"type": %q, "status": "True"}]}}`, condition)
}

func TestTheOracleFindsWhatHasNotRolledOut(t *testing.T) {
	id, _ := sequence.OwnedBy(plainServer.ID)
	for name, c := range map[string]struct {
		stamp, observed, pods, ready int
		isDone                       bool
	}{
		"rolled out":       {2, 2, 1, 1, true},
		"not yet written":  {1, 2, 1, 1, false},
		"not yet seen":     {2, 1, 1, 1, false},
		"an old pod stays": {2, 2, 2, 1, false},
		"no pod is ready":  {2, 2, 1, 0, false},
	} {
		a := attempt{after: snapshot{id: liveFrom(t, `{"kind": "Deployment", "metadata": {"generation": 2},
			"spec": {"replicas": 1, "image": "stamp-%d", "selector": {"matchLabels": {"selector": "s0"}}},
			"status": {"observedGeneration": %d, "replicas": %d, "updatedReplicas": 1, "readyReplicas": %d}}`, c.stamp, c.observed, c.pods, c.ready)}}
		if got := a.notRolledOut(inputOf(plainServer)); (got == nil) != c.isDone {
			t.Errorf("%s, of a Server: got %v", name, got)
		}
		if got := a.differences(inputOf(sequence.Object{ID: id, Stamp: 2, Replicas: 1})); (got == nil) != c.isDone {
			t.Errorf("%s, of the input: got %v", name, got)
		}
	}
	if (attempt{}).notRolledOut(inputOf(plainServer)) == nil {
		t.Error("a Server with no Deployment passes")
	}
	job := sequence.Object{ID: manifest.ID{Group: "batch", Kind: "Job", Name: "x"}}
	for condition, want := range map[string]string{"Complete": "", "Failed": "not ready"} {
		wantFinding(t, condition, attempt{after: snapshot{job.ID: liveJob(t, condition)}}.differences(inputOf(job)), want)
	}
}

func TestTheOracleFindsAWriteOutsideTheRelease(t *testing.T) {
	for _, c := range []struct {
		verb, resource, name string
		code                 int
		stray                bool
	}{
		{"patch", "secrets", webSecret.ID.Name, http.StatusOK, false},
		{"delete", "jobs", upgradeHook.ID.Name, http.StatusOK, false},
		{"create", "secrets", "sh.helm.release.v1." + webRelease + ".v2", http.StatusCreated, false},
		{"update", "secrets", "q1", http.StatusOK, false},
		{"get", "configmaps", dbConfig.ID.Name, http.StatusOK, false},
		{"patch", "namespaces", "q1-a", http.StatusCreated, false},
		{"patch", "namespaces", "q1-a", http.StatusOK, true},
		{"patch", "configmaps", dbConfig.ID.Name, http.StatusOK, true},
		{"patch", "servers", plainServer.ID.Name, http.StatusOK, true},
		{"delete", "persistentvolumeclaims", plainServer.ID.Name + "-server", http.StatusOK, true},
		{"update", "secrets", "sh.helm.release.v1." + dbRelease + ".v1", http.StatusOK, true},
	} {
		log := history{{User: sandbox.ClientUser, Verb: c.verb, Resource: c.resource, Name: c.name, Code: c.code}}
		if got := log.strayWrites(someCatalog, webRelease); (got != nil) != c.stray {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestTheOracleFindsEachUntrueRecordOfHelms(t *testing.T) {
	document := func(name, stamp, password string) string {
		return fmt.Sprintf("---\n# Source: app\nmetadata: {name: %s}\nstringData: {%s: set, password: %s}\n", name, stamp, password)
	}
	records := func(manifest string, statuses ...string) (all []helmRecord) {
		for _, status := range statuses {
			all = append(all, helmRecord{Manifest: manifest, Info: struct{ Status string }{status}})
		}
		return all
	}
	good := document(webSecret.ID.Name, "stamp-2", newPassword)
	deployed := records(good, "superseded", "failed", "deployed")
	for name, c := range map[string]struct {
		web, db               []helmRecord
		scope, withHelm, want string
	}{
		"true":               {web: deployed},
		"none":               {want: "not its one deployed"},
		"two are deployed":   {web: records(good, "deployed", "deployed"), want: "not its one deployed"},
		"the last failed":    {web: records(good, "deployed", "failed"), want: "not its one deployed"},
		"an object is gone":  {web: records("", "deployed"), want: "lacks"},
		"an object too many": {web: records(good+document("q1-o9", "stamp-2", ""), "deployed"), want: "still has q1-o9"},
		"an old manifest":    {web: records(document(webSecret.ID.Name, "stamp-1", newPassword), "deployed"), want: "another revision"},
		"an old password":    {web: records(document(webSecret.ID.Name, "stamp-2", oldPassword), "deployed"), want: "another password"},
		"left behind":        {web: deployed, db: records("", "superseded"), want: "still has a record of " + dbRelease},
		"not selected":       {web: deployed, db: records("", "deployed"), scope: webRelease},
		"handed to Helm":     {web: deployed, db: records("", "deployed"), withHelm: dbRelease},
	} {
		a := attempt{Step: sequence.Step{Release: c.scope}, catalog: someCatalog, after: withPassword("1", newPassword, ""), records: helmRecords{webRelease: c.web}}
		if c.db != nil {
			a.records[dbRelease] = c.db
		}
		o := newOracle()
		o.withHelm[c.withHelm] = true
		wantFinding(t, name, o.untrueRecords(a, inputOf(webSecret, upgradeHook)), c.want)
	}
}

func TestTheOracleFindsAHookThatWasCutShort(t *testing.T) {
	for name, c := range map[string]struct {
		command         sequence.Command
		hook            sequence.Object
		condition, want string
	}{
		"a retry":                 {sequence.Apply, upgradeHook, "", "while it ran"},
		"a rollback":              {sequence.Rollback, upgradeHook, "", "while it ran"},
		"the retry of a delete":   {sequence.Delete, deleteHook, "", "while it ran"},
		"it had succeeded":        {sequence.Apply, upgradeHook, "Complete", ""},
		"it had failed":           {sequence.Apply, upgradeHook, "Failed", ""},
		"a delete of its release": {sequence.Delete, upgradeHook, "", ""},
	} {
		a := attempt{Step: sequence.Step{Command: c.command}, catalog: someCatalog}
		wantFinding(t, name, a.cutShort(snapshot{c.hook.ID: liveJob(t, c.condition)}), c.want)
	}
}

func TestAWatchShowsThatAHookWasDeletedWhileItRan(t *testing.T) {
	t.Parallel()
	s := newTrial(t, proxy.Options{Schedule: proxy.Calm}).stage()
	job := s.object(`{apiVersion: batch/v1, kind: Job, metadata: {name: a-hook, namespace: STAGE},
  spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: main, image: example.com/job}]}}}}`)
	create(t, job)
	hooks := watchRunningHooks(t, snapshot{job.ID: fetch(t, job.ID)})
	wantFinding(t, "left alone", attempt{}.cutShort(hooks.ends(t)), "")
	remove(t, job.ID)
	wantFinding(t, "deleted", attempt{}.cutShort(hooks.ends(t)), "while it ran")
}

package faults_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/e2e/faults/generate"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/manifest"
)

// A judge of order that passed everything would make every seed pass.
func TestBrokenEdgesAreSeen(t *testing.T) {
	db := &generate.Item{ID: manifest.ID{Group: "apps", Kind: "Deployment", Namespace: "a", Name: "db"}, In: generate.First}
	widget := &generate.Item{ID: manifest.ID{Group: "example.com", Kind: "Widget", Namespace: "a", Name: "w"}, In: generate.First, Operated: true}
	request := func(user, verb string, id manifest.ID, subresource string, code int) sandbox.Request {
		return sandbox.Request{User: user, Verb: verb, Group: id.Group, Resource: resourceOf(id).Resource, Subresource: subresource,
			Namespace: id.Namespace, Name: id.Name, Code: code}
	}
	requests := map[string]sandbox.Request{
		"db":      request(sandbox.ClientUser, "patch", db.ID, "", http.StatusCreated),
		"refused": request(sandbox.ClientUser, "patch", db.ID, "", http.StatusForbidden),
		"pod":     request(sandbox.ModelUser, "update", manifest.ID{Kind: "Pod", Namespace: "a", Name: "db-1"}, "status", http.StatusOK),
		"widget":  request(sandbox.ClientUser, "patch", widget.ID, "", http.StatusCreated),
		"-db":     request(sandbox.ClientUser, "delete", db.ID, "", http.StatusOK),
		"-widget": request(sandbox.ClientUser, "delete", widget.ID, "", http.StatusOK),
		"lift":    request(sandbox.ModelUser, "update", widget.ID, "", http.StatusOK),
	}
	for story, want := range map[string]string{
		"db pod pod widget": "",
		"widget db pod":     "was applied",
		"refused widget":    "was applied",
		"db widget pod":     "was ready",
		"db pod widget pod": "was ready",
		"-widget lift -db":  "",
		"-db -widget lift":  "was gone",
		"-widget -db lift":  "was gone",
	} {
		var log history
		for i, name := range strings.Fields(story) {
			log = append(log, requests[name])
			log[i].Received = time.Unix(int64(i), 0)
		}
		revision := generate.First
		if strings.HasPrefix(story, "-") {
			revision = generate.Neither
		}
		got := strings.Join(log.brokenEdges([]generate.Edge{{From: widget, To: db, Rule: "declared"}}, run{ended: time.Now()}, revision), "; ")
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: judged %q, want %q", story, got, want)
		}
	}
}

// Package audit reads the API server's audit log as a list of requests.
package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"slices"
	"sync"
	"time"
)

// settleTimeout bounds the wait for requests that the server is still working on.
const settleTimeout = 2 * time.Second

// Request is one request, as the API server saw it.
type Request struct {
	User             string
	ImpersonatedUser string
	UserAgent        string
	// Verb is the Kubernetes verb. A server-side apply is a "patch".
	Verb string
	// URI is the path and query. It alone identifies a discovery request.
	URI                          string
	Group, Resource, Subresource string
	Namespace, Name              string
	// Code is the HTTP status, or 0 if the server has not answered.
	Code     int
	DryRun   bool
	Received time.Time
	// Completed is zero while the request, or the watch, is open.
	Completed time.Time
}

// Log follows one audit log file. It is safe for concurrent use.
type Log struct {
	path string

	mu         sync.Mutex
	offset     int64
	requests   []*Request
	open       map[string]*Request // by audit ID
	unanswered map[string]bool     // by audit ID
}

// NewLog returns a reader for a log that is written under Policy.
func NewLog(path string) *Log {
	return &Log{path: path, open: map[string]*Request{}, unanswered: map[string]bool{}}
}

// Requests returns every request so far, in order of arrival.
func (l *Log) Requests() ([]Request, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.settle(); err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	requests := make([]Request, len(l.requests))
	for i, request := range l.requests {
		requests[i] = *request
	}
	slices.SortStableFunc(requests, func(a, b Request) int { return a.Received.Compare(b.Received) })
	return requests, nil
}

// settle reads until the requests that have arrived by now have an outcome.
// The server logs that after it replies, so a caller can be ahead of the log.
func (l *Log) settle() error {
	if err := l.readNew(); err != nil {
		return err
	}
	deadline := time.Now().Add(settleTimeout)
	for _, id := range slices.Collect(maps.Keys(l.unanswered)) {
		for l.unanswered[id] && time.Now().Before(deadline) {
			time.Sleep(5 * time.Millisecond)
			if err := l.readNew(); err != nil {
				return err
			}
		}
		// A restart of the server leaves requests that never end: wait for each only once.
		delete(l.unanswered, id)
	}
	return nil
}

func (l *Log) readNew() error { return readEvents(l.path, &l.offset, l.record) }

// readEvents passes on the whole lines after offset, and moves it past them.
func readEvents(path string, offset *int64, handle func(*event)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(*offset, io.SeekStart); err != nil {
		return err
	}
	text, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	wholeLines := text[:bytes.LastIndexByte(text, '\n')+1]
	for line := range bytes.Lines(wholeLines) {
		*offset += int64(len(line))
		var e event
		if err := json.Unmarshal(line, &e); err != nil {
			return err
		}
		handle(&e)
	}
	return nil
}

func (l *Log) record(e *event) {
	request, known := l.open[e.AuditID]
	if !known {
		request = new(Request)
		l.open[e.AuditID] = request
		l.requests = append(l.requests, request)
	}
	*request = e.request()
	if e.Stage == "RequestReceived" {
		l.unanswered[e.AuditID] = true
		return
	}
	delete(l.unanswered, e.AuditID)
	if e.Stage != "ResponseStarted" {
		request.Completed = e.StageTimestamp
		delete(l.open, e.AuditID)
	}
}

// event is the part of an audit.k8s.io/v1 Event that a Request needs.
type event struct {
	AuditID, Stage, RequestURI, Verb, UserAgent string
	User, ImpersonatedUser                      struct{ Username string }
	ObjectRef                                   struct{ APIGroup, APIVersion, Resource, Subresource, Namespace, Name string }
	ResponseStatus                              struct{ Code int }
	RequestReceivedTimestamp, StageTimestamp    time.Time
}

func (e *event) request() Request {
	uri, err := url.ParseRequestURI(e.RequestURI)
	return Request{
		User:             e.User.Username,
		ImpersonatedUser: e.ImpersonatedUser.Username,
		UserAgent:        e.UserAgent,
		Verb:             e.Verb,
		URI:              e.RequestURI,
		Group:            e.ObjectRef.APIGroup,
		Resource:         e.ObjectRef.Resource,
		Subresource:      e.ObjectRef.Subresource,
		Namespace:        e.ObjectRef.Namespace,
		Name:             e.ObjectRef.Name,
		Code:             e.ResponseStatus.Code,
		DryRun:           err == nil && uri.Query().Has("dryRun"),
		Received:         e.RequestReceivedTimestamp,
	}
}

// Policy returns an audit policy that logs, without bodies, every request of
// one user and the writes of all others, their housekeeping aside.
func Policy(user string) string {
	return fmt.Sprintf(`apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- level: Metadata
  users: [%q]
- level: None
  resources:
  - {group: "", resources: [events]}
  - {group: events.k8s.io}
  - {group: authorization.k8s.io}
- level: None
  namespaces: [kube-system]
  resources:
  - {group: coordination.k8s.io}
- level: Metadata
  verbs: [create, update, patch, delete, deletecollection]
`, user)
}

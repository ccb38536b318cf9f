package model

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
)

// assumeAfter is how long a Secret or ConfigMap may stay missing before the
// sandbox takes it to be one that a container would have made.
const assumeAfter = 2 * time.Second

// supply decides whether a need is met.
type supply struct {
	*cluster
	crds *definitions
}

// firstUnmet returns the first need that holds up something that has waited
// since the given time. If none does, it reports those that it assumed.
// recheck is when the answer may change with no event, or 0.
func (s *supply) firstUnmet(needs []need, since time.Time, mayAssume bool) (unmet *need, recheck time.Duration) {
	missing := slices.DeleteFunc(slices.Clone(needs), s.exists)
	if len(missing) == 0 {
		return nil, 0
	}
	if s.Strict || !mayAssume {
		return &missing[0], 0
	}
	if left := assumeAfter - time.Since(since); left > 0 {
		return &missing[0], left
	}
	if i := slices.IndexFunc(missing, s.promised); i >= 0 {
		return &missing[i], assumeAfter // The promise may be withdrawn.
	}
	for _, n := range missing {
		s.Notify(fmt.Sprintf("assumed %s %s: it is missing, and nothing in the sandbox is about to make it", n.kind, n.name))
	}
	return nil, 0
}

func (s *supply) exists(n need) bool {
	if n.kind == secretKind {
		return s.secrets.has(n.name)
	}
	return s.configMaps.has(n.name)
}

// promised reports whether a hint or a Certificate is going to make the object.
func (s *supply) promised(n need) bool {
	return n.kind == secretKind && (s.hinted(n.name) || s.certified(n.name))
}

// hinted looks at workloads too, because their pods may not be admitted yet.
func (s *supply) hinted(secret cache.ObjectName) bool {
	var hints []string
	for _, pod := range s.pods.list(secret.Namespace) {
		hints = append(hints, pod.Annotations[producesHint])
	}
	for _, job := range s.jobs.list(secret.Namespace) {
		hints = append(hints, job.Spec.Template.Annotations[producesHint])
	}
	for _, deployment := range s.deployments.list(secret.Namespace) {
		hints = append(hints, deployment.Spec.Template.Annotations[producesHint])
	}
	return slices.ContainsFunc(hints, func(hint string) bool { return slices.Contains(splitList(hint), secret.Name) })
}

func (s *supply) certified(secret cache.ObjectName) bool {
	return slices.ContainsFunc(s.crds.instances(certificateCRD, secret.Namespace), func(certificate *unstructured.Unstructured) bool {
		return text(certificate, "spec", "secretName") == secret.Name
	})
}

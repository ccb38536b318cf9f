package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

const prefix = "sandbox.kdag.dev/"

// MutatedAnnotation lists, on a pod, the MutatingWebhookConfigurations whose
// backends saw it created.
const MutatedAnnotation = prefix + "mutated-by"

// Hints are annotations that say what a container would have done.
const (
	startHint        = prefix + "start"
	failHint         = prefix + "fail"
	crashesHint      = prefix + "crashes"
	producesHint     = prefix + "produces"
	needsWebhookHint = prefix + "needs-webhook"
	assumeHint       = prefix + "assume"
	operatorHint     = prefix + "operator"        // on a CRD
	traitsHint       = prefix + "operator-traits" // on a CRD
	statusHint       = prefix + "status"          // on a custom resource
)

// The values of failHint.
const (
	failImage = "image"
	failCrash = "crash"
)

// maxCrashes keeps the doubling back-off within a Duration.
const maxCrashes = 20

// podHints is how one pod behaves.
type podHints struct {
	start         time.Duration
	fail          string
	crashes       int
	produces      []string
	needsWebhooks []string
	assume        bool
}

// readHints reports a hint that makes no sense, and goes on without it.
func (c *cluster) readHints(annotations map[string]string) podHints {
	hints := podHints{start: c.PodStart, assume: true}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if !strings.HasPrefix(key, prefix) || key == MutatedAnnotation {
			continue
		}
		if want := hints.set(key, annotations[key]); want != "" {
			c.Notify(fmt.Sprintf("ignored the pod hint %s: %q (want %s)", key, annotations[key], want))
		}
	}
	return hints
}

// set applies one hint, or returns what would have been understood.
func (h *podHints) set(key, value string) (want string) {
	switch key {
	case startHint:
		start, err := time.ParseDuration(value)
		if err != nil || start < 0 {
			return "a duration such as 5s"
		}
		h.start = start
	case failHint:
		if value != failImage && value != failCrash {
			return failImage + " or " + failCrash
		}
		h.fail = value
	case crashesHint:
		crashes, err := strconv.Atoi(value)
		if err != nil || crashes < 0 || crashes > maxCrashes {
			return fmt.Sprintf("a number from 0 to %d", maxCrashes)
		}
		h.crashes = crashes
	case assumeHint:
		assume, err := strconv.ParseBool(value)
		if err != nil {
			return "true or false"
		}
		h.assume = assume
	case producesHint:
		h.produces = splitList(value)
	case needsWebhookHint:
		h.needsWebhooks = splitList(value)
	default:
		return "start, fail, crashes, produces, needs-webhook or assume"
	}
	return ""
}

func splitList(value string) []string {
	return strings.Fields(strings.ReplaceAll(value, ",", " "))
}

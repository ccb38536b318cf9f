package objectops_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

var settings = fixture.Manifest("ConfigMap/shop/settings", "data: {key: value}")

var errDeadWebhook = apierrors.NewInternalError(errors.New(`failed calling webhook "guard.example.com": connection refused`))

func TestARefusalByAStartingWebhookIsRetriedWithGrowingDelays(t *testing.T) {
	play(t, func(s *scene) {
		var tries []time.Time
		s.refuse = func(string, string, client.Write) error {
			tries = append(tries, time.Now())
			if time.Since(s.start) < 20*time.Second {
				return errDeadWebhook
			}
			return nil
		}
		s.want(s.apply(settings)["settings"], run.Ready, "")
		first, last := tries[1].Sub(tries[0]), tries[len(tries)-1].Sub(tries[len(tries)-2])
		if first > 200*time.Millisecond || last < time.Second || last > 3*time.Second {
			s.Errorf("the first delay is %s, and the last %s", first, last)
		}
		if len(s.unblocked) == 0 || s.unblocked[0] < 2*time.Second {
			s.Errorf("the webhook was taken for dead at %v, want only after 2s", s.unblocked)
		}
	})
}

func TestARefusalThatLastsEndsAtTheDeadlineWithItsCause(t *testing.T) {
	play(t, func(s *scene) {
		s.refuse = func(string, string, client.Write) error { return errDeadWebhook }
		outcome := s.apply(settings)["settings"]
		s.want(outcome, run.Failed, "guard.example.com")
		s.wantEnd(outcome, timeout)
	})
}

func TestHowOftenARefusedObjectIsSent(t *testing.T) {
	for text, c := range map[string]struct {
		refusal error
		writes  int
	}{
		"bad value":          {apierrors.NewBadRequest("bad value"), 1},
		"cannot patch":       {apierrors.NewForbidden(schema.GroupResource{Resource: "configmaps"}, "", errors.New("User cannot patch resource")), 1},
		"denied the request": {apierrors.NewBadRequest(`admission webhook "policy" denied the request`), 2},
	} {
		play(t, func(s *scene) {
			s.refuse = func(string, string, client.Write) error { return c.refusal }
			s.want(s.apply(settings)["settings"], run.Failed, text)
			s.wantWrites(slices.Repeat([]string{"apply settings"}, c.writes)...)
		})
	}
}

func TestADeniedObjectIsSentAgainOnceTheRestIsInPlace(t *testing.T) {
	play(t, func(s *scene) {
		rest := fixture.Manifest("ConfigMap/shop/rest", "")
		s.refuse = func(_, name string, _ client.Write) error {
			switch {
			case name == "rest":
				time.Sleep(30 * time.Second)
			case s.get(rest.ID) == nil:
				return apierrors.NewBadRequest(`admission webhook "policy" denied the request`)
			}
			return nil
		}
		s.want(s.apply(settings, rest)["settings"], run.Ready, "")
	})
}

func conflictWith(manager string) func(string, string, client.Write) error {
	return func(verb, _ string, _ client.Write) error {
		if verb != "apply" {
			return nil
		}
		cause := metav1.StatusCause{Type: metav1.CauseTypeFieldManagerConflict, Field: ".data.key", Message: fmt.Sprintf("conflict with %q", manager)}
		return apierrors.NewApplyConflict([]metav1.StatusCause{cause}, "Apply failed with 1 conflict")
	}
}

func TestAControllersFieldIsNotForced(t *testing.T) {
	play(t, func(s *scene) {
		s.applied(settings)
		s.refuse = conflictWith("some-operator")
		s.want(s.apply(settings)["settings"], run.Failed, ".data.key (set by some-operator): --force-conflicts")
		s.wantWrites("apply settings")
	})
}

func TestAFieldIsForcedIfItWasEditedByHandOrWithTheFlag(t *testing.T) {
	for manager, flag := range map[string]bool{"kubectl-edit": false, "some-operator": true} {
		play(t, func(s *scene) {
			s.applied(settings)
			s.refuse, s.options.ForceConflicts = conflictWith(manager), flag
			s.want(s.apply(settings)["settings"], run.Ready, "")
			s.wantWrites("apply settings", "force settings")
			s.wantWarning("reverts .data.key (set by " + manager + ")")
		})
	}
}

// immutable refuses every change to an object until it has been deleted.
func (s *scene) immutable(id object.ID) {
	s.refuse = func(verb, name string, _ client.Write) error {
		if name != id.Name || verb == "delete" || s.get(id) == nil {
			return nil
		}
		return apierrors.NewInvalid(id.GroupKind(), name, validation.ErrorList{validation.Forbidden(validation.NewPath("spec"), "is immutable")})
	}
}

func TestAnImmutableObjectIsRecreatedOnlyIfItsManifestAllowsIt(t *testing.T) {
	play(t, func(s *scene) {
		s.applied(settings)
		s.immutable(settings.ID)
		s.want(s.apply(settings)["settings"], run.Failed, "kdag.dev/replace")
		s.wantWrites("apply settings")
		s.writes = nil
		s.want(s.apply(fixture.Annotated(settings, "kdag.dev/replace", "true"))["settings"], run.Ready, "")
		s.wantWrites("apply settings", "delete settings", "apply settings")
	})
}

func TestAPVCIsNotRecreatedEvenIfItsManifestAllowsIt(t *testing.T) {
	play(t, func(s *scene) {
		pvc := fixture.Annotated(fixture.Manifest("PersistentVolumeClaim/shop/data", ""), "kdag.dev/replace", "true")
		s.applied(pvc)
		s.immutable(pvc.ID)
		s.options.DeleteData = true
		s.want(s.apply(pvc)["data"], run.Failed, "holds data")
		s.wantWrites("apply data")
	})
}

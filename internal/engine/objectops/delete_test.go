package objectops_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/testing/fixture"
)

func TestNothingIsDeletedWithoutAPermit(t *testing.T) {
	play(t, func(s *scene) {
		pvc := fixture.Manifest("PersistentVolumeClaim/shop/data", "")
		s.applied(pvc)
		if _, err := objectops.Delete(s.Context(), s.server, guard.Permit{}, metav1.DeletePropagationBackground); err == nil {
			s.Error("the zero Permit was accepted")
		}
		s.want(s.decide(true, pvc).execute()["data"], run.Kept, "--delete-data")
		s.wantWrites()
	})
}

func TestADeleteSparesANewObjectOfTheSameName(t *testing.T) {
	play(t, func(s *scene) {
		s.applied(settings)
		s.decide(true, settings)
		// It has the same resourceVersion, so only the UID tells the two apart.
		other := *s.get(settings.ID)
		other.UID = "another"
		s.objects[settings.ID] = &other
		s.want(s.execute()["settings"], run.Gone, "")
		if s.get(settings.ID) == nil {
			s.Error("the new object was deleted")
		}
	})
}

func TestADeleteSparesAnObjectThatWasMarkedAfterThePlan(t *testing.T) {
	play(t, func(s *scene) {
		s.applied(settings)
		s.decide(true, settings)
		s.applied(fixture.Annotated(settings, "kdag.dev/keep", "true"))
		s.want(s.execute()["settings"], run.Kept, "kdag.dev/keep")
		if s.get(settings.ID) == nil {
			s.Error("the marked object was deleted")
		}
	})
}

func TestADeleteEndsThoughAControllerKeepsWritingTheObject(t *testing.T) {
	play(t, func(s *scene) {
		s.applied(settings)
		s.refuse = func(string, string, client.Write) error {
			s.applied(settings)
			return nil
		}
		s.want(s.decide(true, settings).execute()["settings"], run.Gone, "")
		if s.get(settings.ID) != nil {
			s.Errorf("the object is still there after %q", s.writes)
		}
	})
}

package runner_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/runner"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

const lock, unlock = "create Lease/kdag-set", "delete Lease/kdag-set"

func configMap(name string) *object.Object {
	return fixture.Manifest("ConfigMap/shop/"+name, "data: {key: value}")
}

var a, b = configMap("a"), configMap("b")

// command runs one on the set shop/set, unless the options name another, and notes each render.
func command[T any](c *cluster, do func(*runner.Runner) (T, error), o run.Options, objects ...*object.Object) (T, error) {
	c.Helper()
	// Most tests swap the set's only object for another, which looks like a wrong input.
	o.Name, o.MaxPrune = cmp.Or(o.Name, "shop/set"), cmp.Or(o.MaxPrune, new(10))
	input := func(context.Context, object.Cluster) (*object.Bundle, error) {
		c.note("render")
		return &object.Bundle{Objects: objects}, nil
	}
	r, err := runner.New(c.Context(), c, func(context.Context) error { return nil }, input, o)
	if err != nil {
		c.Fatal(err)
	}
	defer r.Close()
	result, err := do(r)
	return result, r.Hide(err)
}

func (c *cluster) apply(o run.Options, objects ...*object.Object) error {
	c.Helper()
	_, err := command(c, (*runner.Runner).Apply, o, objects...)
	return err
}

// install applies objects, and leaves the log as it was.
func (c *cluster) install(objects ...*object.Object) {
	c.Helper()
	before := slices.Clone(c.log)
	c.must(c.apply(run.Options{}, objects...))
	c.log = before
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatalf("%v, after %q", err, c.log)
	}
}

func (c *cluster) wantRefusal(err error, text string) {
	c.Helper()
	if _, refused := errors.AsType[*run.RefusedError](err); !refused || !strings.Contains(err.Error(), text) {
		c.Errorf("got %v, want a refusal with %q", err, text)
	}
}

// wantLog leaves out the blobs of the history, and takes several writes of the record in a row for one.
func (c *cluster) wantLog(want ...string) {
	c.Helper()
	got := slices.Compact(slices.DeleteFunc(slices.Clone(c.log), func(entry string) bool { return strings.Contains(entry, ".kdag.") }))
	if !slices.Equal(got, want) {
		c.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestARunRendersConfirmsLocksAndThenExecutes(t *testing.T) {
	play(t, func(c *cluster) {
		c.install(a)
		c.must(c.apply(run.Options{
			OnInput: func(*object.Bundle) error { c.note("input"); return nil },
			Confirm: func(*planner.Plan) error { c.note("confirm"); return nil },
			OnPlan:  func(*planner.Plan) { c.note("plan") },
		}, b))
		c.wantLog("render", "input", "confirm", lock, "update Secret/set", "plan", "apply ConfigMap/b", "delete ConfigMap/a", "update Secret/set", unlock)
	})
}

func TestARefusedRunWritesNothing(t *testing.T) {
	no := errors.New("the user said no")
	for name, c := range map[string]struct {
		options run.Options
		err     string
	}{
		"OnInput":                            {run.Options{OnInput: func(*object.Bundle) error { return no }}, no.Error()},
		"Review":                             {run.Options{Review: func(*planner.Plan) (bool, error) { return false, no }}, no.Error()},
		"Confirm":                            {run.Options{Confirm: func(*planner.Plan) error { return no }}, no.Error()},
		"MaxPrune":                           {run.Options{MaxPrune: new(0)}, "--max-prune"},
		"a missing Namespace for the record": {run.Options{Name: "new/set"}, "--create-namespace"},
		"Review, with a Namespace to create": {
			run.Options{Name: "new/set", CreateNamespace: true, Review: func(*planner.Plan) (bool, error) { return false, no }}, no.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(cluster *cluster) {
				cluster.install(a)
				if err := cluster.apply(c.options, b); err == nil || !strings.Contains(err.Error(), c.err) {
					cluster.Errorf("got %v, want an error with %q", err, c.err)
				}
				cluster.wantLog("render")
			})
		})
	}
}

func TestTheInputIsRenderedAgainOnlyIfTheRecordHasChanged(t *testing.T) {
	for otherRun, want := range map[bool][]string{false: {"render", lock, "update Secret/set"}, true: {"render", lock, "render", "update Secret/set"}} {
		play(t, func(c *cluster) {
			c.install(a)
			c.must(c.apply(run.Options{Confirm: func(*planner.Plan) error {
				time.Sleep(time.Hour) // the prompt does not count towards the timeout
				if otherRun {
					c.install(fixture.Annotated(a, "new", "value"))
				}
				return nil
			}}, b))
			c.wantLog(append(want, "apply ConfigMap/b", "delete ConfigMap/a", "update Secret/set", unlock)...)
		})
	}
}

func TestARunThatWaitedForTheLockRendersAgain(t *testing.T) {
	play(t, func(c *cluster) {
		c.refuse = func(write string) error {
			if write == "apply ConfigMap/a" {
				time.Sleep(10 * time.Second)
			}
			return nil
		}
		first := make(chan error)
		go func() { first <- c.apply(run.Options{}, a) }()
		time.Sleep(time.Second)
		second := c.apply(run.Options{LockTimeout: time.Minute}, a)
		c.must(errors.Join(<-first, second))
		after := c.log[slices.Index(c.log, unlock)+1:]
		if len(after) < 2 || after[0] != lock || after[1] != "render" {
			c.Errorf("after the first run came %q", after)
		}
	})
}

func TestWhatJoinedTheSetAfterThePromptIsNotPruned(t *testing.T) {
	play(t, func(c *cluster) {
		late := configMap("late")
		c.install(a)
		c.must(c.apply(run.Options{Confirm: func(*planner.Plan) error { c.install(a, late); return nil }}, b))
		if c.get(a.ID) != nil || c.get(late.ID) == nil {
			c.Errorf("want only the confirmed object deleted, and got %q", c.log)
		}
	})
}

func TestNothingIsPrunedAfterAFailure(t *testing.T) {
	play(t, func(c *cluster) {
		c.install(a)
		c.refuse = refusing("apply ConfigMap/b", "bad value")
		if err := c.apply(run.Options{SkipDryRun: true}, b); !errors.Is(err, run.ErrFailed) {
			c.Errorf("got %v", err)
		}
		c.wantLog("render", lock, "update Secret/set", "apply ConfigMap/b", "update Secret/set", unlock)
	})
}

func refusing(refused, message string) func(string) error {
	return func(write string) error {
		if write == refused {
			return apierrors.NewBadRequest(message)
		}
		return nil
	}
}

func TestAnApprovedReviewHoldsTheRunToItsPlan(t *testing.T) {
	for reason, meanwhile := range map[string]func(*cluster){
		"configmap/b has been created": func(c *cluster) { c.put(b, "kubectl-create") },
		"another apply came between":   func(c *cluster) { c.install(a, configMap("late")) },
	} {
		play(t, func(c *cluster) {
			c.install(a)
			c.wantRefusal(c.apply(run.Options{Review: func(*planner.Plan) (bool, error) {
				time.Sleep(time.Minute)
				meanwhile(c)
				return true, nil
			}}, b), reason)
			c.log = slices.DeleteFunc(c.log, func(entry string) bool { return entry == "render" })
			c.wantLog(lock, unlock)
		})
	}
}

func TestConfirmIsAskedUnlessTheReviewApproved(t *testing.T) {
	for _, approved := range []bool{false, true} {
		play(t, func(c *cluster) {
			c.install(a)
			asked := false
			c.must(c.apply(run.Options{
				Review:  func(*planner.Plan) (bool, error) { return approved, nil },
				Confirm: func(*planner.Plan) error { asked = true; return nil },
			}, b))
			if asked == approved || c.get(a.ID) != nil {
				c.Errorf("approved: %t, asked: %t, and the run did %q", approved, asked, c.log)
			}
		})
	}
}

func TestTheRecordsNamespaceIsCreatedBeforeTheLockAndMakesNoPlanStale(t *testing.T) {
	play(t, func(c *cluster) {
		slowReview := func(*planner.Plan) (bool, error) { time.Sleep(time.Minute); return true, nil }
		c.must(c.apply(run.Options{Name: "new/set", CreateNamespace: true, Review: slowReview}, a))
		c.wantLog("render", "create Namespace/new", lock, "create Secret/set", "apply ConfigMap/a", "update Secret/set", unlock)
	})
}

func TestEveryStepHasAnOutcomeWhenANamespaceCannotBeCreated(t *testing.T) {
	play(t, func(c *cluster) {
		c.refuse = refusing("create Namespace/new", "no more namespaces")
		inside := fixture.Manifest("ConfigMap/new/c", "")
		result, err := command(c, (*runner.Runner).Apply, run.Options{CreateNamespace: true}, inside)
		if !errors.Is(err, run.ErrFailed) {
			c.Fatalf("got %v", err)
		}
		if !slices.ContainsFunc(result.Outcomes, func(o run.Outcome) bool { return o.ID == inside.ID && !o.State.OK() }) {
			c.Errorf("the outcomes are %+v", result.Outcomes)
		}
	})
}

func TestAPlanWritesNothing(t *testing.T) {
	play(t, func(c *cluster) {
		c.install(a)
		plan, err := command(c, (*runner.Runner).PlanApply, run.Options{CreateNamespace: true, Diff: true}, b, fixture.Manifest("ConfigMap/new/c", ""))
		c.must(err)
		got := map[string]planner.Action{}
		for _, step := range plan.Steps {
			got[step.ID.Name] = step.Action
		}
		want := map[string]planner.Action{"new": planner.ActionCreate, "a": planner.ActionPrune, "b": planner.ActionCreate, "c": planner.ActionCreate}
		if !maps.Equal(got, want) {
			c.Errorf("got %v, want %v", got, want)
		}
		c.wantLog("render")
	})
}

func TestAnOldPasswordIsStillHiddenAfterASecondRender(t *testing.T) {
	password := func(value string) *object.Object {
		return fixture.Manifest("Secret/shop/login", "data: {password: "+base64.StdEncoding.EncodeToString([]byte(value))+"}")
	}
	for _, otherRun := range []bool{false, true} {
		play(t, func(c *cluster) {
			c.install(password("first-password"))
			c.install(password("second-password"))
			c.refuse = refusing("apply ConfigMap/b", "cannot log in with first-password")
			// The diffs of a Review make the run read the old values before it takes the lock.
			result, err := command(c, (*runner.Runner).Apply, run.Options{Review: func(*planner.Plan) (bool, error) {
				if otherRun {
					c.install(password("second-password"), a)
				}
				return false, nil
			}}, password("second-password"), a, b)
			if text := fmt.Sprint(result, err); !strings.Contains(text, "cannot log in") || strings.Contains(text, "first-password") {
				c.Errorf("with another run in between (%t), the result is %s", otherRun, text)
			}
		})
	}
}

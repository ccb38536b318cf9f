package model

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
)

// instance is a cached custom resource, with the means to write it.
type instance struct {
	*unstructured.Unstructured
	definition definition
	client     dynamic.ResourceInterface
}

// ready reports whether the Ready condition is true of the current generation.
// A schema may prune observedGeneration, and then the status alone counts.
func (i *instance) ready() bool {
	return slices.ContainsFunc(i.conditions(), func(item any) bool {
		condition, _ := item.(map[string]any)
		observed, recorded := condition["observedGeneration"].(int64)
		return isReadyCondition(item) && condition["status"] == "True" && (!recorded || observed == i.GetGeneration())
	})
}

func (i *instance) markReady(ctx context.Context, reason, message string) error {
	return i.report(ctx, "True", reason, message)
}

// report sets the Ready condition, unless it is so already.
func (i *instance) report(ctx context.Context, status, reason, message string) error {
	if slices.ContainsFunc(i.conditions(), func(item any) bool {
		condition, _ := item.(map[string]any)
		return isReadyCondition(item) && condition["status"] == status && condition["observedGeneration"] == i.GetGeneration()
	}) {
		return nil
	}
	generation := i.GetGeneration()
	if !i.definition.hasStatus {
		generation++ // Without the subresource, this very write counts as a change.
	}
	conditions := append(slices.DeleteFunc(i.conditions(), isReadyCondition), map[string]any{
		"type":               "Ready",
		"status":             status,
		"reason":             reason,
		"message":            message,
		"observedGeneration": generation,
		"lastTransitionTime": time.Now().UTC().Format(time.RFC3339),
	})
	updated := i.DeepCopy()
	err := unstructured.SetNestedSlice(updated.Object, conditions, "status", "conditions")
	if err != nil {
		return err
	}
	if i.definition.hasStatus {
		_, err = i.client.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	} else {
		_, err = i.client.Update(ctx, updated, metav1.UpdateOptions{})
	}
	return ignoreNotFound(err)
}

func (i *instance) setFinalizers(ctx context.Context, finalizers []string) error {
	updated := i.DeepCopy()
	updated.SetFinalizers(finalizers)
	_, err := i.client.Update(ctx, updated, metav1.UpdateOptions{})
	return ignoreNotFound(err)
}

// conditions returns a copy, which is empty if the status has another shape.
func (i *instance) conditions() []any {
	conditions, _, _ := unstructured.NestedSlice(i.Object, "status", "conditions")
	return conditions
}

func isReadyCondition(item any) bool {
	condition, _ := item.(map[string]any)
	return condition["type"] == "Ready"
}

// text returns a string field, or "" if there is none.
func text(o *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}

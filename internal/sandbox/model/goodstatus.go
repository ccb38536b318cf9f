package model

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

//go:embed statuses.yaml
var statusesText []byte

// A statusRecipe says what an operator reports of a resource that works.
type statusRecipe struct {
	Conditions []string       `json:"conditions"`
	Reason     string         `json:"reason"`
	Fields     map[string]any `json:"fields"`
	// schema is that of the status, and may be empty.
	schema apiextensionsv1.JSONSchemaProps
	// isSubresource is set if the status is written apart from the spec.
	isSubresource bool
}

var knownStatuses = sync.OnceValue(func() (recipes map[string]statusRecipe) {
	if err := yaml.UnmarshalStrict(statusesText, &recipes); err != nil {
		panic(err) // the file is built in
	}
	return recipes
})

var conditionInColumn = regexp.MustCompile(`^\.status\.conditions\[.*type ?== ?["'](\w+)["']`)

// recipeFor returns nil for a kind that is neither well known nor has a printer column for a condition or a phase.
func recipeFor(crd *apiextensionsv1.CustomResourceDefinition, versionName string) *statusRecipe {
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == versionName })
	if i < 0 || crd.Spec.Versions[i].Schema == nil {
		return nil
	}
	version := crd.Spec.Versions[i]
	schema, hasSchema := version.Schema.OpenAPIV3Schema.Properties["status"]
	isSubresource := version.Subresources != nil && version.Subresources.Status != nil
	recipe, isKnown := knownStatuses()[crd.Name]
	if ofGroup, found := knownStatuses()[crd.Spec.Group]; !isKnown && found && (hasSchema || isSubresource) {
		recipe, isKnown = ofGroup, true
	}
	recipe.schema, recipe.isSubresource, recipe.Conditions = schema, isSubresource, append([]string{"Ready", "Available"}, recipe.Conditions...)
	if isKnown {
		return &recipe
	}
	recipe.Fields = map[string]any{}
	for _, column := range version.AdditionalPrinterColumns {
		switch name := strings.TrimPrefix(column.JSONPath, ".status."); {
		case name == "phase" || name == "state":
			recipe.Fields[name], isKnown = "Ready", true
		case strings.HasPrefix(name, "conditions"):
			if match := conditionInColumn.FindStringSubmatch(column.JSONPath); match != nil && goodWord.MatchString(match[1]) {
				recipe.Conditions = append(recipe.Conditions, match[1])
			}
			isKnown = true
		}
	}
	if !isKnown {
		return nil
	}
	return &recipe
}

var goodWord = regexp.MustCompile(`(?i)^"?(ready|available|healthy|running|active|succeeded|synced|reconciled|complete(d)?|established|applied|bound)"?$`)

// statusOf returns a good status for an object, which has all that the schema requires.
func (r *statusRecipe) statusOf(o *unstructured.Unstructured, generation int64) map[string]any {
	var conditions []any
	types := r.schema.Properties["conditions"]
	if types.Items != nil && types.Items.Schema != nil {
		types = types.Items.Schema.Properties["type"]
	}
	for _, kind := range slices.Compact(slices.Sorted(slices.Values(r.Conditions))) {
		if len(types.Enum) == 0 || slices.ContainsFunc(types.Enum, func(v apiextensionsv1.JSON) bool { return string(v.Raw) == strconv.Quote(kind) }) {
			conditions = append(conditions,
				map[string]any{"type": kind, "status": "True", "reason": cmp.Or(r.Reason, "Ready"), "message": "The sandbox stands in for the operator",
					"lastTransitionTime": time.Now().UTC().Format(time.RFC3339), "observedGeneration": generation})
		}
	}
	status := map[string]any{"conditions": conditions, "observedGeneration": generation}
	if _, isRoute := r.schema.Properties["parents"]; isRoute {
		var parents []any
		refs, _, _ := unstructured.NestedSlice(o.Object, "spec", "parentRefs")
		for _, ref := range refs {
			parents = append(parents, map[string]any{"parentRef": ref, "controllerName": "kdag.dev/sandbox", "conditions": conditions})
		}
		status["parents"] = parents
	}
	maps.Copy(status, r.Fields)
	replicas, found, _ := unstructured.NestedInt64(o.Object, "spec", "replicas")
	for name := range r.schema.Properties {
		if lower := strings.ToLower(name); slices.Contains([]string{"replicas", "readyreplicas", "availablereplicas", "updatedreplicas"}, lower) {
			status[name] = map[bool]int64{true: replicas, false: 1}[found]
		}
	}
	fitted, _ := fit(status, r.schema).(map[string]any)
	return fitted
}

// fit returns a value with the type, the required fields and one of the allowed values of a schema.
func fit(value any, schema apiextensionsv1.JSONSchemaProps) any {
	if len(schema.Enum) > 0 && !slices.ContainsFunc(schema.Enum, func(v apiextensionsv1.JSON) bool { return string(v.Raw) == strconv.Quote(fmt.Sprint(value)) }) {
		good := slices.IndexFunc(schema.Enum, func(v apiextensionsv1.JSON) bool { return goodWord.Match(v.Raw) })
		_ = json.Unmarshal(schema.Enum[max(good, 0)].Raw, &value) // the server has checked it
		return value
	}
	switch schema.Type {
	case "object":
		given, _ := value.(map[string]any)
		fields := map[string]any{}
		for _, name := range slices.Concat(schema.Required, slices.Collect(maps.Keys(given))) {
			fields[name] = fit(given[name], schema.Properties[name])
		}
		return fields
	case "array":
		given, _ := value.([]any)
		items := append([]any{}, given...)
		for i := range items {
			items[i] = fit(items[i], *cmp.Or(cmp.Or(schema.Items, &apiextensionsv1.JSONSchemaPropsOrArray{}).Schema, &apiextensionsv1.JSONSchemaProps{}))
		}
		return items
	case "string":
		if value == nil && schema.Format == "date-time" {
			return time.Now().UTC().Format(time.RFC3339)
		}
		return fmt.Sprint(cmp.Or(value, any("")))
	case "integer", "number":
		return cmp.Or(value, any(int64(0)))
	case "boolean":
		return value == true
	}
	return value
}

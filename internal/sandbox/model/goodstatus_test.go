package model

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/readiness"
)

func TestTheSandboxHasAGoodStatusForEachKindWithARule(t *testing.T) {
	files, err := filepath.Glob("../../../readiness/rules/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		var config struct {
			Readiness []struct{ APIVersion, Kind, Applied string }
		}
		text, err := os.ReadFile(file)
		if err := errors.Join(err, yaml.Unmarshal(text, &config)); err != nil {
			t.Fatal(err)
		}
		for _, rule := range config.Readiness {
			o := &unstructured.Unstructured{Object: map[string]any{"apiVersion": rule.APIVersion, "kind": rule.Kind, "spec": map[string]any{}}}
			o.SetGeneration(1)
			plural, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
			crd := &apiextensionsv1.CustomResourceDefinition{}
			crd.Name, crd.Spec.Group = strings.Replace(plural.GroupResource().String(), "gatewaies", "gateways", 1), plural.Group
			crd.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1",
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{}},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}}}
			if recipe := recipeFor(crd, "v1"); recipe != nil {
				o.Object["status"] = recipe.statusOf(o, 1)
			}
			if verdict := readiness.Of(o); verdict.State != readiness.Ready && !slices.Contains(certManagerCRDs, crd.Name) {
				t.Errorf("%s: %+v", crd.Name, verdict)
			}
		}
	}
}

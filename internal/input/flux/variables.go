package flux

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/input/document"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// standIn takes the place of a value that is encrypted, or is not in git.
const standIn = "stand-in"

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

// standIns are for variables whose names say that a word would not do.
var standIns = []struct {
	name  *regexp.Regexp
	value string
}{
	{regexp.MustCompile(`(?i)(^|_)(CIDRS?|SUBNET)(_|$)`), "192.0.2.0/24"},
	{regexp.MustCompile(`(?i)(^|_)(IPS?|IPV4|VIP|ADDR)(_|$)`), "192.0.2.1"},
	{regexp.MustCompile(`(?i)(^|_)(PORT|COUNT|REPLICAS)$`), "1"},
}

func standInFor(variable string) string {
	for _, s := range standIns {
		if s.name.MatchString(variable) {
			return s.value
		}
	}
	return standIn
}

// standInForEncrypted replaces what SOPS has encrypted in an object. Nothing is decrypted.
func standInForEncrypted(report *reader.Report, o *object.Object) {
	if document.IsEncrypted(o.Object) {
		report.Note(o.Source, o.GetKind()+" "+o.GetName()+" is encrypted, so its values are stand-ins")
		delete(o.Object, "sops")
		for name, value := range o.Object {
			text := standIn
			if name == "data" && idOf(o).GroupKind() == kinds.Secret {
				text = base64.StdEncoding.EncodeToString([]byte(standIn))
			}
			o.Object[name] = replaceEncrypted(value, text)
		}
	}
}

func replaceEncrypted(value any, text string) any {
	switch value := value.(type) {
	case map[string]any:
		for name, item := range value {
			value[name] = replaceEncrypted(item, text)
		}
	case []any:
		for i, item := range value {
			value[i] = replaceEncrypted(item, text)
		}
	case string:
		switch {
		case !strings.HasPrefix(value, "ENC["):
		case strings.HasSuffix(value, "type:int]"), strings.HasSuffix(value, "type:float]"):
			return int64(1)
		case strings.HasSuffix(value, "type:bool]"):
			return false
		default:
			return text
		}
	}
	return value
}

// dataOf gives the values of a ConfigMap or a Secret. A generator's file that SOPS has encrypted reads as the stand-in.
func dataOf(o *object.Object) map[string]string {
	data := map[string]string{}
	for key, value := range field.StringMap(o.Object, "data") {
		if idOf(o).GroupKind() == kinds.Secret {
			decoded, _ := base64.StdEncoding.DecodeString(value) // the Secret itself is refused for this
			value = string(decoded)
		}
		if data[key] = value; strings.Contains(value, "ENC[AES256_GCM,") {
			data[key] = standIn
		}
	}
	maps.Copy(data, field.StringMap(o.Object, "stringData"))
	return data
}

func (x *expansion) knowsVariables(k *kustomization) bool {
	return !slices.ContainsFunc(k.spec.PostBuild.SubstituteFrom, func(from reference) bool { return x.found[from.from(k.ID.Namespace)] == nil })
}

// variablesOf gives a Kustomization's variables, and names the ConfigMaps and Secrets that it needs and git lacks.
func (x *expansion) variablesOf(k *kustomization) (variables map[string]string, absent []string) {
	variables = map[string]string{}
	for _, from := range k.spec.PostBuild.SubstituteFrom {
		if holder := x.found[from.from(k.ID.Namespace)]; holder != nil {
			maps.Copy(variables, dataOf(holder))
		} else if !from.Optional {
			absent = append(absent, from.Kind+" "+from.Name)
		}
	}
	maps.Copy(variables, k.spec.PostBuild.Substitute)
	for name, value := range variables {
		if variables[name] = strings.ReplaceAll(value, "\n", ""); value == standIn {
			variables[name] = standInFor(name)
		}
	}
	return variables, absent
}

// substitute replaces ${NAME} in the YAML of each object, as postBuild does. A variable with no value is empty, unless git may lack it.
func (x *expansion) substitute(k *kustomization, objects []*object.Object) {
	variables, absent := x.variablesOf(k)
	if len(variables)+len(absent) == 0 {
		return
	}
	guessed := map[string]bool{}
	for _, o := range objects {
		text, err := yaml.Marshal(o.Object)
		before := string(text)
		disabled := field.String(o.Object, "metadata", "labels", substituteKey) == "disabled" ||
			field.String(o.Object, "metadata", "annotations", substituteKey) == "disabled"
		if err != nil || disabled || !strings.Contains(before, "$") {
			continue
		}
		after, err := envsubst.Eval(before, func(name string) (string, bool) {
			value, known := variables[name]
			if !known && len(absent) > 0 && !hasDefault(before, name) {
				value, guessed[name] = standInFor(name), true
			}
			return value, true
		})
		if err == nil {
			err = x.replaceContent(o, after)
		}
		if err != nil {
			x.refuse(o, fmt.Errorf("%s cannot substitute its variables: %w; write $${ for a literal ${", k, err))
		}
	}
	if len(guessed) > 0 {
		x.Note(k.Source, fmt.Sprintf("%s reads %s, which git does not hold, so these variables are stand-ins: %s",
			k, strings.Join(absent, " and "), strings.Join(slices.Sorted(maps.Keys(guessed)), ", ")))
	}
}

func hasDefault(text, variable string) bool {
	return slices.ContainsFunc([]string{":=", ":-", "="}, func(operator string) bool { return strings.Contains(text, "${"+variable+operator) })
}

func (x *expansion) replaceContent(o *object.Object, text string) error {
	for _, d := range document.Split([]byte(text)) {
		value, fault := document.NewDecoder(&x.Fetcher.Budget).Decode(d)
		if fault != nil {
			return fmt.Errorf("the result is not YAML: %s", fault.Message)
		}
		if fields, isMap := value.(map[string]any); isMap {
			o.Object = fields
		}
	}
	return nil
}

package helmfile

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"kdag.dev/kdag/internal/input/check"
	"kdag.dev/kdag/object"
)

var (
	// resolved are the fields that only the helmfile program can work out.
	resolved = strings.Fields(`bases helmfiles values defaultInherit inherit env forceGoGetter
		valuesTemplate setTemplate verifyTemplate waitTemplate installedTemplate conditionTemplate`)
	// harmless are the fields that say how helmfile and helm go about it, and not what is installed.
	harmless = strings.Fields(`helmBinary kustomizeBinary templates description chartPath llm
		missingFileHandlerConfig waitForJobs waitRetries cleanupOnFail skipRefresh diffArgs templateArgs suppressDiff
		suppressOutputLineRegex disableValidation disableValidationOnInstall disableOpenAPIValidation unitTests keyring
		disableAutoDetectedKubeVersionForDiff deleteWait deleteTimeout syncReleaseLabels serverSide
		trackMode trackTimeout trackLogs trackFailedLogs trackKinds skipKinds trackResources trackFailOnError
		helmStuckGrace kubedogQPS kubedogBurst`)
	// ignored are the fields that change only how a conflict ends, each with what to do instead. Without them, kdag stops at that conflict.
	ignored = map[string]string{
		"forceConflicts": "give kdag --force-conflicts", "takeOwnership": "give kdag --adopt", "adopt": "give kdag --adopt",
		"force": useReplace, "updateStrategy": useReplace, "recreatePods": "use kubectl rollout restart",
	}
	// refused are the fields that would change the result, each with what to do instead.
	refused = map[string]string{
		"verify":         "pin the chart's digest, as in oci://…@sha256:…",
		"reuseValues":    "list all the values",
		"managed":        "use the registry as an OCI repository",
		"registryConfig": "set HELM_REGISTRY_CONFIG",
		"enableDNS":      "give the address as a value",
	}
)

const useReplace = "to recreate an object that cannot be updated, use replace in a Config"

// judge reports the fields that kdag does not know or honour. of is the struct that lacks them.
func (l *loader) judge(s *state, fields others, of reflect.Type, path ...string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		at := s.placeOf(append(slices.Clip(path), name)...)
		switch known := refused[name] != "" || ignored[name] != ""; {
		case slices.Contains(harmless, name), slices.Contains(resolved, name), known && !isSet(fields[name]):
		case known:
			l.judgeKnown(at, name)
		case s.built && !isSet(fields[name]): // a default of a newer helmfile
		default:
			l.refuse(at, "kdag knows no helmfile field %s%s", name, check.Suggest(name, fieldNames(of)))
		}
	}
}

func (l *loader) judgeKnown(at object.Source, name string) {
	if ignored[name] != "" {
		l.warn(at, "%s has no effect here; %s", name, ignored[name])
	} else {
		l.refuse(at, "kdag does not honour a helmfile's %s: %s", name, refused[name])
	}
}

func fieldNames(of reflect.Type) (names []string) {
	for field := range of.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" {
			names = append(names, name)
		} else if field.Type.Kind() == reflect.Struct {
			names = append(names, fieldNames(field.Type)...)
		}
	}
	return names
}

// isSet tells a field that says something from one that is absent, empty, zero or false.
func isSet(node yaml.Node) bool {
	node = resolveAlias(node)
	return len(node.Content) > 0 || !slices.Contains([]string{"", "false", "0", "null", "~"}, node.Value)
}

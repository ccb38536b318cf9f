package record

import (
	"strings"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/fieldowner"
)

// Migrate converts a body that was read in some format to the present one.
// Format 1 is format 2 without history and keep marks. Format 2 has English sentences where format 3 has codes.
func (b *Body) Migrate(format int) {
	if format >= 3 {
		return
	}
	for i := range b.Members {
		m := &b.Members[i]
		m.OnDelete, m.OnPrune = markOf(string(m.OnDelete)), markOf(string(m.OnPrune))
		for words, code := range installerCodes {
			if name, found := strings.CutPrefix(string(m.AdoptedFrom), words); found {
				m.AdoptedFrom = fieldowner.InstallerID(code + name)
			}
		}
	}
}

// These texts are those of format 2, and must not follow a change of kdag's messages.
var installerCodes = map[string]string{"Helm release ": "helm/", "kapp app ": "kapp/", "Argo CD application ": "argocd/",
	"Flux Kustomization ": "flux-kustomization/", "Flux HelmRelease ": "flux-helmrelease/"}

func markOf(sentence string) annotations.Mark {
	switch sentence {
	case "the Config keeps it":
		return annotations.InConfig
	case "marked as part of a chart's crds folder":
		return annotations.InChartCRDs
	}
	return annotations.Mark(strings.Replace(strings.TrimPrefix(sentence, "marked "), ": ", "=", 1))
}

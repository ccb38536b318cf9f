package annotations

import "slices"

// Argo CD has no install and no upgrade: its hooks run on every sync.
var argoPhases = map[string][]Phase{
	"PreSync":    {PreInstall, PreUpgrade},
	"Sync":       {Sync},
	"PostSync":   {PostInstall, PostUpgrade},
	"SyncFail":   {OnFailure},
	"PreDelete":  {PreDelete},
	"PostDelete": {PostDelete},
	"Skip":       nil,
}

func readArgo(r *reader) {
	const hook, options = "argocd.argoproj.io/hook", "argocd.argoproj.io/sync-options"
	r.wave("argocd.argoproj.io/sync-wave")
	r.hook(hook, argoPhases, "argocd.argoproj.io/hook-delete-policy", "BeforeHookCreation", "HookSucceeded", "HookFailed")
	r.Skip = r.Skip || slices.Contains(r.list(hook), "Skip")
	for _, option := range r.list(options) {
		switch option {
		// kdag cannot give Argo CD's approval, so what needs it stays.
		case "Prune=false", "Prune=confirm":
			r.KeepOnPrune = MarkOf(options, option)
		case "Delete=false", "Delete=confirm":
			r.KeepOnDelete = MarkOf(options, option)
		case "Replace=true", "Force=true":
			r.warn(options, "kdag does not honour %s; kdag.dev/replace recreates an object when a field is immutable", option)
		}
	}
}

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
			r.KeepOnPrune = markOf(options, option)
		case "Delete=false", "Delete=confirm":
			r.KeepOnDelete = markOf(options, option)
		// Replace=true needs nothing: every apply removes the fields that have left the manifest.
		case "Force=true":
			r.Replace = true
		}
	}
}

package annotations

import "kdag.dev/kdag/object"

func readKpt(r *reader) {
	const dependsOn = "config.kubernetes.io/depends-on"
	for _, item := range r.list(dependsOn) {
		id, err := object.ParseID(item)
		if err != nil {
			r.fault(dependsOn, "%v", err)
			continue
		}
		r.After = append(r.After, Dependency{ID: id, Annotation: dependsOn})
	}
	const localConfig = "config.kubernetes.io/local-config"
	r.Skip = r.has(localConfig) && !r.is(localConfig, "false")
	r.CreateOnly = r.is("client.lifecycle.config.k8s.io/mutation", "ignore")
	r.keepIf("cli-utils.sigs.k8s.io/on-remove", "keep")
	r.keepIf("client.lifecycle.config.k8s.io/deletion", "detach")
	r.unhonoured("config.kubernetes.io/apply-time-mutation")
}

package cli

const rootDescription = "kdag applies Kubernetes manifests, kustomize folders, Helm charts and helmfiles as a dependency graph. " +
	"It works out what each object needs, applies objects in parallel, and waits until they are ready. " +
	"It deletes in the reverse order, and keeps your data. It can also check a Flux repository, and try it in a sandbox.\n\n" + aboutInput + "\n\n" +
	"A set is the objects that you apply under one --name. kdag records them in the cluster, so that it can prune, show history and roll back."

const aboutInput = "INPUT is one or more paths. A path is a file or folder of manifests, a kustomize folder, a chart, a helmfile or a URL. " +
	"Use -f - for standard input."

const rootExamples = `# Try manifests in a throwaway cluster
kdag apply --sandbox manifests/

# See what a helmfile would change, and then apply it
kdag plan --name platform -e prod helmfile.yaml
kdag apply --name platform -e prod helmfile.yaml

# Install or upgrade a Helm chart
kdag apply --name shop ./chart --values prod.yaml`

// A helpText is the part of a command's help that follows its one-line summary.
type helpText struct{ details, examples string }

// helpTexts has the text of each command, by its name.
var helpTexts = map[string]helpText{
	"plan": {"It changes nothing in the cluster. With no kubeconfig, it shows only the order of the objects.\n\n" + aboutInput, `
# Show each line that an apply of these manifests would change
kdag plan --name shop --diff manifests/

# Plan a chart's upgrade, and save the plan for kdag apply --plan
kdag plan --name shop ./chart --set image.tag=1.4.2 --out shop.plan

# Plan a helmfile, as a comment for a pull request
kdag plan --name platform -e prod -o markdown helmfile.yaml

# Plan a delete
kdag plan --delete --name shop`},

	"apply": {"With --name, kdag stores a revision, and prunes the set's objects that are no longer in the input.\n\n" + aboutInput, `
# Apply a folder of manifests, or a kustomize overlay
kdag apply --name shop manifests/
kdag apply --name shop -k overlays/prod

# Install or upgrade a chart, from a folder or from a repository
kdag apply --name shop ./chart --values prod.yaml --set image.tag=1.4.2
kdag apply --name cache --chart redis --repo https://charts.example.com --version 20.1.0

# Apply a helmfile, or only one of its releases
kdag apply --name platform -e prod helmfile.yaml
kdag apply --name platform -e prod -l name=web helmfile.yaml

# Try the input in a throwaway cluster
kdag apply --sandbox manifests/`},

	"delete": {"kdag asks first. It keeps PersistentVolumeClaims and PersistentVolumes unless you give --delete-data.\n\n" + aboutInput, `
# Delete the objects of some manifests
kdag delete manifests/

# Uninstall one release of a helmfile
kdag delete --name platform -l name=web helmfile.yaml

# Delete a whole set with its data, without asking
kdag delete --name shop --delete-data --yes`},

	"show": {"FILE is a plan from kdag plan --out. No cluster is needed.", `
kdag show shop.plan
kdag show -o markdown shop.plan`},

	"list": {"Without permission to read Secrets in all namespaces, kdag lists only the sets of the current namespace.", `
kdag list

# List the Helm releases of every set, with their charts and versions
kdag list --releases`},

	"status": {"It also shows drift: fields that someone has changed since the last apply.", `
kdag status --name shop

# Check one release from a script
kdag status --name platform --release redis --exit-code`},

	"history": {"The set has its own revision numbers, and so does each release.", `
kdag history --name shop
kdag history --name platform --release redis`},

	"rollback": {"Without REVISION, kdag restores the last good revision before the current one. With --release, REVISION is a revision of that release.", `
# Undo the last change
kdag rollback --name shop

# See what a return to revision 3 would change
kdag rollback --name shop 3 --dry-run

# Roll back one release, and no other
kdag rollback --name platform --release redis`},

	"forget": {"kdag removes the set's record and history, and removes the set's label from its objects.", `
kdag forget --name shop`},

	"check": {"It looks for missing references, dependency cycles and similar mistakes. No cluster is needed.\n\n" + aboutInput, `
kdag check manifests/
kdag check ./chart --values prod.yaml
kdag check -e prod helmfile.yaml

# Check one cluster of a Flux repository, with annotations for GitHub Actions
kdag check --strict -o github --flux clusters/prod`},

	"rehearse": {"kdag installs the old version in a sandbox, and then applies the input to it. " +
		"With --name, the old version is the set's last good revision. kdag reads from your cluster, but never writes to it.\n\n" + aboutInput, `
# Rehearse the upgrade of a live set
kdag rehearse --name platform -e prod helmfile.yaml

# Rehearse from one version of a chart to the next, with no cluster
kdag rehearse --from charts/v1 charts/v2 --kubernetes 1.29`},

	"sandbox": {"The sandbox has a real API server and simulated nodes, so no container runs. It needs no Docker. " +
		"COMMAND runs with KUBECONFIG set to the sandbox.", `
# Run until Ctrl-C, and print the KUBECONFIG to use
kdag sandbox

# Run one command, and then stop
kdag sandbox -- sh -c 'kdag apply manifests/ && kubectl get pods -A'`},

	"render": {"The output includes the values of Secrets.\n\n" + aboutInput, `
kdag render ./chart --values prod.yaml
kdag render -e prod helmfile.yaml

# Print what one release had in its revision 3
kdag render --name platform --release redis --revision 3`},

	"graph": {"No cluster is needed.\n\n" + aboutInput, `
kdag graph manifests/ | dot -Tpng > graph.png
kdag graph -o html helmfile.yaml > graph.html
kdag graph -o mermaid --focus deployment/web ./chart`},

	"why": {"OBJECT is KIND/NAME or NAMESPACE/KIND/NAME. No cluster is needed.\n\n" + aboutInput, `
kdag why manifests/ deployment/web
kdag why helmfile.yaml deployment/web statefulset/db`},

	"schema": {"A Config is a file that orders objects, or marks them to be kept, without a change to their manifests.", `
kdag schema > kdag-config.schema.json`},

	"version": {"It also prints the Go version and the platform.", `
kdag version`},

	"completion": {"The script completes commands, flags, sets, releases, revisions, objects, contexts, namespaces and helmfile environments.", `
# Use completion in the current bash
source <(kdag completion bash)

# Show how to install it for zsh
kdag completion zsh --help

# Complete names without their descriptions
kdag completion fish --no-descriptions`},

	"help": {"It is the same as the flag -h or --help.", `
kdag help apply`},
}

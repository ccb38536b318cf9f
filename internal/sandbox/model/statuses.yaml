# What well-known operators report of a resource that works, beside the conditions Ready and Available.
# A key is a CRD's name, or an API group for all its kinds that have a status. conditions lists more types that are True.
agent.k8s.elastic.co: &green {fields: {health: green}}
apm.k8s.elastic.co: *green
beat.k8s.elastic.co: *green
kibana.k8s.elastic.co: *green
logstash.k8s.elastic.co: *green
elasticsearch.k8s.elastic.co: {fields: {phase: Ready, health: green}}
apiextensions.crossplane.io: {conditions: [Established, Offered]}
pkg.crossplane.io: {conditions: [Installed, Healthy]}
deploymentconfigs.apps.openshift.io: {conditions: [Progressing], reason: NewReplicationControllerAvailable}
rollouts.argoproj.io: {fields: {phase: Healthy}}
analysisruns.argoproj.io: &successful {fields: {phase: Successful}}
experiments.argoproj.io: *successful
applications.argoproj.io: {fields: {health: {status: Healthy}}}
applicationsets.argoproj.io: {conditions: [ResourcesUpToDate]}
workflows.argoproj.io: &succeeded {fields: {phase: Succeeded}}
cronworkflows.argoproj.io: {}
sealedsecrets.bitnami.com: {conditions: [Synced]}
certificaterequests.cert-manager.io: {}
cluster.x-k8s.io: {fields: {phase: Running}}
external-secrets.io: {}
gateway.networking.k8s.io: {conditions: [Accepted, Programmed, ResolvedRefs]}
helm.toolkit.fluxcd.io: {}
kustomize.toolkit.fluxcd.io: {}
notification.toolkit.fluxcd.io: {}
source.toolkit.fluxcd.io: {}
kafka.strimzi.io: {}
kappctrl.k14s.io: &reconciled {conditions: [ReconcileSucceeded]}
packaging.carvel.dev: *reconciled
scaledobjects.keda.sh: {}
scaledjobs.keda.sh: {}
jaxjobs.kubeflow.org: &job {conditions: [Succeeded]}
mpijobs.kubeflow.org: *job
paddlejobs.kubeflow.org: *job
pytorchjobs.kubeflow.org: *job
tfjobs.kubeflow.org: *job
xgboostjobs.kubeflow.org: *job
trainjobs.trainer.kubeflow.org: {conditions: [Complete]}
virtualmachines.kubevirt.io: {}
alertmanagers.monitoring.coreos.com: &prometheus {conditions: [Reconciled]}
prometheuses.monitoring.coreos.com: *prometheus
thanosrulers.monitoring.coreos.com: *prometheus
subscriptions.operators.coreos.com: {fields: {state: AtLatestKnown, installedCSV: sandbox}}
clusterserviceversions.operators.coreos.com: *succeeded
catalogsources.operators.coreos.com: {fields: {connectionState: {lastObservedState: READY}}}
clusters.postgresql.cnpg.io: {fields: {phase: Cluster in healthy state}}
backups.postgresql.cnpg.io: {fields: {phase: completed}}
databases.postgresql.cnpg.io: &applied {fields: {applied: true}}
publications.postgresql.cnpg.io: *applied
subscriptions.postgresql.cnpg.io: *applied
rabbitmqclusters.rabbitmq.com: {conditions: [AllReplicasReady, ClusterAvailable, ReconcileSuccess]}
serving.knative.dev: {}
inferenceservices.serving.kserve.io: {}
sparkapplications.sparkoperator.k8s.io: {fields: {applicationState: {state: RUNNING}}}
scheduledsparkapplications.sparkoperator.k8s.io: {fields: {scheduleState: Scheduled}}
backups.velero.io: &completed {fields: {phase: Completed}}
restores.velero.io: *completed
schedules.velero.io: {fields: {phase: Enabled}}

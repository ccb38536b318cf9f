# CloudNativePG: cloudnative-pg/cloudnative-pg at a95a534db, api/v1 and pkg/reconciler/hibernation.
apiVersion: kdag.dev/v1
kind: Config
readiness:
# A failed backup or archive is no reason to hold a deploy, so only Ready, the phase and the instances count.
# The status has no observedGeneration, and a hibernated cluster keeps its healthy phase. So after a wake-up or a scale-up,
# only the number of ready instances shows that the operator has not reacted yet. The operator leaves that number out if it is 0.
# A status with no count of instances at all is judged by its phase.
- apiVersion: postgresql.cnpg.io/v1
  kind: Cluster
  stopped: metadata.annotations['cnpg.io/hibernation'] == 'on' || status.phase == 'Waiting for user action'
  inProgress: status.phase == 'Cluster in healthy state' && has(status.instances) && status.?readyInstances.orValue(0) < spec.instances
  stuck: status.phase in ['Cluster is unrecoverable and needs manual intervention', 'Invalid cluster definition']
  current: status.phase == 'Cluster in healthy state' && conditions.?Ready.?status.orValue('True') == 'True'
  message: >-
    status.phase == 'Cluster in healthy state' && has(status.instances) && has(spec.instances) &&
    status.?readyInstances.orValue(0) < spec.instances ?
    string(status.?readyInstances.orValue(0)) + ' of ' + string(spec.instances) + ' instances are ready' :
    status.phase + (has(status.phaseReason) ? ': ' + status.phaseReason : '')
- apiVersion: postgresql.cnpg.io/v1
  kind: Backup
  failed: status.phase in ['failed', 'invalid backup definition']
  current: status.phase == 'completed'
- apiVersion: postgresql.cnpg.io/v1
  kind: Database
  current: &current status.applied
- {apiVersion: postgresql.cnpg.io/v1, kind: Publication, current: *current}
- {apiVersion: postgresql.cnpg.io/v1, kind: Subscription, current: *current}

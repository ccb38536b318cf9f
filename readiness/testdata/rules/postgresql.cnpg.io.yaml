# Model-written from the sources that rules/postgresql.cnpg.io.yaml cites.
- name: Cluster whose last backup failed
  want: ready
  object: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, status: {phase: Cluster in healthy state, conditions: [{type: Ready, status: 'True'}, {type: LastBackupSucceeded, status: 'False', reason: LastBackupFailed}]}}
- name: Cluster upgrading
  want: in progress
  reason: Upgrading
  object: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, status: {phase: Upgrading cluster, conditions: [{type: Ready, status: 'True'}]}}
- name: Cluster hibernated
  want: ready
  reason: on purpose
  object: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {annotations: {cnpg.io/hibernation: 'on'}}, status: {conditions: [{type: Ready, status: 'False'}]}}
- name: Cluster hibernated, with the phase from before
  want: ready
  reason: on purpose
  object: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {annotations: {cnpg.io/hibernation: 'on'}}, spec: {instances: 1}, status: {phase: Cluster in healthy state, instances: 1}}
- name: Cluster woken, before its operator has reacted
  want: in progress
  reason: 0 of 1 instances are ready
  object: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, spec: {instances: 1}, status: {phase: Cluster in healthy state, instances: 1, conditions: [{type: Ready, status: 'True'}]}}
- name: Cluster scaled up, before its operator has reacted
  want: in progress
  reason: 1 of 3 instances are ready
  object: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, spec: {instances: 3}, status: {phase: Cluster in healthy state, instances: 1, readyInstances: 1}}
- name: Cluster with all its instances
  want: ready
  object: {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, spec: {instances: 3}, status: {phase: Cluster in healthy state, instances: 3, readyInstances: 3}}
- name: Backup running
  want: in progress
  object: {apiVersion: postgresql.cnpg.io/v1, kind: Backup, status: {phase: running}}
- name: Database not applied
  want: in progress
  reason: no such role
  object: {apiVersion: postgresql.cnpg.io/v1, kind: Database, status: {applied: false, message: no such role}}

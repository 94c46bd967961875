# `make accept` writes this file from the chart.
# The gate runs under CAPZ's ServiceAccount. This is all that it needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bootcheck-gate
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - get
  - create
  - update
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machines
  - machinepools
  - clusters
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - cluster.x-k8s.io
  resources:
  - machinesets
  - machinedeployments
  verbs:
  - get
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - azuremachines
  - azuremachinepools
  - azureclusters
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - bootstrap.cluster.x-k8s.io
  resources:
  - kubeadmconfigs
  - rke2configs
  - kthreesconfigs
  - k0sworkerconfigs
  - k0scontrollerconfigs
  - ck8sconfigs
  - microk8sconfigs
  - talosconfigs
  verbs:
  - get
- apiGroups:
  - machine.openshift.io
  resources:
  - machines
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - infrastructure.cluster.x-k8s.io
  resources:
  - azuremachinepoolmachines
  verbs:
  - list
- apiGroups:
  - bootcheck.dev
  resources:
  - bootstraprecords
  verbs:
  - get
  - create
  - update
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bootcheck-gate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: bootcheck-gate
subjects:
- kind: ServiceAccount
  name: capz-manager
  namespace: capz-system

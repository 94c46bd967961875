apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [get, create, update]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machines, machinepools, clusters], verbs: [get, list, watch]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachines, azuremachinepools], verbs: [get, list, watch]}
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: {{ include "bootcheck.configResources" . }}
    verbs: [get]
  - {apiGroups: [cluster.x-k8s.io], resources: [machinesets, machinedeployments], verbs: [get]}
  - {apiGroups: [bootstrap.cluster.x-k8s.io], resources: [kubeadmconfigtemplates], verbs: [get]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachinetemplates], verbs: [get]}
  - {apiGroups: [machine.openshift.io], resources: [machines, machinesets], verbs: [get, list, watch]}
  - {apiGroups: [compute.azure.com], resources: [virtualmachines, virtualmachinescalesets], verbs: [get]}
  - {apiGroups: [bootcheck.dev], resources: [bootstraprecords], verbs: [get, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}

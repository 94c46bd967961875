apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
{{- include "bootcheck.role" (dict "root" . "name" .Release.Name "rules" (include "bootcheck.webhookRules" .)) }}
---
# Whoever can view a namespace can read its records.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-view
  labels:
    {{- include "bootcheck.labels" . | nindent 4 }}
    {{- range list "view" "edit" "admin" "cluster-reader" }}
    rbac.authorization.k8s.io/aggregate-to-{{ . }}: "true"
    {{- end }}
rules:
  - {apiGroups: [bootcheck.dev], resources: [bootstraprecords, rolloutrecords], verbs: [get, list, watch]}

{{- /*
Why the parts need what they have. No part watches Secrets or configs.

secrets: the payload, what a config takes from Secrets, a CA's certificate, and kubeconfigs to look up join tokens.
  The audit lists labelled Secrets when it needs 50 or more, and works without `list`.
machines, machinepools: to know a Secret's machine ahead of time.
clusters: a paused cluster is being moved. The gate finds namespaces by a cluster's name.
azuremachines, azuremachinepools: the operating system, the VM's name, and whether it exists.
azuremachinepoolmachines: a pool's instances, and which of them have joined.
azureclusters, azureclusteridentities: the subscription, resource group, network, zones and tenant.
bootstrap configs: what the payload must hold.
machinesets, machinedeployments: to put a refusal's event on the deployment, and to find the templates in use.
templates, kubeadmcontrolplanes: to judge a template for its version and operating system.
compute.azure.com: to confirm a write of Service Operator's before it is recorded.
records: nothing is deleted. Where owner permissions are enforced, as on OpenShift,
  handing a record to a new machine of the same name needs `delete`.
events: to publish, and to read Azure's failures.
*/}}
{{- define "bootcheck.webhookRules" }}
- {apiGroups: [""], resources: [secrets], verbs: [get]}
- {apiGroups: [""], resources: [events], verbs: [get, create, update]}
- {apiGroups: [cluster.x-k8s.io], resources: [machines, machinepools, clusters], verbs: [get, list, watch]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachines, azuremachinepools], verbs: [get, list, watch]}
- apiGroups: [bootstrap.cluster.x-k8s.io]
  resources: {{ include "bootcheck.configResources" . }}
  verbs: [get]
- {apiGroups: [cluster.x-k8s.io], resources: [machinesets], verbs: [get]}
- {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments], verbs: [get, list]}
- {apiGroups: [bootstrap.cluster.x-k8s.io], resources: [kubeadmconfigtemplates], verbs: [get]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachinetemplates, azureclusters], verbs: [get]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachinepoolmachines], verbs: [list]}
- {apiGroups: [controlplane.cluster.x-k8s.io], resources: [kubeadmcontrolplanes], verbs: [get]}
- {apiGroups: [machine.openshift.io], resources: [machines, machinesets], verbs: [get, list, watch]}
- {apiGroups: [compute.azure.com], resources: [virtualmachines, virtualmachinescalesets], verbs: [get]}
- {apiGroups: [bootcheck.dev], resources: [bootstraprecords], verbs: [get, create, update, delete]}
{{- end }}

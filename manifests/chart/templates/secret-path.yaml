{{- /* The webhook writes a secret path into its own rules, so that it can tell the API server from other clients. */}}
{{- $name := print .Release.Name "-secret-path" }}
{{- $rules := list "validatingwebhookconfigurations" }}
{{- if include "bootcheck.controllers" . | fromJsonArray }}{{ $rules = append $rules "mutatingwebhookconfigurations" }}{{ end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: {{ toJson $rules }}
    resourceNames: [{{ .Release.Name }}]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
---
# To wait until no replica of an earlier release is left.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
rules:
  - {apiGroups: [apps], resources: [deployments], resourceNames: [{{ .Release.Name }}], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
---
# Whoever may rewrite webhook rules may see any write in the cluster. So the webhook may change only the path.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
        resourceNames: [{{ .Release.Name }}]
        operations: [UPDATE]
  matchConditions:
    - name: by-the-webhook
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:{{ .Release.Name }}'
  validations:
    - message: bootcheck may change only the path of its webhooks
      expression: >-
        ['labels', 'annotations', 'ownerReferences', 'finalizers'].all(key,
        dyn(object.metadata)[?key] == dyn(oldObject.metadata)[?key])
        && object.webhooks.map(it, it.name) == oldObject.webhooks.map(it, it.name)
        && object.webhooks.all(new, oldObject.webhooks.exists(old, new.name == old.name
        && dyn(new).all(key, key == 'clientConfig' || dyn(new)[key] == dyn(old)[?key].orValue(null))
        && dyn(old).all(key, key in dyn(new))
        && new.clientConfig.?url == old.clientConfig.?url
        && new.clientConfig.?caBundle == old.clientConfig.?caBundle
        && ['name', 'namespace', 'port'].all(key,
        dyn(new.clientConfig).?service[?key] == dyn(old.clientConfig).?service[?key])))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}

{{- define "bootcheck.labels" -}}
app.kubernetes.io/name: bootcheck
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "bootcheck.webhookLabels" -}}
{{ include "bootcheck.labels" . }}
app.kubernetes.io/component: webhook
{{- end }}

{{- define "bootcheck.rulesLabels" -}}
{{ include "bootcheck.labels" . }}
app.kubernetes.io/component: rules
{{- end }}

{{- define "bootcheck.monitorLabels" -}}
{{ include "bootcheck.labels" . }}
app.kubernetes.io/component: monitor
{{- end }}

{{- define "bootcheck.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{- define "bootcheck.tlsSecret" -}}
{{ if eq .Values.certificate.source "secret" }}{{ .Values.certificate.secretName }}{{ else }}{{ .Release.Name }}-tls{{ end }}
{{- end }}

{{- define "bootcheck.host" -}}
{{ if contains ":" .Values.bindAddress }}[{{ .Values.bindAddress }}]{{ else }}{{ .Values.bindAddress }}{{ end }}
{{- end }}

{{/* The configs of the providers in src/payload/provider.rs. */}}
{{- define "bootcheck.configResources" -}}
[kubeadmconfigs, rke2configs, kthreesconfigs, k0sworkerconfigs, k0scontrollerconfigs, ck8sconfigs, microk8sconfigs, talosconfigs]
{{- end }}

{{/* No runAsUser: the image has a numeric user, and OpenShift assigns its own. */}}
{{- define "bootcheck.pod" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "bootcheck.container" -}}
image: {{ include "bootcheck.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "bootcheck.webhookAnnotations" -}}
# AKS would otherwise rewrite the selectors and fight each upgrade.
admissions.enforcer/disabled: "true"
# Argo CD then changes the rules only when the new replicas are ready.
argocd.argoproj.io/sync-wave: "1"
{{- if eq .Values.certificate.source "cert-manager" }}
cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ .Release.Name }}
{{- else if eq .Values.certificate.source "openshift" }}
service.beta.openshift.io/inject-cabundle: "true"
{{- end }}
{{- end }}

{{/*
Takes the root and the rules' kind. It names no path, so that no tool undoes the secret one that the webhook writes.
Only a plain path is kept: the replicas of 0.2.0 and earlier answer nowhere else, and the webhook waits for them to go.
*/}}
{{- define "bootcheck.clientConfig" -}}
{{- $live := lookup "admissionregistration.k8s.io/v1" .kind "" .root.Release.Name }}
{{- $path := dig "clientConfig" "service" "path" "" (get $live "webhooks" | default (list dict) | first) -}}
service:
  name: {{ .root.Release.Name }}
  namespace: {{ .root.Release.Namespace }}
  port: {{ .root.Values.ports.service }}
  {{- if has $path (list "/validate" "/mutate") }}
  path: {{ $path }}
  {{- end }}
{{- if eq .root.Values.certificate.source "secret" }}
caBundle: {{ .root.Values.certificate.caBundle | b64enc }}
{{- end }}
{{- end }}

{{/* What every validating webhook shares. Takes the root as "root", and optionally a "failurePolicy". */}}
{{- define "bootcheck.webhook" -}}
{{- $root := .root -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
matchPolicy: Equivalent
failurePolicy: {{ .failurePolicy | default $root.Values.failurePolicy }}
timeoutSeconds: {{ $root.Values.timeoutSeconds }}
clientConfig: {{- include "bootcheck.clientConfig" (dict "root" $root "kind" "ValidatingWebhookConfiguration") | nindent 2 }}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ concat (list "kube-system" $root.Release.Namespace) $root.Values.namespaces.exclude | uniq | toJson }}
    {{- with $root.Values.namespaces.include }}
    - key: kubernetes.io/metadata.name
      operator: In
      values: {{ toJson . }}
    {{- end }}
matchConditions:
  - name: not-being-deleted
    expression: "!has(object.metadata.deletionTimestamp)"
{{- end }}

{{/* CEL that is true when the field at this optional path is set anew. */}}
{{- define "bootcheck.changes" -}}
oldObject == null || object.{{ . }} != oldObject.{{ . }}
{{- end }}

{{/*
The controllers that get the gate, as JSON, with every default filled in.
Here and elsewhere a value may be unset, as `helm upgrade --reuse-values` from an earlier chart leaves it.
*/}}
{{- define "bootcheck.controllers" -}}
{{- $gate := .Values.gate | default dict }}
{{- $all := list }}
{{- if $gate.enabled }}
{{- $usual := ternary "openshift-machine-api" "capz-system" (eq .Values.certificate.source "openshift") }}
{{- range $gate.controllers | default (list (dict "namespace" $usual)) }}
{{- $defaults := dict "container" "manager" "serviceAccount" "capz-manager" "podLabels" (dict "control-plane" "capz-controller-manager") }}
{{- if eq .namespace "openshift-machine-api" }}
{{- $defaults = dict "container" "machine-controller" "serviceAccount" "machine-api-controllers" "podLabels" (dict "api" "clusterapi" "k8s-app" "controller") }}
{{- end }}
{{- $_ := set $defaults "pullSecrets" list }}
{{- range $key, $value := . }}{{ $_ := set $defaults $key $value }}{{ end }}
{{- $all = append $all $defaults }}
{{- end }}
{{- end }}
{{- toJson $all }}
{{- end }}

{{- define "bootcheck.selector" -}}
{{- $pairs := list }}
{{- range $key, $value := . }}{{ $pairs = append $pairs (print $key "=" $value) }}{{ end }}
{{- join "," $pairs }}
{{- end }}

{{/* The flags that keep a server to the chart's namespaces and severities, as JSON. */}}
{{- define "bootcheck.sharedArgs" -}}
{{- $args := list (print "--log-level=" .Values.logLevel) }}
{{- $excluded := .Values.namespaces.exclude | default list }}
{{- /* These two get no role of their own. */}}
{{- if dig "namespaced" false (.Values.rbac | default dict) }}{{ $excluded = concat $excluded (list "kube-system" .Release.Namespace) }}{{ end }}
{{- range $flag, $values := dict "warn-only" .Values.warnOnly "namespaces" .Values.namespaces.include "exclude-namespaces" $excluded }}
{{- if $values }}{{ $args = append $args (printf "--%s=%s" $flag (join "," $values)) }}{{ end }}
{{- end }}
{{- toJson $args }}
{{- end }}

{{/* A role and its binding: for the cluster, or with rbac.namespaced for each namespace. Takes root, name, rules and accounts. */}}
{{- define "bootcheck.role" -}}
{{- $namespaces := list "" }}
{{- if dig "namespaced" false (.root.Values.rbac | default dict) }}
{{- $namespaces = without (uniq .root.Values.namespaces.include) "kube-system" .root.Release.Namespace }}
{{- range .root.Values.namespaces.exclude }}{{ $namespaces = without $namespaces . }}{{ end }}
{{- if not $namespaces }}{{ fail "rbac.namespaced needs namespaces.include" }}{{ end }}
{{- end }}
{{- range $namespace := $namespaces }}
{{- $kind := ternary "ClusterRole" "Role" (eq $namespace "") }}
{{- $metadata := dict "name" $.name "labels" (include "bootcheck.labels" $.root | fromYaml) }}
{{- if $namespace }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- $.rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name }}}
subjects:
  {{- range $.accounts | default (list (dict "serviceAccount" $.name "namespace" $.root.Release.Namespace)) }}
  - {kind: ServiceAccount, name: {{ .serviceAccount }}, namespace: {{ .namespace }}}
  {{- end }}
{{- end }}
{{- end }}

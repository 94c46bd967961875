{{- define "bootcheck.labels" -}}
app.kubernetes.io/name: bootcheck
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "bootcheck.webhookLabels" -}}
{{ include "bootcheck.labels" . }}
app.kubernetes.io/component: webhook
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

{{/* The configs of the providers in src/judge/provider.rs. */}}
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

{{/* What every webhook shares. Takes the root as "root", and optionally a "failurePolicy". */}}
{{- define "bootcheck.webhook" -}}
{{- $root := .root -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
matchPolicy: Equivalent
failurePolicy: {{ .failurePolicy | default $root.Values.failurePolicy }}
timeoutSeconds: {{ $root.Values.timeoutSeconds }}
clientConfig:
  service: {name: {{ $root.Release.Name }}, namespace: {{ $root.Release.Namespace }}, path: /validate, port: {{ $root.Values.ports.service }}}
  {{- if eq $root.Values.certificate.source "secret" }}
  caBundle: {{ $root.Values.certificate.caBundle | b64enc }}
  {{- end }}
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

{{- $controllers := include "bootcheck.controllers" . | fromJsonArray }}
{{- if $controllers }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "bootcheck.rulesLabels" . | nindent 4 }}
  annotations: {{- include "bootcheck.webhookAnnotations" . | nindent 4 }}
webhooks:
  {{- range $index, $it := $controllers }}
  - name: gate-{{ $index }}.bootcheck.dev
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: None
    # Whatever the chart's own policy: a controller without its gate is better than none.
    failurePolicy: Ignore
    timeoutSeconds: {{ $.Values.timeoutSeconds }}
    clientConfig: {{- include "bootcheck.clientConfig" (dict "root" $ "kind" "MutatingWebhookConfiguration") | nindent 6 }}
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .namespace | quote }}}
    objectSelector:
      matchLabels: {{ toJson .podLabels }}
    matchConditions:
      - name: is-the-controller
        expression: object.spec.containers.exists(it, it.name == '{{ .container }}')
      - name: has-no-gate
        expression: "!object.spec.?initContainers.orValue([]).exists(it, it.name == 'bootcheck-gate')"
  {{- end }}
{{- /* The hand-applied role is `bootcheck-gate`, which Helm would refuse to adopt. */}}
{{- include "bootcheck.role" (dict "root" . "name" (print .Release.Name "-injected-gate") "rules" (include "bootcheck.gateRules" .) "accounts" $controllers) }}
{{- end }}

{{- define "bootcheck.gateRules" }}
- {apiGroups: [""], resources: [secrets], verbs: [get]}
- {apiGroups: [""], resources: [events], verbs: [get, create, update]}
- {apiGroups: [cluster.x-k8s.io], resources: [machines, machinepools, clusters], verbs: [get, list, watch]}
- {apiGroups: [cluster.x-k8s.io], resources: [machinesets, machinedeployments], verbs: [get]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachines, azuremachinepools, azureclusters], verbs: [get, list, watch]}
- apiGroups: [bootstrap.cluster.x-k8s.io]
  resources: {{ include "bootcheck.configResources" . }}
  verbs: [get]
- {apiGroups: [machine.openshift.io], resources: [machines], verbs: [get, list, watch]}
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachinepoolmachines], verbs: [list]}
- {apiGroups: [bootcheck.dev], resources: [bootstraprecords], verbs: [get, create, update, delete]}
{{- end }}

{{/* What the webhook is told. It adds what depends on the pod: the proxy, the roots and the volumes. */}}
{{- define "bootcheck.gateSettings" }}
{{- $gate := .Values.gate }}
{{- $metrics := $gate.metricsPort | default 9446 }}
port: {{ $gate.port | default 3129 }}
hosts: {{ $gate.resourceManagerHosts | default list | toJson }}
controllers: {{ include "bootcheck.controllers" . }}
container:
  image: {{ include "bootcheck.image" . | quote }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  # A native sidecar: the controller starts only when the probe passes, and reads its roots only once.
  restartPolicy: Always
  command: [bootcheck-webhook]
  args:
    - gate
    - --metrics-listen={{ include "bootcheck.host" . }}:{{ $metrics }}
    - --mode={{ .Values.mode }}
    - --guest-rules={{ .Values.guestRules | default "enforce" }}
    {{- range include "bootcheck.sharedArgs" . | fromJsonArray }}
    - {{ . }}
    {{- end }}
  ports: [{name: gate-metrics, containerPort: {{ $metrics }}}]
  startupProbe: {httpGet: {path: /readyz, port: {{ $metrics }}}, periodSeconds: 1, failureThreshold: 60}
  livenessProbe: {httpGet: {path: /healthz, port: {{ $metrics }}}, timeoutSeconds: 5}
  resources: {{ $gate.resources | default (dict "requests" (dict "cpu" "10m" "memory" "32Mi") "limits" (dict "memory" "128Mi")) | toJson }}
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
{{- end }}

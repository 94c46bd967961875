apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.webhookLabels" . | nindent 4 }}
  {{- /* For the commands that doctor prints: what gate.controllers names, and where a published chart is. */}}
  annotations:
    {{- $namespaces := list }}
    {{- range (.Values.gate | default dict).controllers }}{{ $namespaces = append $namespaces .namespace }}{{ end }}
    bootcheck.dev/gate-namespaces: {{ join "," $namespaces | quote }}
    {{- with .Chart.Annotations }}
    bootcheck.dev/chart-version: {{ $.Chart.Version | quote }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "bootcheck.webhookLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "bootcheck.webhookLabels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      {{- include "bootcheck.pod" . | nindent 6 }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "bootcheck.webhookLabels" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: webhook
          {{- include "bootcheck.container" . | nindent 10 }}
          command: [bootcheck-webhook]
          args:
            - serve
            - --listen={{ include "bootcheck.host" . }}:{{ .Values.ports.webhook }}
            - --metrics-listen={{ include "bootcheck.host" . }}:{{ .Values.ports.metrics }}
            - --tls-cert=/etc/bootcheck/tls/tls.crt
            - --tls-key=/etc/bootcheck/tls/tls.key
            - --mode={{ .Values.mode }}
            - --guest-rules={{ .Values.guestRules | default "enforce" }}
            - --secret-path-in={{ .Release.Name }}
            {{- range include "bootcheck.sharedArgs" . | fromJsonArray }}
            - {{ . }}
            {{- end }}
            {{- if include "bootcheck.controllers" . | fromJsonArray }}
            - {{ print "--inject-gate=" (include "bootcheck.gateSettings" . | fromYaml | toJson) | quote }}
            {{- end }}
            - --shutdown-delay=5s
            {{- if .Values.clientAuth.caConfigMap }}
            - --client-ca=/etc/bootcheck/client/ca.crt
            {{- with .Values.clientAuth.commonName }}
            - {{ printf "--client-name=%s" . | quote }}
            {{- end }}
            {{- else if .Values.clientAuth.commonName }}
            {{- fail "clientAuth.commonName needs clientAuth.caConfigMap" }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ .Values.ports.webhook }}}
            - {name: metrics, containerPort: {{ .Values.ports.metrics }}}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: tls, mountPath: /etc/bootcheck/tls, readOnly: true}
            {{- if .Values.clientAuth.caConfigMap }}
            - {name: client, mountPath: /etc/bootcheck/client, readOnly: true}
            {{- end }}
      volumes:
        - name: tls
          secret: {secretName: {{ include "bootcheck.tlsSecret" . }}}
        {{- with .Values.clientAuth.caConfigMap }}
        - name: client
          configMap: {name: {{ . }}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.webhookLabels" . | nindent 4 }}
  {{- if eq .Values.certificate.source "openshift" }}
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: {{ include "bootcheck.tlsSecret" . }}
  {{- end }}
spec:
  selector: {{- include "bootcheck.webhookLabels" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.ports.service }}, targetPort: webhook}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.webhookLabels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  # A replica that is broken anyway must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "bootcheck.webhookLabels" . | nindent 6 }}
{{- end }}

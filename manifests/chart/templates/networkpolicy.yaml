{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.webhookLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "bootcheck.webhookLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ .Values.ports.webhook }}}]
      from: {{ toJson .Values.networkPolicy.webhookFrom }}
    - ports: [{port: {{ .Values.ports.metrics }}}]
      from: {{ toJson .Values.networkPolicy.metricsFrom }}
  # The API server, and the DNS that some platforms name it through.
  egress:
    - ports: [{port: 443}, {port: 6443}, {port: 53, protocol: UDP}, {port: 53}, {port: 5353, protocol: UDP}]
{{- end }}

{{- if eq .Values.certificate.source "cert-manager" }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ .Release.Name }}-root
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
# A CA that keeps its key, so that the API server trusts both the old and the new pair during a renewal.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ .Release.Name }}-ca
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: {{ .Release.Name }}-ca
  secretName: {{ .Release.Name }}-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ .Release.Name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ .Release.Name }}-ca
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
spec:
  ca: {secretName: {{ .Release.Name }}-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "bootcheck.labels" . | nindent 4 }}
spec:
  dnsNames: [{{ .Release.Name }}.{{ .Release.Namespace }}.svc]
  secretName: {{ include "bootcheck.tlsSecret" . }}
  duration: 2160h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: {{ .Release.Name }}-ca}
{{- end }}

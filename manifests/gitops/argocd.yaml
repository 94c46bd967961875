# Installs bootcheck with Argo CD. cert-manager must be installed first.
apiVersion: v1
kind: Secret
metadata:
  name: bootcheck-charts
  namespace: argocd
  labels:
    argocd.argoproj.io/secret-type: repository
stringData:
  name: bootcheck
  type: helm
  url: registry.example.com/charts
  enableOCI: "true"
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: bootcheck
  namespace: argocd
spec:
  project: default
  source:
    repoURL: registry.example.com/charts
    chart: bootcheck
    targetRevision: 0.3.0
    helm:
      releaseName: bootcheck
      valuesObject:
        image:
          repository: registry.example.com/bootcheck
        # It needs CAPZ's namespace. `bootcheck doctor` then says when to restart CAPZ.
        gate:
          enabled: true
        # These need the Prometheus Operator.
        monitoring:
          podMonitor: false
          alerts: false
  destination:
    server: https://kubernetes.default.svc
    namespace: bootcheck-system
  syncPolicy:
    automated:
      prune: true
    syncOptions:
      - CreateNamespace=true

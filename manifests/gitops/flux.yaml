# Installs bootcheck with Flux 2.6 or later. cert-manager must be installed first.
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: bootcheck
  namespace: flux-system
spec:
  interval: 1h
  url: oci://registry.example.com/charts/bootcheck
  ref:
    tag: 0.3.0
  layerSelector:
    mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip
    operation: copy
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: bootcheck
  namespace: flux-system
spec:
  interval: 10m
  chartRef:
    kind: OCIRepository
    name: bootcheck
  # Without this, Flux would put the namespace before the name.
  releaseName: bootcheck
  targetNamespace: bootcheck-system
  install:
    createNamespace: true
    remediation:
      retries: 3
  values:
    image:
      repository: registry.example.com/bootcheck
    # It needs CAPZ's namespace. `bootcheck doctor` then says when to restart CAPZ.
    gate:
      enabled: true
    # These need the Prometheus Operator.
    monitoring:
      podMonitor: false
      alerts: false

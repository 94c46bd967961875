# `make accept` writes this file from the chart.
# Takes the gate out of CAPZ's pod:
#   kubectl -n capz-system patch deployment capz-controller-manager --patch-file unpatch.yaml
spec:
  template:
    metadata:
      annotations:
        azure.workload.identity/skip-containers: null
      labels:
        bootcheck.dev/gate: null
    spec:
      containers:
      - env:
        - $patch: delete
          name: HTTPS_PROXY
        - $patch: delete
          name: NO_PROXY
        - $patch: delete
          name: SSL_CERT_DIR
        name: manager
        volumeMounts:
        - $patch: delete
          mountPath: /etc/bootcheck
      initContainers:
      - $patch: delete
        name: bootcheck-gate
      volumes:
      - $patch: delete
        name: bootcheck-state
      - $patch: delete
        name: bootcheck-ca

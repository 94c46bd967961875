# Takes the gate out of CAPZ's pod:
#   kubectl -n capz-system patch deployment capz-controller-manager --patch-file unpatch.yaml
spec:
  template:
    metadata:
      labels:
        bootcheck.dev/gate: null
    spec:
      initContainers:
        - {name: bootcheck-gate, $patch: delete}
      containers:
        - name: manager
          env:
            - {name: HTTPS_PROXY, $patch: delete}
            - {name: NO_PROXY, $patch: delete}
            - {name: SSL_CERT_FILE, $patch: delete}
          volumeMounts:
            - {mountPath: /etc/bootcheck, $patch: delete}
      volumes:
        - {name: bootcheck-state, $patch: delete}
        - {name: bootcheck-ca, $patch: delete}

# `make accept` writes this file from the chart.
# Adds the gate to CAPZ's pod. Apply rbac.yaml first, and name your own image below:
#   kubectl -n capz-system patch deployment capz-controller-manager --patch-file patch.yaml
# While the gate is down, CAPZ cannot reach Azure. unpatch.yaml takes it out again.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: capz-controller-manager
  namespace: capz-system
spec:
  template:
    metadata:
      annotations:
        azure.workload.identity/skip-containers: bootcheck-gate
      labels:
        bootcheck.dev/gate: "true"
    spec:
      containers:
      - env:
        - name: HTTPS_PROXY
          value: http://127.0.0.1:3129
        - name: NO_PROXY
          value: $(KUBERNETES_SERVICE_HOST),.svc,.cluster.local
        - name: SSL_CERT_DIR
          value: /etc/bootcheck:/etc/ssl/certs:/etc/pki/tls/certs
        name: manager
        volumeMounts:
        - mountPath: /etc/bootcheck
          name: bootcheck-ca
          readOnly: true
      initContainers:
      - args:
        - gate
        - --metrics-listen=0.0.0.0:9446
        - --mode=enforce
        - --guest-rules=enforce
        - --log-level=info
        - --listen=127.0.0.1:3129
        - --state-dir=/var/lib/bootcheck
        - --ca-out=/etc/bootcheck/ca.crt
        command:
        - bootcheck-webhook
        env: []
        image: registry.example.com/bootcheck:0.3.0
        imagePullPolicy: IfNotPresent
        livenessProbe:
          httpGet:
            path: /healthz
            port: 9446
          timeoutSeconds: 5
        name: bootcheck-gate
        ports:
        - containerPort: 9446
          name: gate-metrics
        resources:
          limits:
            memory: 128Mi
          requests:
            cpu: 10m
            memory: 32Mi
        restartPolicy: Always
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
        startupProbe:
          failureThreshold: 60
          httpGet:
            path: /readyz
            port: 9446
          periodSeconds: 1
        volumeMounts:
        - mountPath: /var/lib/bootcheck
          name: bootcheck-state
        - mountPath: /etc/bootcheck
          name: bootcheck-ca
      volumes:
      - emptyDir:
          medium: Memory
          sizeLimit: 1Mi
        name: bootcheck-state
      - emptyDir:
          medium: Memory
          sizeLimit: 1Mi
        name: bootcheck-ca

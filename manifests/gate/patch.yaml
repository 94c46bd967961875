# Adds the gate to CAPZ's pod by hand, where the chart's gate.enabled is not used. Apply rbac.yaml first, and name your own image below:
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
      labels:
        bootcheck.dev/gate: "true"
    spec:
      initContainers:
        - name: bootcheck-gate
          image: registry.example.com/bootcheck:0.2.0
          # A native sidecar: CAPZ starts only when the probe passes, and reads its roots only once.
          restartPolicy: Always
          command: [bootcheck-webhook]
          args:
            - gate
            - --listen=127.0.0.1:3129
            - --metrics-listen=0.0.0.0:9446
            - --state-dir=/var/lib/bootcheck
            - --ca-out=/etc/bootcheck/ca.crt
            - --mode=enforce
            - --guest-rules=enforce
          ports:
            - {name: gate-metrics, containerPort: 9446}
          startupProbe:
            httpGet: {path: /readyz, port: 9446}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: 9446}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: bootcheck-state, mountPath: /var/lib/bootcheck}
            - {name: bootcheck-ca, mountPath: /etc/bootcheck}
      containers:
        - name: manager
          env:
            - {name: HTTPS_PROXY, value: "http://127.0.0.1:3129"}
            - {name: NO_PROXY, value: "$(KUBERNETES_SERVICE_HOST),.svc,.cluster.local"}
            # Go still reads the image's folder of public roots.
            - {name: SSL_CERT_FILE, value: /etc/bootcheck/ca.crt}
          volumeMounts:
            - {name: bootcheck-ca, mountPath: /etc/bootcheck, readOnly: true}
      volumes:
        # Only the gate mounts this one, which holds the CA's key.
        - name: bootcheck-state
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: bootcheck-ca
          emptyDir: {medium: Memory, sizeLimit: 1Mi}

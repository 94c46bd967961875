# Lines of a log, with the cause that they show and its line. With no cause, they are noise or a success.
- log: |
    [preflight] Running pre-flight checks
    I0304 token.go:250] [discovery] Retrying due to error: could not find a JWS signature in the cluster-info ConfigMap
    This node has joined the cluster:
- log: |
    [preflight] Running pre-flight checks
    error execution phase preflight: could not find a JWS signature in the cluster-info ConfigMap
    [preflight] Running pre-flight checks
    This node has joined the cluster:
- log: |
    [preflight] Running pre-flight checks
    I0304 token.go:250] [discovery] Retrying due to error: dial tcp 10.0.0.4:6443: connect: connection refused
    error execution phase preflight: couldn't validate the identity of the API Server: none of the public keys "sha256:ab" are pinned
  shows: [ca-hash-mismatch, 3]
- log: |
    [preflight] Running pre-flight checks
    error execution phase preflight: Get "https://a:6443": dial tcp: lookup a on 168.63.129.16:53: no such host
  shows: [api-server-dns, 2]
- log: |
    [preflight] Running pre-flight checks
    error execution phase preflight: tls: failed to verify certificate: x509: certificate is valid for a, not b
  shows: [api-server-certificate, 2]
- log: |
    [preflight] Running pre-flight checks
        [WARNING Swap]: swap is supported for cgroup v2 only
    error execution phase preflight: [preflight] Some fatal errors occurred:
        [ERROR CRI]: container runtime is not running
  shows: [runtime-down, 4]
- log: |
    [init] Using Kubernetes version: v1.34.3
    error execution phase preflight: [preflight] Some fatal errors occurred:
        [ERROR ImagePull]: failed to pull image registry.k8s.io/pause:3.10: i/o timeout
  shows: [image-pull-failed, 3]
- log: |
    [preflight] Running pre-flight checks
    error: error execution phase kubelet-wait-bootstrap: The kubelet is not healthy after 4m0s
  shows: [kubelet-unhealthy, 2]
- log: |
    [preflight] Running pre-flight checks
    error execution phase mark-control-plane: something that no signature knows
  shows: [kubeadm-failed, 2]
- log: |
    kubelet[700]: E0304 run.go:72] "command failed" err="failed to load kubelet config file, path: /var/lib/kubelet/config.yaml: no such file or directory"
- log: |
    kubelet[700]: E0304 "Unable to register node with API server" err="dial tcp 10.0.0.4:6443: connect: connection refused"
    kubelet[700]: E0304 "Unable to register node with API server" err="dial tcp 10.0.0.4:6443: connect: connection refused"
    kubelet[700]: I0304 "Successfully registered node" node="a"
- log: |
    kubelet[700]: E0304 "Unable to register node with API server" err="Unauthorized" node="a"
  shows: [node-unauthorized, 1]
- log: |
    kubelet[700]: E0304 run.go:72] "command failed" err="failed to run Kubelet: running with swap on is not supported"
  shows: [kubelet-swap, 1]
- log: |
    kubelet[700]: E0304 "command failed" err="failed to validate kubelet flags: unknown 'kubernetes.io' or 'k8s.io' labels specified with --node-labels: [a]"
  shows: [kubelet-label, 1]
- log: |
    2026-03-04 09:15:11,000 - util.py[WARNING]: Running module write-files (<module 'cc_write_files'>) failed
  shows: [files-not-written, 1]
- log: |
    /var/lib/cloud/instance/scripts/runcmd: 4: Syntax error: Unterminated quoted string
    2026-03-04 09:15:11,000 - cc_scripts_user.py[WARNING]: Failed to run module scripts-user (scripts in /a)
  shows: [script-syntax, 1]
- log: |
    2026-03-04 09:15:11.000 77 WARNING cloudbaseinit.metadata.services.azureservice [-] Azure WireServer endpoint not found. Using default endpoint 168.63.129.16.
- log: |
    ignition[801]: GET https://api-int.example.com:22623/config/worker: attempt #1
    ignition[801]: GET error: Get "https://api-int.example.com:22623/config/worker": dial tcp: lookup api-int.example.com on [::1]:53: connection refused
    ignition[801]: GET result: OK
- log: |
    ignition[801]: failed to fetch config: unsupported config version
  shows: [ignition-version, 1]
- log: |
    [preflight] Running pre-flight checks
    kubelet[700]: I0304 "Successfully registered node" node="a"
    error execution phase control-plane-join/etcd: error creating local etcd static pod manifest file: etcdserver: unhealthy cluster
  shows: [etcd-unavailable, 3]
- log: |
    [preflight] Running pre-flight checks
    I0304 token.go:250] [discovery] Retrying due to error: could not find a JWS signature in the cluster-info ConfigMap
    error execution phase kubelet-start: something that no signature knows
  shows: [kubeadm-failed, 3]
- log: |
    [preflight] Running pre-flight checks
    I0304 token.go:250] [discovery] Retrying due to error: could not find a JWS signature in the cluster-info ConfigMap
    I0304 token.go:250] [discovery] Retrying due to error: client rate limiter Wait returned an error: context deadline exceeded
    error execution phase preflight: couldn't validate the identity of the API Server: context deadline exceeded
  shows: [join-token-expired, 2]
- log: |
    [preflight] Running pre-flight checks
    error execution phase preflight: couldn't validate the identity of the API Server: Get "https://a:6443": EOF
    To see the stack trace of this error execute with --v=5 or higher
    error: You must be logged in to the server (Unauthorized)
  shows: [api-server-unreachable, 2]
- log: |
    2026-03-04 09:15:11.000 77 DEBUG cloudbaseinit.plugins.common.userdatautils [-] User_data stderr:
    b'\t[WARNING Hostname]: lookup a: no such host\nerror execution phase preflight: dial tcp 10.0.0.4:6443: connectex: failed\n'
  shows: [api-server-unreachable, 2]
- log: |
    kubelet[700]: E0304 "command failed" err="failed to run Kubelet: open /etc/kubernetes/azure.json: no such file or directory"
  shows: [kubelet-exits, 1]
- log: |
    kubenswrapper[700]: E0304 "Unable to register node with API server" err="nodes is forbidden: User \"system:anonymous\" cannot"
  shows: [certificate-not-issued, 1]
- log: |
    2026-03-04T09:15:11Z stderr F E0304 run.go:72] "command failed" err="loading audit policy file: no such file or directory"
  shows: [control-plane-exits, 1]
- log: |
    ignition[801]: INFO : files: createFiles: op(3): GET https://example.com/k.raw: attempt #1
    ignition[801]: INFO : files: createFiles: op(3): GET result: Not Found
  shows: [file-not-fetched, 2]

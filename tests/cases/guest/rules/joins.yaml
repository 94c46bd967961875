# Each of these was booted with cloud-init, containerd 1.7.24, kubeadm 1.34.3 and its kubelet, against a real
# control plane. `joins` says whether a Node became Ready. One that joins is never an error.

# Sound, but odd.
- {version: "1.34", joins: true, flags: {max-pods: "0x40", v: "2"}, finds: ""}
- {version: "1.34", joins: true, flags: {max-pods: "60 --pods-per-core=20"}, finds: ""}
- {version: "1.34", joins: true, flags: {max-pods: "60 --pods-per-core 20"}, finds: ""}
- {version: "1.34", joins: true, flags: {node-labels: "a=b ", serialize-image-pulls: "F", rotate-certificates: "1"}, finds: ""}
- {version: "1.34", joins: true, flags: {runtime-request-timeout: "1h.5m0s", minimum-image-ttl-duration: "0", sync-frequency: "90000ms"}, finds: ""}
- {version: "1.34", joins: true, flags: {eviction-hard: "memory.available<1e8,nodefs.available<7.5%,imagefs.available<0%,"}, finds: ""}
- {version: "1.34", joins: true, flags: {eviction-hard: "", kube-reserved: "cpu=.1,memory=100M,pid=1k"}, finds: ""}
- {version: "1.34", joins: true, flags: {eviction-soft: "memory.available<300Mi"}, patch: "evictionSoftGracePeriod: {memory.available: 1m}", finds: ""}
- {version: "1.34", joins: true, flags: {feature-gates: "AllAlpha=false,RotateKubeletServerCertificate=t,"}, finds: ""}
- {version: "1.34", joins: true, flags: {feature-gates: "NodeSwap=true,ExecProbeTimeout=false"}, finds: ""}
- {version: "1.34", joins: true, flags: {image-gc-high-threshold: "70"}, patch: "imageGCLowThresholdPercent: 50", finds: ""}
- {version: "1.34", joins: true, flags: {image-gc-high-threshold: "90", image-gc-low-threshold: "85"}, patch: "imageGCHighThresholdPercent: 40", finds: ""}
- {version: "1.34", joins: true, flags: [{name: max-pods, value: "-1"}, {name: max-pods, value: "50"}], finds: ""}
- {version: "1.34", joins: true, flags: {cloud-provider: ""}, finds: ""}
- {version: "1.34", joins: true, flags: {cloud-provider: azure}, files: [{path: /etc/default/kubelet, content: "KUBELET_EXTRA_ARGS=\"--cloud-provider=external\"\n"}], finds: ""}
- {version: "1.34", joins: true, files: [{path: /etc/default/kubelet, content: "# --network-plugin=cni\nOTHER=--container-runtime=remote\nKUBELET_EXTRA_ARGS=--max-pods 40 \\\n  --v=2\n"}], finds: ""}
- {version: "1.34", joins: true, patch: "maxPods: 60.0\nfailSwapOn: no\nclusterDNS: null\nkubeReserved: {cpu: 100m}", finds: ""}
- {version: "1.34", joins: true, patch: "maxPods: \"60\"", files: [{path: /etc/kubernetes/patches/kubeletconfiguration9.yaml, content: "maxPods: 60\n"}], finds: ""}
- {version: "1.34", joins: true, spec: {joinConfiguration: {patches: {directory: /etc/kubernetes/patches}}}, files: [{path: /etc/kubernetes/patches/kubelet.yaml, content: "maxPods: x\n"}, {path: /etc/kubernetes/patches/kubeletconfiguration.yml, content: "maxPods: x\n"}], finds: ""}
- {version: "1.34", joins: true, flags: {config-dir: /etc/k.d}, files: [{path: /etc/k.d/a.yaml, content: "maxPods: x\n"}, {path: /etc/k.d/b.conf, content: "{\"apiVersion\": \"kubelet.config.k8s.io/v1beta1\", \"kind\": \"KubeletConfiguration\", \"maxPods\": 50}"}], finds: ""}
- {version: "1.34", joins: true, flags: {fail-swap-on: "false"}, pre: ["dd if=/dev/zero of=/swap bs=1M count=16", mkswap /swap, swapon /swap], finds: ""}
- {version: "1.34", joins: true, pre: [set -e, "systemctl disable --now ufw || true", set +e, systemctl stop firewalld], finds: ""}
- {version: "1.34", joins: true, flags: {max-pods: "@@PODS@@"}, pre: ["f=$(ls /run/kubeadm/*.yaml)", "sed -i s/@@PODS@@/40/ $f"], finds: ""}
- {version: "1.34", joins: true, flags: {feature-gates: "CSIMigration=true"}, files: [{path: /opt/fix.py, content: "import glob\nfor f in glob.glob('/run/kubeadm/*'):\n    t = open(f).read()\n    open(f, 'w').write(t.replace('CSIMigration', 'NodeSwap'))\n"}], pre: [python3 /opt/fix.py], finds: ""}

# No node.
- {version: "1.34", joins: false, flags: {max-pods: "110.0"}, finds: "error setting-invalid type"}
- {version: "1.34", joins: false, flags: {runtime-request-timeout: "120"}, finds: "error setting-invalid type"}
- {version: "1.34", joins: false, flags: {rotate-certificates: "yes"}, finds: "error setting-invalid type"}
- {version: "1.34", joins: false, flags: {kube-reserved: "cpu=100m, memory=1Gi"}, finds: "error flag-invalid space"}
- {version: "1.34", joins: false, flags: {kube-reserved: "cpu=100m,memory=1GB"}, finds: "error setting-invalid quantity"}
- {version: "1.34", joins: false, flags: {system-reserved: "mem=1Gi"}, finds: "error setting-invalid resource"}
- {version: "1.34", joins: false, flags: {eviction-hard: "memory.free<500Mi"}, finds: "error setting-invalid signal"}
- {version: "1.34", joins: false, flags: {eviction-soft: "memory.available<500Mi", eviction-soft-grace-period: "nodefs.available=1m"}, finds: "error setting-conflict grace-period"}
- {version: "1.34", joins: false, flags: {image-gc-high-threshold: "70", image-gc-low-threshold: "70"}, finds: "error setting-conflict image-gc"}
- {version: "1.34", joins: false, flags: {enforce-node-allocatable: "pods,kube-reserved"}, finds: "warning setting-conflict reserved-cgroup"}
- {version: "1.34", joins: false, flags: {cloud-provider: azure}, pre: [chronyc makestep, netplan apply], finds: "error setting-invalid cloud-provider cloud-provider"}
- {version: "1.34", joins: false, flags: {register-node: "false"}, finds: "error setting-invalid register-node register-node"}
- {version: "1.34", joins: false, flags: {feature-gates: "NodeSwap=false"}, finds: "error feature-gate-invalid locked"}
- {version: "1.34", joins: false, flags: {feature-gates: "RotateKubeletServerCertificates=true"}, finds: "error feature-gate-invalid unknown"}
- {version: "1.34", joins: false, patch: "featureGates: {DynamicKubeletConfig: false}", finds: "error feature-gate-invalid removed"}
- {version: "1.34", joins: false, patch: "shutdownGracePeriod: 30", finds: "error node-file-invalid type"}
- {version: "1.34", joins: false, patch: "kubeReserved: {cpu: 1}", finds: "error node-file-invalid type"}
- {version: "1.34", joins: false, patch: "maxPods: 60\n  podsPerCore: 2", finds: "error node-file-invalid syntax"}
- {version: "1.34", joins: false, patch: "serializeImagePulls: true\nmaxParallelImagePulls: 4", finds: "error setting-conflict image-pulls"}
- {version: "1.34", joins: false, flags: {config-dir: /etc/k.d}, files: [{path: /etc/k.d/a.conf, content: "kind: KubeletConfiguration\nmaxPods: 50\n"}], finds: "error node-file-invalid kind"}
- {version: "1.34", joins: false, flags: {cloud-config: /etc/kubernetes/azure.json}, patch: "maxPods: 60", pre: ["curl -m 1 -o /tmp/kubelet.sha256 http://10.1.0.1:1/kubelet"], finds: "error flag-removed removed"}
- {version: "1.34", joins: false, files: [{path: /etc/containerd/config.toml, content: "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\nsandbox_image = registry.k8s.io/pause\n"}], pre: [systemctl restart containerd], finds: "error node-file-invalid containerd-syntax"}
- {version: "1.34", joins: false, files: [{path: /etc/systemd/system/kubelet.service.d/20-a.conf, content: "[Service]\nEnvironment=\"KUBELET_EXTRA_ARGS=--v=2 --network-plugin=cni\"\n"}], pre: [systemctl daemon-reload], finds: "warning flag-removed removed"}
- {version: "1.34", joins: false, spec: {joinConfiguration: {patches: {directory: /etc/kubernetes/patches}}}, finds: "warning file-missing patches"}

# kubeadm escapes a line break, so systemd does not split the value there.
- {version: "1.34", joins: true, flags: {node-labels: "team=a,\npool=b\n"}, finds: "warning flag-invalid space"}

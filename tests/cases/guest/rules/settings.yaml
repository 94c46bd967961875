# The kubelet's settings and the node's files. Those that were booted are in joins.yaml.

# A flag that is gone stays gone, and an everyday command is no sign that it is taken out.
- {version: "1.40", flags: {network-plugin: cni}, finds: "error flag-removed removed"}
- {version: "1.34", flags: {network-plugin: cni}, pre: [chronyc makestep, netplan apply, "curl -o /tmp/a https://example.com/a"], finds: "error flag-removed removed"}
- {version: "1.34", flags: {network-plugin: cni}, pre: ["$SUDO ctr images pull example.com/a"], finds: "error flag-removed removed"}
- {version: "1.34", flags: {network-plugin: cni}, post: ["grep -q Log /var/lib/kubelet/kubeadm-flags.env"], finds: "error flag-removed removed"}
- {version: "1.34", flags: {network-plugin: cni}, post: ["sed -i s/--network-plugin=cni// /var/lib/kubelet/kubeadm-flags.env"], finds: "warning flag-removed removed"}
- {version: "1.34", flags: {network-plugin: cni}, pre: [/opt/image/prepare.sh], finds: "warning flag-removed removed"}
- {version: "1.34", flags: {network-plugin: cni}, pre: ["$HOOK run"], finds: "warning flag-removed removed"}
- {version: "1.34", flags: {network-plugin: cni}, pre: ["curl https://example.com/a | sh"], finds: "warning flag-removed removed"}

# Files that the image may or may not read.
- {version: "1.34", files: [{path: /etc/default/kubelet, content: "KUBELET_EXTRA_ARGS=--max-pods=many\n"}], finds: "warning setting-invalid type"}
- {version: "1.34", files: [{path: /etc/default/kubelet, content: "# KUBELET_EXTRA_ARGS=--max-pods=many\nKUBELET_EXTRA_ARGS=\"--max-pods=50\"\n"}], finds: ""}
- {version: "1.34", files: [{path: /etc/systemd/system/kubelet.service.d/20-own.conf, content: "[Service]\nEnvironment=\"KUBELET_EXTRA_ARGS=--network-plugin=cni\"\n"}], finds: "warning flag-removed removed"}

# The control plane's feature gates.
- {version: "1.34", cluster: {apiServer: {extraArgs: {feature-gates: "TTLAfterFinished=true"}}}, finds: "error feature-gate-invalid removed"}
- {version: "1.22", cluster: {apiServer: {extraArgs: {feature-gates: "TTLAfterFinished=true"}}}, finds: ""}

# azure.json is read as YAML.
- {files: [{path: /etc/kubernetes/azure.json, content: '{"useInstanceMetadata": "yes please"}'}], finds: "warning node-file-invalid azure-json"}
- {files: [{path: /etc/kubernetes/azure.json, content: '{"cloud": "a" "location": "b"}'}], finds: "warning node-file-invalid azure-json"}
- {files: [{path: /etc/kubernetes/azure.json, content: '{"useInstanceMetadata": true,}'}], finds: ""}

# An include is fetched before any part is run.
- {parts: [[text/x-include-url, "file:///etc/later.yaml"], [text/cloud-config, "#cloud-config\nwrite_files: [{path: /etc/later.yaml, content: a}]\nruncmd: [/opt/join.sh]"]], finds: "warning file-missing include"}
- {parts: [[text/x-include-url, "file:///etc/of-the-image.yaml"], [text/cloud-config, "#cloud-config\nruncmd: [/opt/join.sh]"]], finds: ""}

# Near misses of swap and of `set -e`.
- {pre: [swapon -a], flags: {fail-swap-on: "false"}, finds: ""}
- {pre: [swapon -a, swapoff -a], finds: ""}
- {pre: [set -e, "systemctl stop firewalld || true"], finds: ""}

# A file that is appended to is not known whole.
- {version: "1.34", flags: {config-dir: /etc/k.d}, files: [{path: /etc/k.d/10.conf, content: "apiVersion: kubelet.config.k8s.io/v1beta1\n"}, {path: /etc/k.d/10.conf, append: true, content: "kind: KubeletConfiguration\n"}], finds: ""}
- {version: "1.34", flags: {config-dir: /etc/k.d}, files: [{path: /etc/k.d/10.conf, append: false, content: "maxPods: 50\n"}], finds: "error node-file-invalid kind"}

# A patch that a command changes by way of a folder above it, or whose result it changes.
- {version: "1.34", patch: "maxPods: __PODS__", pre: ["cd /etc/kubernetes && sed -i s/__PODS__/50/ patches/*.yaml"], finds: "warning node-file-invalid type"}
- {version: "1.34", patch: "maxPods: __PODS__", pre: ["find /etc/kubernetes -type f -exec sed -i s/__PODS__/50/ {} +"], finds: "warning node-file-invalid type"}
- {version: "1.34", patch: "maxPods: __PODS__", files: [{path: /etc/systemd/system/kubelet.service.d/20.conf, content: "[Service]\nExecStartPre=/bin/sed -i s/__PODS__/50/ /var/lib/kubelet/config.yaml\n"}], finds: "warning node-file-invalid type"}
- {version: "1.34", patch: "maxPods: __PODS__", pre: ["rm -f /etc/kubernetes/manifests/*"], finds: "error node-file-invalid type"}

# What is no value by the time that the program reads it, and a number that only Go's YAML knows.
- {version: "1.34", patch: "featureGates: {$patch: replace, RotateKubeletServerCertificate: true}", finds: ""}
- {version: "1.34", cluster: {apiServer: {extraArgs: {max-requests-inflight: $(MAX)}}}, finds: ""}
- {version: "1.34", patch: "maxPods: 0o70", finds: ""}

# A space splits a value that ends in a line break too, as a folded scalar does.
- {version: "1.34", flags: {node-labels: "team=a, pool=b\n"}, finds: "error flag-invalid space"}

# kubeadm's own sections, with what is found: severity, code, case and the field's end.
- {node: {name: "pool_{{ v1.local_hostname }}"}, finds: "error kubeadm-config-invalid node-name name"}
- {node: {name: "a..b"}, finds: "error kubeadm-config-invalid node-name name"}
- {node: {name: "a-"}, pre: [swapoff -a, "sed -i s/a/b/ /etc/fstab", mkdir -p /var/lib/kubelet], finds: "error kubeadm-config-invalid node-name name"}
- {node: {name: " A-1.example.com "}, finds: ""}
- {node: {name: "{{ .ds.meta_data.local_hostname }}"}, finds: "error template-invalid name"}
- {node: {name: "{{ ds.meta_data['local_hostname'] }}"}, finds: "error template-invalid name"}
- {node: {name: "a-{{ ds.meta_data['local_hostname'] }}"}, finds: ""}
- {node: {name: "{{ ds.meta_data.local_hostname.split(\".\")[0] }}"}, finds: ""}
- node: {name: __NAME__}
  files: [{path: /opt/a.sh, permissions: "0755", content: "#!/bin/sh\nsed -i s/__NAME__/a/ /run/kubeadm/kubeadm-join-config.yaml\n"}]
  pre: [/opt/a.sh]
  finds: ""
- node: {name: __NAME__}
  files: [{path: /opt/a.sh, permissions: "0755", content: "#!/bin/sh\nswapoff -a\n"}]
  pre: [bash -c /opt/a.sh]
  finds: "error kubeadm-config-invalid node-name name"
- {node: {name: "${NAME}"}, pre: ["NAME=a envsubst < /etc/kubeadm.yml > /tmp/k; mv /tmp/k /etc/kubeadm.yml"], spec: {format: ignition}, finds: ""}
- {node: {name: "${NAME}"}, spec: {format: ignition}, finds: "error kubeadm-config-invalid node-name name"}
- {node: {name: "a_b"}, pre: ["sed -i s/_/-/ /run/k*/*.yaml"], finds: "warning kubeadm-config-invalid node-name name"}
- {token: {token: ABCDEF.0123456789abcdef}, finds: "error kubeadm-config-invalid token token"}
- {token: {apiServerEndpoint: "https://a.example.com:6443"}, finds: "error kubeadm-config-invalid endpoint apiServerEndpoint"}
- {token: {apiServerEndpoint: "https://a.example.com"}, finds: "error kubeadm-config-invalid endpoint apiServerEndpoint"}
- {token: {apiServerEndpoint: "a.example.com:port"}, finds: "error kubeadm-config-invalid endpoint apiServerEndpoint"}
- {token: {apiServerEndpoint: "[::1]:6443"}, finds: ""}
- {token: {caCertHashes: ["sha256:78de643f889c2d2b539f978e62dce2d529a464357aea91b66c648dfd98f5065"]}, finds: "error kubeadm-config-invalid ca-hash caCertHashes[0]"}
- {token: {caCertHashes: ["SHA256:78DE643F889C2D2B539F978E62DCE2D529A464357AEA91B66C648DFD98F50657"]}, finds: ""}
- {cluster: {controlPlaneEndpoint: "https://a.example.com:6443"}, finds: "error kubeadm-config-invalid control-plane-endpoint controlPlaneEndpoint"}
- {cluster: {controlPlaneEndpoint: "a.example.com:70000"}, finds: "error kubeadm-config-invalid control-plane-endpoint controlPlaneEndpoint"}
- {cluster: {controlPlaneEndpoint: a.example.com}, finds: ""}
- {flags: {register-schedulable: "true"}, version: v1.34.3, finds: "error flag-removed removed register-schedulable"}
- {flags: {register-schedulable: "true"}, version: v1.33.4, finds: ""}
- {flags: {container_runtime: remote}, version: v1.29.4, finds: "error flag-removed removed container_runtime"}
- {flags: {cloud-config: /a}, version: v1.99.0, finds: "error flag-removed removed cloud-config"}
- {flags: {pod-infra-container-image: a}, version: v1.35.0, finds: "error flag-removed removed pod-infra-container-image"}
- {flags: {pod-infra-container-image: a}, version: v1.34.3, finds: ""}
- {flags: {node-label: a=b}, version: v1.34.3, finds: "warning flag-invalid unlisted node-label"}
- {flags: {a-later-flag: a}, version: v1.99.0, finds: ""}
- {flags: {--max-pods: "9"}, finds: "error flag-invalid dashes --max-pods"}
- {flags: {windows-priorityclass: A}, os: windows, version: v1.34.3, finds: ""}
- flags: {cloud-config: /a}
  version: v1.34.3
  post: ["sed -i s,--cloud-config=/a,, /var/lib/kubelet/kubeadm-flags.env"]
  finds: "warning flag-removed removed cloud-config"
- {cluster: {apiServer: {extraArgs: {cloud-config: /a}}}, version: v1.33.4, finds: "error flag-removed removed cloud-config"}
- {cluster: {controllerManager: {extraArgs: {cloud-config: /a}}}, version: v1.34.3, finds: ""}
- {cluster: {controllerManager: {extraArgs: {pod-eviction-timeout: 1m}}}, version: v1.29.4, finds: "error flag-removed removed pod-eviction-timeout"}
- {cluster: {scheduler: {extraArgs: {address: 0.0.0.0}}}, version: v1.34.3, finds: "error flag-removed removed address"}
- {flags: {node-labels: "a=b,kubernetes.io/role=worker"}, finds: "error flag-invalid label-reserved node-labels"}
- {flags: {node-labels: "a.k8s.io/b=c"}, finds: "error flag-invalid label-reserved node-labels"}
- {flags: {node-labels: "Example.com/a=b"}, finds: "error flag-invalid label-key node-labels"}
- {flags: {node-labels: "a=b/c"}, finds: "error flag-invalid label-value node-labels"}
- {flags: {node-labels: "a=0123456789012345678901234567890123456789012345678901234567890123"}, finds: "error flag-invalid label-value node-labels"}
- {flags: {node-labels: "a=012345678901234567890123456789012345678901234567890123456789012,,A_b=,z={{ ds.meta_data.imds.compute.zone }}"}, finds: ""}
- {flags: {node-labels: "a=b, c=d"}, finds: "error flag-invalid space node-labels"}
- {flags: {register-with-taints: "a=b"}, finds: "error flag-invalid taint-syntax register-with-taints"}
- {flags: {register-with-taints: "a=b=c:NoSchedule"}, finds: "error flag-invalid taint-syntax register-with-taints"}
- {flags: {register-with-taints: "a:b:NoSchedule"}, finds: "error flag-invalid taint-effect register-with-taints"}
- {flags: {register-with-taints: "node-role.kubernetes.io/a:NoSchedule"}, finds: ""}
- {node: {taints: [{key: a, value: b, effect: NoScheduel}]}, finds: "error flag-invalid taint-effect effect"}
- {node: {taints: [{key: a, effect: NoSchedule}]}, finds: ""}
- cluster: {etcd: {local: {dataDir: /var/lib/disk/etcd}}}
  spec: {diskSetup: {filesystems: [{label: d, filesystem: ext4, device: /dev/x}]}, mounts: [[LABEL=d, /var/lib/disk]]}
  finds: ""
- cluster: {}
  spec: {diskSetup: {filesystems: [{label: d, filesystem: ext4, device: /dev/x}]}, mounts: [[LABEL=d, /var/lib/etcd]]}
  finds: "warning kubeadm-config-invalid etcd-folder clusterConfiguration"
- {files: [{path: /a.crt, content: "-----BEGIN CERTIFICATE-----\nMIIC6jCC\n-----END CERTIFICATE-----\n"}], finds: "warning pem-cut other content"}
- {files: [{path: /a.sh, content: "grep -e '-----BEGIN CERTIFICATE-----' a\ncat <<E\n-----BEGIN CERTIFICATE-----\n$A\n-----END CERTIFICATE-----\nE\n"}], finds: ""}
- {node: {name: "a_b"}, pre: ["for f in /run/kubeadm/*.yaml; do sed -i s/_/-/ $f; done"], finds: "warning kubeadm-config-invalid node-name name"}
- {node: {name: "a_b"}, pre: ['ls /run/kubeadm/* | while read f; do sed -i s/_/-/ "$f"; done'], finds: "warning kubeadm-config-invalid node-name name"}
- {node: {name: "a_b"}, pre: [systemctl start fix-config], finds: "warning kubeadm-config-invalid node-name name"}
- {node: {name: "a_b"}, pre: [systemctl daemon-reload, systemctl enable --now containerd.service], finds: "error kubeadm-config-invalid node-name name"}
- node: {name: "a_b"}
  files: [{path: /etc/systemd/system/a.service, content: "[Service]\nExecStart=sh -c 'sed -i s/_/-/ /run/kubeadm/*'\n"}]
  finds: "warning kubeadm-config-invalid node-name name"
- {flags: {node-labels: 'node-role.kubernetes.io/worker=""'}, finds: "error flag-invalid label-reserved node-labels"}
- {flags: {node-labels: 'example.com/worker=""'}, finds: ""}
- {flags: {"--password=hunter2": a}, finds: "error flag-invalid dashes kubeletExtraArgs"}
- {cluster: {apiServer: {extraArgs: {insecure-port: "0"}}}, version: v1.24.0, finds: "error flag-removed removed insecure-port"}
- {cluster: {apiServer: {extraArgs: {insecure-port: "0"}}}, version: v1.23.0, finds: ""}

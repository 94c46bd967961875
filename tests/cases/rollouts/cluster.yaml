# A sound cluster with one control plane and one MachineDeployment. Each case is a patch of these.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: demo}
spec:
  clusterNetwork: {pods: {cidrBlocks: [192.168.0.0/16]}}
  controlPlaneEndpoint: {host: demo.example.com, port: 6443}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: control-plane}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureCluster, name: demo}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: demo}
spec:
  location: westus2
  resourceGroup: demo-rg
  subscriptionID: 00000000-0000-0000-0000-000000000001
  identityRef: {kind: AzureClusterIdentity, name: identity}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: control-plane-vm}
spec:
  template:
    spec: {vmSize: Standard_D2s_v3, osDisk: {osType: Linux}, image: {id: /images/node}, sshPublicKey: ""}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: control-plane
  labels: {cluster.x-k8s.io/cluster-name: demo}
spec:
  replicas: 1
  version: v1.34.3
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: control-plane-vm}
  kubeadmConfigSpec:
    initConfiguration:
      nodeRegistration: {name: '{{ ds.meta_data["local_hostname"] }}'}
    joinConfiguration:
      nodeRegistration: {name: '{{ ds.meta_data["local_hostname"] }}'}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureMachineTemplate
metadata: {name: worker-vm}
spec:
  template:
    spec: {vmSize: Standard_D4s_v3, osDisk: {osType: Linux}, sshPublicKey: ""}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: worker-config}
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration: {name: '{{ ds.meta_data["local_hostname"] }}'}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: workers}
spec:
  clusterName: demo
  replicas: 3
  selector: {}
  template:
    spec:
      clusterName: demo
      version: v1.34.3
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: worker-config}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AzureMachineTemplate, name: worker-vm}

# The servers' roles in release 0.1.0. A server may be upgraded before its role, so they must go on working.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: bootcheck}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [get, create, update]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machines, machinepools], verbs: [get, list]}
  - {apiGroups: [cluster.x-k8s.io], resources: [clusters], verbs: [get]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachines, azuremachinepools], verbs: [get]}
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [kubeadmconfigs, rke2configs, kthreesconfigs, k0sworkerconfigs, k0scontrollerconfigs, ck8sconfigs, microk8sconfigs, talosconfigs]
    verbs: [get]
  - {apiGroups: [machine.openshift.io], resources: [machines, machinesets], verbs: [get, list]}
  - {apiGroups: [compute.azure.com], resources: [virtualmachines, virtualmachinescalesets], verbs: [get]}
  - {apiGroups: [bootcheck.dev], resources: [bootstraprecords], verbs: [get, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: bootcheck-gate}
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [get, create, update]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machines, machinepools, clusters], verbs: [get, list]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachines, azuremachinepools], verbs: [get, list]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azureclusters], verbs: [get]}
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [kubeadmconfigs, rke2configs, kthreesconfigs, k0sworkerconfigs, k0scontrollerconfigs, ck8sconfigs, microk8sconfigs, talosconfigs]
    verbs: [get]
  - {apiGroups: [bootcheck.dev], resources: [bootstraprecords], verbs: [get, create, update, delete]}

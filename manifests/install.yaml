---
# Source: bootcheck/templates/namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: bootcheck-system
  labels:
    pod-security.kubernetes.io/enforce: restricted

---
# Source: bootcheck/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bootcheck
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/component: webhook
spec:
  maxUnavailable: 1
  # A replica that is broken anyway must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: bootcheck
      app.kubernetes.io/instance: bootcheck
      app.kubernetes.io/component: webhook

---
# Source: bootcheck/templates/audit.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bootcheck-audit
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
---
# Source: bootcheck/templates/monitor.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bootcheck-monitor
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
---
# Source: bootcheck/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: bootcheck
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
---
# Source: bootcheck/templates/crd-rollouts.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rolloutrecords.bootcheck.dev
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
  annotations:
    # Only these records count the machines that are deleted, so they outlive an uninstall.
    helm.sh/resource-policy: keep
spec:
  group: bootcheck.dev
  scope: Namespaced
  names: {kind: RolloutRecord, plural: rolloutrecords, singular: rolloutrecord, shortNames: [ror]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Can-Join, type: string, jsonPath: '.status.conditions[?(@.type=="CanJoin")].status'}
        - {name: Joined, type: integer, jsonPath: .status.machines.joined}
        - {name: Waiting, type: integer, jsonPath: .status.machines.waiting}
        - {name: Failed, type: integer, jsonPath: .status.machines.failed}
        - {name: Cause, type: string, jsonPath: ".status.failures[0].cause"}
        - {name: Pattern, type: string, jsonPath: ".status.failures[0].pattern"}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message', priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Whether the machines of a MachineDeployment, a MachineSet, a pool or a control plane can and do join.
          type: object
          properties:
            spec:
              type: object
              # Here and below, a later release's keys are kept.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                rolloutRef:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                    uid: {type: string}
                rolloutGeneration: {type: integer, description: "The rollout's own. When it changes, so does this record's."}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              # Flux would take a record with no status for a healthy one.
              default: {observedGeneration: -1}
              properties:
                observedGeneration: {type: integer, description: The generation of this record that the status is about.}
                conditions:
                  description: Ready, CanJoin and MachinesJoin. Stalled is there while waiting will not help.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer}
                      lastTransitionTime: {type: string, format: date-time}
                machines:
                  description: Those that exist. A pool counts its instances.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    joined: {type: integer}
                    waiting: {type: integer}
                    failed: {type: integer}
                secondsToJoin: {type: integer, description: The median time from a machine's creation to its node.}
                failures:
                  description: The failed machines by cause, the largest group first.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      cause: {type: string, description: A code that `bootcheck explain` describes.}
                      party: {type: string, description: Who can fix it.}
                      message: {type: string}
                      pattern: {type: string, description: "What the counts show: systemic, chance, mixed, outdated or undecided."}
                      summary: {type: string, description: The counts in words.}
                      apart: {type: array, items: {type: string}, description: What sets them apart from those that joined.}
                      advice: {type: string}
                      machines: {type: integer, description: With those that are deleted.}
                      deleted: {type: integer}
                      consoles: {type: integer, description: How many of their consoles were read and show the cause.}
                      evidence: {type: string}
                      examples: {type: array, items: {type: string}}
                      since: {type: string, format: date-time}
                history:
                  description: The monitor's own notes, by which it counts deleted machines.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true

---
# Source: bootcheck/templates/crd.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bootstraprecords.bootcheck.dev
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
  annotations:
    # What was submitted to Azure cannot be observed again, so records outlive an uninstall.
    helm.sh/resource-policy: keep
spec:
  group: bootcheck.dev
  scope: Namespaced
  names: {kind: BootstrapRecord, plural: bootstraprecords, singular: bootstraprecord, shortNames: [bsr]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Verdict, type: string, jsonPath: .status.verdict}
        - {name: Finding, type: string, jsonPath: ".status.findings[0].code"}
        - {name: Admitted, type: integer, jsonPath: .status.admitted.bytes}
        - {name: Submitted, type: integer, jsonPath: .status.submitted.bytes}
        - {name: Forwarded, type: boolean, jsonPath: .status.submitted.forwarded}
        - {name: Cause, type: string, jsonPath: .status.diagnosis.cause}
        - {name: Admitted-SHA256, type: string, jsonPath: .status.admitted.sha256, priority: 1}
        - {name: Submitted-SHA256, type: string, jsonPath: .status.submitted.sha256, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: The length and hash of one machine's bootstrap data at each hop. It never holds the data.
          type: object
          properties:
            spec:
              type: object
              # Here and below, a later release's keys are kept.
              x-kubernetes-preserve-unknown-fields: true
              properties:
                machineRef:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                    uid: {type: string}
                secretName: {type: string}
                clusterName: {type: string, description: Only in a cluster's record.}
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                verdict: {type: string, enum: [pass, warn, fail, unknown]}
                admitted:
                  description: The bytes that the webhook last let through.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [bytes, sha256, time, whole, secretUID, secretResourceVersion]
                  properties:
                    bytes: {type: integer, minimum: 0}
                    sha256: {type: string}
                    time: {type: string, format: date-time}
                    fault: {type: string, description: "The code of their first error, before any waiver."}
                    whole: {type: boolean, description: Whether they held all that their config declared then.}
                    secretUID: {type: string}
                    secretResourceVersion: {type: string}
                replaced:
                  description: The last bytes that a rewrite of the Secret replaced.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [bytes, sha256, time, vmExisted]
                  properties:
                    bytes: {type: integer, minimum: 0}
                    sha256: {type: string}
                    time: {type: string, format: date-time}
                    fault: {type: string, description: "The code of their first error, before any waiver."}
                    vmExisted: {type: boolean}
                replacedEarlier:
                  description: The bytes that were replaced before those, oldest first.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    required: [bytes, sha256, time, vmExisted]
                    properties:
                      bytes: {type: integer, minimum: 0}
                      sha256: {type: string}
                      time: {type: string, format: date-time}
                      fault: {type: string, description: "The code of their first error, before any waiver."}
                      vmExisted: {type: boolean}
                refused:
                  description: The bytes whose refusal by the webhook holds the machine back.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [bytes, sha256]
                  properties:
                    bytes: {type: integer, minimum: 0}
                    sha256: {type: string}
                submitted:
                  description: The customData of the last request that the gate refused or Azure accepted.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [bytes, sha256, time, forwarded]
                  properties:
                    bytes: {type: integer, minimum: 0}
                    sha256: {type: string}
                    time: {type: string, format: date-time}
                    fault: {type: string, description: "The code of their first error, before any waiver."}
                    forwarded: {type: boolean, description: False when the gate refused the request.}
                    comparison: {type: string, description: "With the Secret as it was then: same, earlier, empty, cut, other, outdated or unknown."}
                    azureStatus: {type: integer, description: The HTTP status with which Azure declined it.}
                unanswered:
                  description: That of a request whose answer the gate never learned. It is no proof of a VM.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [bytes, sha256, time, forwarded]
                  properties:
                    bytes: {type: integer, minimum: 0}
                    sha256: {type: string}
                    time: {type: string, format: date-time}
                    fault: {type: string, description: "The code of their first error, before any waiver."}
                    forwarded: {type: boolean, description: False when the gate refused the request.}
                    comparison: {type: string, description: "With the Secret as it was then: same, earlier, empty, cut, other, outdated or unknown."}
                    azureStatus: {type: integer, description: The HTTP status with which Azure declined it.}
                declined:
                  description: That of a later request which Azure answered with an error.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [bytes, sha256, time, forwarded]
                  properties:
                    bytes: {type: integer, minimum: 0}
                    sha256: {type: string}
                    time: {type: string, format: date-time}
                    fault: {type: string, description: "The code of their first error, before any waiver."}
                    forwarded: {type: boolean, description: False when the gate refused the request.}
                    comparison: {type: string, description: "With the Secret as it was then: same, earlier, empty, cut, other, outdated or unknown."}
                    azureStatus: {type: integer, description: The HTTP status with which Azure declined it.}
                joined:
                  description: Only in a cluster's record. Machines that joined, with digests of their payload, version and image.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    required: [rollout, machine, digests]
                    properties:
                      rollout: {type: string}
                      machine: {type: string}
                      digests: {type: array, items: {type: string}}
                sentTokenID:
                  description: The public ID of the join token in the last request that Azure accepted.
                  type: string
                tokens:
                  description: For a pool, the join tokens of its last few payloads, oldest first.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    required: [id, hash]
                    properties:
                      id: {type: string, description: The token's public ID.}
                      hash: {type: string, description: What CAPZ tags the scale set with when it sends that payload.}
                diagnosis:
                  description: Why the machine has no node. The monitor sets it, and removes it when the node joins.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    state: {type: string, description: "failed, or stuck when it has only waited too long."}
                    cause: {type: string, description: A code that `bootcheck explain` describes.}
                    detail: {type: string, description: "What the message adds to the cause, such as a flag."}
                    party: {type: string, description: "Who can fix it: cluster, image, network, subscription, azure or unknown."}
                    message: {type: string}
                    remedy: {type: string}
                    evidence: {type: string, description: The console and the line that show it.}
                    consoleRead: {type: boolean, description: "Its console was read, and shows no cause."}
                    azureCode: {type: string, description: Azure's code for a VM that stays failed.}
                    instances: {type: array, items: {type: string}, description: The first few of a pool's instances that it is about.}
                    time: {type: string, format: date-time, description: When this cause was first found.}
                findings:
                  description: Worst first.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    required: [hop, code, severity, message, remedy]
                    properties:
                      hop: {type: string, enum: [admitted, submitted]}
                      code: {type: string}
                      severity: {type: string, enum: [error, warning]}
                      message: {type: string}
                      remedy: {type: string}

---
# Source: bootcheck/templates/audit.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/name: bootcheck
  name: bootcheck-audit
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, list]}
  - {apiGroups: [""], resources: [events], verbs: [list]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machines, machinepools, machinedeployments, clusters], verbs: [list]}
  - {apiGroups: [controlplane.cluster.x-k8s.io], resources: [kubeadmcontrolplanes], verbs: [list]}
  - {apiGroups: [bootstrap.cluster.x-k8s.io], resources: [kubeadmconfigtemplates], verbs: [list]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachines, azuremachinepools, azuremachinepoolmachines, azuremachinetemplates, azureclusters, azureclusteridentities], verbs: [list]}
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [kubeadmconfigs, rke2configs, kthreesconfigs, k0sworkerconfigs, k0scontrollerconfigs, ck8sconfigs, microk8sconfigs, talosconfigs]
    verbs: [list]
  - {apiGroups: [machine.openshift.io], resources: [machines, machinesets], verbs: [list]}
  - {apiGroups: [compute.azure.com], resources: [virtualmachines, virtualmachinescalesets], verbs: [list]}
  - {apiGroups: [bootcheck.dev], resources: [bootstraprecords, rolloutrecords], verbs: [list]}
---
# Source: bootcheck/templates/monitor.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/name: bootcheck
  name: bootcheck-monitor
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [get, list, watch, create, update]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machines, machinepools, clusters], verbs: [list, watch]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachines, azuremachinepools, azuremachinepoolmachines, azureclusters], verbs: [list, watch]}
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [kubeadmconfigs, rke2configs, kthreesconfigs, k0sworkerconfigs, k0scontrollerconfigs, ck8sconfigs, microk8sconfigs, talosconfigs]
    verbs: [get]
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments], verbs: [list, watch]}
  - {apiGroups: [controlplane.cluster.x-k8s.io], resources: [kubeadmcontrolplanes], verbs: [list, watch]}
  - {apiGroups: [bootstrap.cluster.x-k8s.io], resources: [kubeadmconfigs, kubeadmconfigtemplates], verbs: [list]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachinetemplates, azureclusteridentities], verbs: [list]}
  - {apiGroups: [machine.openshift.io], resources: [machines], verbs: [list, watch]}
  - {apiGroups: [bootcheck.dev], resources: [bootstraprecords, rolloutrecords], verbs: [get, list, watch, create, update, delete]}
  - {apiGroups: [bootcheck.dev], resources: [rolloutrecords/status], verbs: [update]}
---
# Source: bootcheck/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/name: bootcheck
  name: bootcheck
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [get, create, update]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machines, machinepools, clusters], verbs: [get, list, watch]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachines, azuremachinepools], verbs: [get, list, watch]}
  - apiGroups: [bootstrap.cluster.x-k8s.io]
    resources: [kubeadmconfigs, rke2configs, kthreesconfigs, k0sworkerconfigs, k0scontrollerconfigs, ck8sconfigs, microk8sconfigs, talosconfigs]
    verbs: [get]
  - {apiGroups: [cluster.x-k8s.io], resources: [machinesets], verbs: [get]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments], verbs: [get, list]}
  - {apiGroups: [bootstrap.cluster.x-k8s.io], resources: [kubeadmconfigtemplates], verbs: [get]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachinetemplates, azureclusters], verbs: [get]}
  - {apiGroups: [infrastructure.cluster.x-k8s.io], resources: [azuremachinepoolmachines], verbs: [list]}
  - {apiGroups: [controlplane.cluster.x-k8s.io], resources: [kubeadmcontrolplanes], verbs: [get]}
  - {apiGroups: [machine.openshift.io], resources: [machines, machinesets], verbs: [get, list, watch]}
  - {apiGroups: [compute.azure.com], resources: [virtualmachines, virtualmachinescalesets], verbs: [get]}
  - {apiGroups: [bootcheck.dev], resources: [bootstraprecords], verbs: [get, create, update, delete]}
---
# Source: bootcheck/templates/rbac.yaml
# Whoever can view a namespace can read its records.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bootcheck-view
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-cluster-reader: "true"
rules:
  - {apiGroups: [bootcheck.dev], resources: [bootstraprecords, rolloutrecords], verbs: [get, list, watch]}

---
# Source: bootcheck/templates/secret-path.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bootcheck-secret-path
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: ["validatingwebhookconfigurations"]
    resourceNames: [bootcheck]
    verbs: [get, list, watch, update]
---
# Source: bootcheck/templates/audit.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/name: bootcheck
  name: bootcheck-audit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bootcheck-audit}
subjects:
  - {kind: ServiceAccount, name: bootcheck-audit, namespace: bootcheck-system}
---
# Source: bootcheck/templates/monitor.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/name: bootcheck
  name: bootcheck-monitor
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bootcheck-monitor}
subjects:
  - {kind: ServiceAccount, name: bootcheck-monitor, namespace: bootcheck-system}
---
# Source: bootcheck/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/name: bootcheck
  name: bootcheck
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bootcheck}
subjects:
  - {kind: ServiceAccount, name: bootcheck, namespace: bootcheck-system}
---
# Source: bootcheck/templates/secret-path.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: bootcheck-secret-path
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: bootcheck-secret-path}
subjects:
  - {kind: ServiceAccount, name: bootcheck, namespace: bootcheck-system}
---
# Source: bootcheck/templates/monitor.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bootcheck-monitor-lease
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [bootcheck-monitor], verbs: [get, update]}
---
# Source: bootcheck/templates/secret-path.yaml
# To wait until no replica of an earlier release is left.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bootcheck-secret-path
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
rules:
  - {apiGroups: [apps], resources: [deployments], resourceNames: [bootcheck], verbs: [get]}
---
# Source: bootcheck/templates/monitor.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bootcheck-monitor-lease
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bootcheck-monitor-lease}
subjects:
  - {kind: ServiceAccount, name: bootcheck-monitor, namespace: bootcheck-system}
---
# Source: bootcheck/templates/secret-path.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: bootcheck-secret-path
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bootcheck-secret-path}
subjects:
  - {kind: ServiceAccount, name: bootcheck, namespace: bootcheck-system}
---
# Source: bootcheck/templates/deployment.yaml
apiVersion: v1
kind: Service
metadata:
  name: bootcheck
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/component: webhook
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
# Source: bootcheck/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bootcheck
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/component: webhook
  annotations:
    bootcheck.dev/gate-namespaces: ""
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: bootcheck
      app.kubernetes.io/instance: bootcheck
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: bootcheck
        app.kubernetes.io/instance: bootcheck
        app.kubernetes.io/component: webhook
    spec:
      serviceAccountName: bootcheck
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: bootcheck
              app.kubernetes.io/instance: bootcheck
              app.kubernetes.io/component: webhook
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: bootcheck
              app.kubernetes.io/instance: bootcheck
              app.kubernetes.io/component: webhook
      containers:
        - name: webhook
          image: "registry.example.com/bootcheck:0.3.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          command: [bootcheck-webhook]
          args:
            - serve
            - --listen=0.0.0.0:8443
            - --metrics-listen=0.0.0.0:9090
            - --tls-cert=/etc/bootcheck/tls/tls.crt
            - --tls-key=/etc/bootcheck/tls/tls.key
            - --mode=enforce
            - --guest-rules=enforce
            - --secret-path-in=bootcheck
            - --log-level=info
            - --shutdown-delay=5s
          ports:
            - {name: webhook, containerPort: 8443}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          resources:
            limits:
              memory: 128Mi
            requests:
              cpu: 20m
              memory: 32Mi
          volumeMounts:
            - {name: tls, mountPath: /etc/bootcheck/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: bootcheck-tls}
---
# Source: bootcheck/templates/monitor.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bootcheck-monitor
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/component: monitor
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: bootcheck
      app.kubernetes.io/instance: bootcheck
      app.kubernetes.io/component: monitor
  template:
    metadata:
      labels:
        app.kubernetes.io/name: bootcheck
        app.kubernetes.io/instance: bootcheck
        app.kubernetes.io/component: monitor
    spec:
      serviceAccountName: bootcheck-monitor
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      containers:
        - name: monitor
          image: "registry.example.com/bootcheck:0.3.0"
          imagePullPolicy: IfNotPresent
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          command: [bootcheck-webhook]
          args:
            - monitor
            - --metrics-listen=0.0.0.0:9091
            - --lease=bootcheck-monitor
            - --lease-namespace=bootcheck-system
            - --stuck-after=20m
            - --log-level=info
            - --tokens
          ports:
            - {name: metrics, containerPort: 9091}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 32Mi

---
# Source: bootcheck/templates/audit.yaml
apiVersion: batch/v1
kind: CronJob
metadata:
  name: bootcheck-audit
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
spec:
  schedule: "17 * * * *"
  suspend: true
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A failed audit has found something, and would find it again.
      backoffLimit: 0
      activeDeadlineSeconds: 1800
      template:
        metadata:
          labels:
            app.kubernetes.io/name: bootcheck
            app.kubernetes.io/instance: bootcheck
            app.kubernetes.io/component: audit
        spec:
          serviceAccountName: bootcheck-audit
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          enableServiceLinks: false
          nodeSelector:
            kubernetes.io/os: linux
          containers:
            - name: audit
              image: "registry.example.com/bootcheck:0.3.0"
              imagePullPolicy: IfNotPresent
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              command: [bootcheck]
              args: ["audit","-A"]
              resources:
                limits:
                  memory: 256Mi
                requests:
                  cpu: 50m
                  memory: 64Mi

---
# Source: bootcheck/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: bootcheck
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
    app.kubernetes.io/component: rules
  annotations:
    # AKS would otherwise rewrite the selectors and fight each upgrade.
    admissions.enforcer/disabled: "true"
    # Argo CD then changes the rules only when the new replicas are ready.
    argocd.argoproj.io/sync-wave: "1"
    cert-manager.io/inject-ca-from: bootcheck-system/bootcheck
webhooks:
  - name: secrets.bootcheck.dev
    rules:
      - {apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: may-be-bootstrap-data
        expression: >-
          (has(object.data) && ('value' in object.data || 'userData' in object.data))
          || (oldObject != null && has(oldObject.data) && ('value' in oldObject.data || 'userData' in oldObject.data))
          || (has(object.metadata.ownerReferences)
          && object.metadata.ownerReferences.exists(owner, owner.apiVersion.startsWith('bootstrap.cluster.x-k8s.io/')))
      - name: data-changes
        expression: "oldObject == null || object.?data != oldObject.?data"
  - name: machinepools.bootcheck.dev
    rules:
      - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [machinepools], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: on-azure
        expression: object.?spec.?template.?spec.?infrastructureRef.?kind.orValue('') == 'AzureMachinePool'
      - name: names-a-secret
        expression: object.?spec.?template.?spec.?bootstrap.?dataSecretName.orValue('') != ''
      - name: secret-name-changes
        expression: "oldObject == null || object.?spec.?template.?spec.?bootstrap.?dataSecretName != oldObject.?spec.?template.?spec.?bootstrap.?dataSecretName"
  - name: machines.bootcheck.dev
    rules:
      - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [machines], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: on-azure
        expression: object.?spec.?infrastructureRef.?kind.orValue('') == 'AzureMachine'
      - name: names-a-secret
        expression: object.?spec.?bootstrap.?dataSecretName.orValue('') != ''
      - name: secret-name-changes
        expression: "oldObject == null || object.?spec.?bootstrap.?dataSecretName != oldObject.?spec.?bootstrap.?dataSecretName"
  - name: openshift-machines.bootcheck.dev
    rules:
      - {apiGroups: [machine.openshift.io], apiVersions: [v1beta1], resources: [machines], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: on-azure
        expression: >-
          object.?spec.?providerSpec.?value.?kind.orValue('') == 'AzureMachineProviderSpec'
          || object.?spec.?providerSpec.?value.?vmSize.hasValue()
      - name: secret-name-changes
        expression: "oldObject == null || object.?spec.?providerSpec.?value.?userDataSecret.?name != oldObject.?spec.?providerSpec.?value.?userDataSecret.?name"
  - name: openshift-machinesets.bootcheck.dev
    rules:
      - {apiGroups: [machine.openshift.io], apiVersions: [v1beta1], resources: [machinesets], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: on-azure
        expression: >-
          object.?spec.?template.?spec.?providerSpec.?value.?kind.orValue('') == 'AzureMachineProviderSpec'
          || object.?spec.?template.?spec.?providerSpec.?value.?vmSize.hasValue()
      - name: secret-name-changes
        expression: "oldObject == null || object.?spec.?template.?spec.?providerSpec.?value.?userDataSecret.?name != oldObject.?spec.?template.?spec.?providerSpec.?value.?userDataSecret.?name"
  - name: virtualmachines.bootcheck.dev
    rules:
      - {apiGroups: [compute.azure.com], apiVersions: ["*"], resources: [virtualmachines], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: has-custom-data
        expression: object.?spec.?osProfile.?customData.hasValue()
      - name: custom-data-changes
        expression: "oldObject == null || object.?spec.?osProfile.?customData != oldObject.?spec.?osProfile.?customData"
  - name: virtualmachinescalesets.bootcheck.dev
    rules:
      - {apiGroups: [compute.azure.com], apiVersions: ["*"], resources: [virtualmachinescalesets], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: has-custom-data
        expression: object.?spec.?virtualMachineProfile.?osProfile.?customData.hasValue()
      - name: custom-data-changes
        expression: "oldObject == null || object.?spec.?virtualMachineProfile.?osProfile.?customData != oldObject.?spec.?virtualMachineProfile.?osProfile.?customData"
  - name: kubeadmconfigs.bootcheck.dev
    rules:
      - {apiGroups: [bootstrap.cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [kubeadmconfigs], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: written-by-a-person
        expression: oldObject != null || !has(object.metadata.ownerReferences)
      - name: content-changes
        expression: >-
          oldObject == null
          || ['files', 'bootCommands', 'preKubeadmCommands', 'postKubeadmCommands', 'users', 'mounts', 'format', 'ntp',
          'diskSetup', 'ignition', 'clusterConfiguration', 'initConfiguration'].exists(field,
          object.?spec[?field] != oldObject.?spec[?field])
          || object.?spec.?joinConfiguration.?nodeRegistration
          != oldObject.?spec.?joinConfiguration.?nodeRegistration
  - name: kubeadmconfigtemplates.bootcheck.dev
    rules:
      - {apiGroups: [bootstrap.cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [kubeadmconfigtemplates], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: written-by-a-person
        expression: oldObject != null || !has(object.metadata.ownerReferences)
      - name: content-changes
        expression: >-
          oldObject == null
          || ['files', 'bootCommands', 'preKubeadmCommands', 'postKubeadmCommands', 'users', 'mounts', 'format', 'ntp',
          'diskSetup', 'ignition', 'clusterConfiguration', 'initConfiguration'].exists(field,
          object.?spec.?template.?spec[?field] != oldObject.?spec.?template.?spec[?field])
          || object.?spec.?template.?spec.?joinConfiguration
          != oldObject.?spec.?template.?spec.?joinConfiguration
  - name: kubeadmcontrolplanes.bootcheck.dev
    rules:
      - {apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [kubeadmcontrolplanes], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: written-by-a-person
        expression: oldObject != null || !has(object.metadata.ownerReferences)
      - name: content-changes
        expression: >-
          oldObject == null
          || ['files', 'bootCommands', 'preKubeadmCommands', 'postKubeadmCommands', 'users', 'mounts', 'format', 'ntp',
          'diskSetup', 'ignition', 'clusterConfiguration', 'initConfiguration'].exists(field,
          object.?spec.?kubeadmConfigSpec[?field] != oldObject.?spec.?kubeadmConfigSpec[?field])
          || object.?spec.?kubeadmConfigSpec.?joinConfiguration
          != oldObject.?spec.?kubeadmConfigSpec.?joinConfiguration
          || object.?spec.?version != oldObject.?spec.?version
          || object.?spec.?machineTemplate != oldObject.?spec.?machineTemplate
  - name: kubeadmcontrolplanetemplates.bootcheck.dev
    rules:
      - {apiGroups: [controlplane.cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [kubeadmcontrolplanetemplates], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: written-by-a-person
        expression: oldObject != null || !has(object.metadata.ownerReferences)
      - name: content-changes
        expression: >-
          oldObject == null
          || ['files', 'bootCommands', 'preKubeadmCommands', 'postKubeadmCommands', 'users', 'mounts', 'format', 'ntp',
          'diskSetup', 'ignition', 'clusterConfiguration', 'initConfiguration'].exists(field,
          object.?spec.?template.?spec.?kubeadmConfigSpec[?field] != oldObject.?spec.?template.?spec.?kubeadmConfigSpec[?field])
          || object.?spec.?template.?spec.?kubeadmConfigSpec.?joinConfiguration
          != oldObject.?spec.?template.?spec.?kubeadmConfigSpec.?joinConfiguration
  - name: machinedeployments-version.bootcheck.dev
    rules:
      - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [machinedeployments], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: kubeadm-on-azure
        expression: >-
          object.?spec.?template.?spec.?infrastructureRef.?kind.orValue('').startsWith('Azure')
          && object.?spec.?template.?spec.?bootstrap.?configRef.?kind.orValue('').startsWith('KubeadmConfig')
      - name: version-or-template-changes
        expression: >-
          oldObject == null || object.?spec.?template.?spec.?version != oldObject.?spec.?template.?spec.?version
          || object.?spec.?template.?spec.?bootstrap.?configRef.?name != oldObject.?spec.?template.?spec.?bootstrap.?configRef.?name
          || object.?spec.?template.?spec.?infrastructureRef.?name != oldObject.?spec.?template.?spec.?infrastructureRef.?name
          || object.?spec.?template.?spec.?failureDomain != oldObject.?spec.?template.?spec.?failureDomain
          || object.?spec.?failureDomains != oldObject.?spec.?failureDomains
  - name: machinepools-version.bootcheck.dev
    rules:
      - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [machinepools], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: kubeadm-on-azure
        expression: >-
          object.?spec.?template.?spec.?infrastructureRef.?kind.orValue('').startsWith('Azure')
          && object.?spec.?template.?spec.?bootstrap.?configRef.?kind.orValue('').startsWith('KubeadmConfig')
      - name: version-or-template-changes
        expression: >-
          oldObject == null || object.?spec.?template.?spec.?version != oldObject.?spec.?template.?spec.?version
          || object.?spec.?template.?spec.?bootstrap.?configRef.?name != oldObject.?spec.?template.?spec.?bootstrap.?configRef.?name
          || object.?spec.?template.?spec.?infrastructureRef.?name != oldObject.?spec.?template.?spec.?infrastructureRef.?name
          || object.?spec.?template.?spec.?failureDomain != oldObject.?spec.?template.?spec.?failureDomain
          || object.?spec.?failureDomains != oldObject.?spec.?failureDomains
      - name: not-a-new-secret
        expression: >-
          object.?spec.?template.?spec.?bootstrap.?dataSecretName.orValue('') == ''
          || !(oldObject == null || object.?spec.?template.?spec.?bootstrap.?dataSecretName != oldObject.?spec.?template.?spec.?bootstrap.?dataSecretName)
  - name: clusterclasses.bootcheck.dev
    rules:
      - {apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta1, v1beta2], resources: [clusterclasses], operations: [CREATE, UPDATE], scope: Namespaced}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: bootcheck
        namespace: bootcheck-system
        port: 443
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","bootcheck-system"]
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: has-patches
        expression: object.?spec.?patches.hasValue()
      - name: patches-change
        expression: "oldObject == null || object.?spec.?patches != oldObject.?spec.?patches"

---
# Source: bootcheck/templates/certificate.yaml
# A CA that keeps its key, so that the API server trusts both the old and the new pair during a renewal.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: bootcheck-ca
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
spec:
  isCA: true
  commonName: bootcheck-ca
  secretName: bootcheck-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: bootcheck-root}
---
# Source: bootcheck/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: bootcheck
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
spec:
  dnsNames: [bootcheck.bootcheck-system.svc]
  secretName: bootcheck-tls
  duration: 2160h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {kind: Issuer, name: bootcheck-ca}

---
# Source: bootcheck/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: bootcheck-root
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
spec:
  selfSigned: {}
---
# Source: bootcheck/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: bootcheck-ca
  namespace: bootcheck-system
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
spec:
  ca: {secretName: bootcheck-ca}
---
# Source: bootcheck/templates/secret-path.yaml
# Whoever may rewrite webhook rules may see any write in the cluster. So the webhook may change only the path.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: bootcheck-secret-path
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: [v1]
        resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
        resourceNames: [bootcheck]
        operations: [UPDATE]
  matchConditions:
    - name: by-the-webhook
      expression: request.userInfo.username == 'system:serviceaccount:bootcheck-system:bootcheck'
  validations:
    - message: bootcheck may change only the path of its webhooks
      expression: >-
        ['labels', 'annotations', 'ownerReferences', 'finalizers'].all(key,
        dyn(object.metadata)[?key] == dyn(oldObject.metadata)[?key])
        && object.webhooks.map(it, it.name) == oldObject.webhooks.map(it, it.name)
        && object.webhooks.all(new, oldObject.webhooks.exists(old, new.name == old.name
        && dyn(new).all(key, key == 'clientConfig' || dyn(new)[key] == dyn(old)[?key].orValue(null))
        && dyn(old).all(key, key in dyn(new))
        && new.clientConfig.?url == old.clientConfig.?url
        && new.clientConfig.?caBundle == old.clientConfig.?caBundle
        && ['name', 'namespace', 'port'].all(key,
        dyn(new.clientConfig).?service[?key] == dyn(old.clientConfig).?service[?key])))
---
# Source: bootcheck/templates/secret-path.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: bootcheck-secret-path
  labels:
    app.kubernetes.io/name: bootcheck
    app.kubernetes.io/instance: bootcheck
spec:
  policyName: bootcheck-secret-path
  validationActions: [Deny]

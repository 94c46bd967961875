# enforce refuses a payload that has an error. warn lets it through and says so.
mode: enforce
# The same for data that arrives intact and still cannot make a node, as with an open quote or a removed flag.
# A payload that has made a node is never refused for these.
guestRules: enforce
# Finding codes whose errors are only warnings, in every part.
warnOnly: []
# What the API server does when no replica answers: Ignore (fail open) or Fail (fail closed).
failurePolicy: Ignore
# How long the API server waits for an answer.
timeoutSeconds: 5

namespaces:
  # Check only these. Empty means all.
  include: []
  # Never check these. kube-system and the release's namespace are always left out.
  exclude: []

image:
  # A published chart has its own image here.
  repository: registry.example.com/bootcheck
  # Defaults to the chart's appVersion.
  tag: ""
  # Takes the tag's place when set.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

certificate:
  # cert-manager, openshift (the service CA) or secret (one that you manage).
  source: cert-manager
  # With source secret: a kubernetes.io/tls Secret for NAME.NAMESPACE.svc, and its CA in PEM.
  secretName: ""
  caBundle: ""

# The webhook answers only at a secret path, which it writes into its own rules. Besides that, it can
# answer only clients with a certificate from this CA, once the API server is set up to present one.
clientAuth:
  # A ConfigMap with the key ca.crt. Empty turns the check off.
  caConfigMap: ""
  # The common name that the certificate must have. Empty accepts any.
  commonName: ""

replicas: 2
# 0.0.0.0 is every address, of IPv6 too.
bindAddress: 0.0.0.0
ports:
  service: 443
  webhook: 8443
  metrics: 9090
logLevel: info
resources:
  requests: {cpu: 20m, memory: 32Mi}
  limits: {memory: 128Mi}
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
podAnnotations: {}
# Renders the Namespace too, for use without `helm install --create-namespace`.
createNamespace: false

podDisruptionBudget:
  enabled: true

# It also limits the webhook's egress to ports 443, 6443 and DNS.
networkPolicy:
  enabled: false
  # NetworkPolicy peers that may ask for reviews: the API server's addresses. Empty means anyone.
  webhookFrom: []
  # Peers that may read metrics. Empty means anyone.
  metricsFrom: []

rbac:
  # Roles in each of namespaces.include. Two ClusterRoles are left: for the webhook's own configuration, and for viewers of records.
  namespaced: false

# Adds the gate to a controller's pod when that is next created. It takes the mode, the severities and the namespaces above.
gate:
  enabled: false
  # Empty means CAPZ in capz-system, or with certificate.source openshift the Machine API in openshift-machine-api.
  # Only the namespace is needed. The rest defaults to the Machine API's in its namespace, and to CAPZ's in any other:
  #   - namespace: azure-infrastructure-system
  #     pullSecrets: [{name: registry}]
  #     serviceAccount: capz-manager
  #     container: manager
  #     podLabels: {control-plane: capz-controller-manager}
  controllers: []
  # Besides Azure's three, as Azure Stack Hub has.
  resourceManagerHosts: []
  # Both are in the controller's pod, and must be free there.
  port: 3129
  metricsPort: 9446
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 128Mi}

# Says why a machine has no node: in its record, in an event and in a metric.
monitor:
  enabled: true
  # One leads, and any others wait.
  replicas: 1
  # How long a machine may wait for its VM or its Node.
  stuckAfter: 20m
  # For a pool that lacks nodes, look up its last-sent join token through the workload cluster's kubeconfig Secret.
  tokens: true
  # With a clientID it reads VMs and their serial consoles, by workload identity.
  azure:
    clientID: ""
    tenantID: ""
    # public, usgovernment or china.
    cloud: public
    # For clusters in more tenants or clouds. Each cluster gets the one of its own:
    #   - {tenantID: TENANT, clientID: CLIENT, cloud: usgovernment}
    identities: []
  # Keep up to five of each rollout's last failed consoles in a Secret in its namespace, since a health
  # check deletes the VM and its console. The monitor may then create and update Secrets.
  keepConsoles: 0
  # For its metrics and probes.
  port: 9091
  # Such as HTTPS_PROXY.
  env: []
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 256Mi}

audit:
  enabled: true
  # Suspended, it runs only through `kubectl create job --from=cronjob/bootcheck-audit`.
  suspend: true
  schedule: "17 * * * *"
  # Write openreports.io Reports, and grant the permission to.
  publish: false
  # More flags, such as [--tokens] or [--azure, --azure-auth, workload-identity].
  extraArgs: []
  env: []
  podLabels: {}
  serviceAccountAnnotations: {}
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 256Mi}

monitoring:
  # These two need the Prometheus Operator.
  podMonitor: false
  alerts: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false
  # Where your copy of the docs folder is served, for the alerts' links.
  docsURL: ""
  # For those objects, such as the labels by which your Prometheus selects them.
  labels: {}

//! The catalogue of causes: why a machine has no node. `bootcheck explain` prints it.

/// How much a cause explains. Ordered from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Root,
    /// Something else lies behind it, which other evidence may show.
    Symptom,
    /// It only says where to look.
    Unexplained,
}

/// Who can fix it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Party {
    Cluster,
    Image,
    Network,
    Subscription,
    Azure,
    Unknown,
}

impl Party {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cluster => "cluster",
            Self::Image => "image",
            Self::Network => "network",
            Self::Subscription => "subscription",
            Self::Azure => "azure",
            Self::Unknown => "unknown",
        }
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::Cluster => "The cluster's owner can fix it.",
            Self::Image => "The image's owner can fix it.",
            Self::Network => "The network's owner can likely fix it.",
            Self::Subscription => "The subscription's owner can fix it.",
            Self::Azure => "It is on Azure's side.",
            Self::Unknown => "",
        }
    }
}

macro_rules! causes {
    ($($variant:ident $name:literal $depth:ident $party:ident: $sentence:literal, $remedy:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Cause { $($variant),* }

        impl Cause {
            pub const ALL: &[Cause] = &[$(Cause::$variant),*];

            pub fn as_str(self) -> &'static str { match self { $(Cause::$variant => $name),* } }
            pub fn depth(self) -> Depth { match self { $(Cause::$variant => Depth::$depth),* } }
            pub fn party(self) -> Party { match self { $(Cause::$variant => Party::$party),* } }
            /// With no full stop, so that it can follow "shows that".
            pub fn clause(self) -> &'static str { match self { $(Cause::$variant => $sentence),* } }
            pub fn remedy(self) -> &'static str { match self { $(Cause::$variant => $remedy),* } }
        }
    };
}

causes! {
    BadData "bad-data" Symptom Cluster: "the bootstrap data itself has an error",
        "Follow the remedy of that error.";
    DataLost "data-lost" Root Unknown: "the data was lost or cut between the Secret and the guest",
        "`bootcheck diagnose` names the hop. Then delete the machine and create it again.";
    NoSecret "no-secret" Symptom Cluster: "its bootstrap Secret does not exist",
        "Create the Secret, or read the bootstrap controller's log if it should have.";
    FileSourceMissing "file-source-missing" Root Cluster: "no data is rendered, because a Secret or a key that a contentFrom in the config's spec.files names does not exist",
        "Create that Secret or key, or fix the reference. The controller then renders the data by itself.";
    AdditionalConfigInvalid "additional-config-invalid" Root Cluster: "no data is rendered, because the config's additionalConfig is not a valid Container Linux Config",
        "`bootcheck check` on the config names the field.";

    NoVm "no-vm" Unexplained Unknown: "the controller has not created its VM",
        "Read the machine's conditions and the infrastructure controller's log.";
    NoDefaultImage "no-default-image" Root Cluster: "CAPZ finds no default image for this Kubernetes version, and never asks Azure for a VM",
        "Use a version that has a reference image, or name an image in the AzureMachineTemplate.";
    SpecInvalid "spec-invalid" Symptom Cluster: "the controller rejects the machine's spec, and does not try again",
        "Its status message says what is wrong. Fix the machine's template, then delete the machine.";
    SizeUnavailable "size-unavailable" Root Cluster: "the VM size (SKU) does not exist, or is not available to this subscription, in that location or zone",
        "Choose a size that `az vm list-skus --location LOCATION` shows as available.";
    SizeUnfit "size-unfit" Root Cluster: "the VM size lacks something that the spec or Kubernetes needs",
        "Choose a size with at least 2 vCPUs and 2 GiB that has the features which the spec asks for.";
    ControllerSignIn "controller-sign-in" Root Cluster: "the controller cannot sign in to Azure",
        "Check the cluster's identity: its client ID, its federated credential or secret, and the namespaces that may use it.";
    GateCannotForward "gate-cannot-forward" Root Cluster: "bootcheck's gate could not pass the request on, so Azure never saw it",
        "Read the log of the container bootcheck-gate. Behind a proxy, give it that proxy's address and CA.";

    QuotaExceeded "quota-exceeded" Root Subscription: "Azure refuses the VM, because it would exceed a quota of the subscription",
        "Raise the quota, free some cores, or choose another size family. `az vm list-usage --location LOCATION` shows it.";
    ImageNotFound "image-not-found" Root Cluster: "Azure does not find the VM's image, or no longer offers it",
        "Name an image and version that exist in this region, and that the cluster's identity may read.";
    ImageTerms "image-terms" Root Subscription: "the marketplace image's terms are not accepted, or its plan is missing",
        "Run `az vm image terms accept` for it, and give the image its plan in the template.";
    ZoneInvalid "zone-invalid" Root Cluster: "the availability zone does not exist in that region, or not for this VM",
        "Choose a zone that the region has, or none.";
    NoCapacity "no-capacity" Root Azure: "Azure has no capacity for this size in that zone or region, so the VM never booted",
        "Choose another size or zone, or try later. A VM that is marked as failed must be deleted.";
    AzureDenied "azure-denied" Root Subscription: "a role, a policy or a lock keeps the controller from creating the VM",
        "The machine's conditions name it. Grant the permission, or exempt the resource group.";
    SubnetFull "subnet-full" Root Network: "the subnet has no free address",
        "Use a larger subnet, or delete network interfaces that are left over.";
    AzureThrottled "azure-throttled" Symptom Subscription: "Azure throttles the controller's requests",
        "The controller tries again by itself. If this lasts, find what else makes many requests in the subscription.";
    AzureRefused "azure-refused" Symptom Cluster: "Azure refuses the request for the VM",
        "The machine's conditions have Azure's whole answer. Fix what it names in the machine's template.";
    AzureFault "azure-fault" Root Azure: "Azure failed while it created the VM",
        "Delete the machine and create it again. If that repeats, ask Azure support.";
    LeftoverVm "leftover-vm" Root Cluster: "an older VM has this name, so the controller adopts it and never sends the data",
        "Unless the cluster was moved or restored, delete that VM, its disk and its interface, then delete the machine.";
    ProvisioningTimedOut "provisioning-timed-out" Symptom Unknown: "the guest never told Azure that it was ready",
        "The serial console may show why: run `bootcheck diagnose --azure`. Then delete the machine, since this does not heal.";
    ProvisioningError "provisioning-error" Symptom Image: "the guest's provisioning agent reported a failure to Azure",
        "Read the guest's log, and check that the image was generalised. Then delete the machine, since this does not heal.";
    ExtensionFailed "extension-failed" Symptom Unknown: "a VM extension failed, as CAPZ's optional one does when kubeadm does not finish",
        "The serial console may show why: run `bootcheck diagnose --azure`.";
    VmFailed "vm-failed" Unexplained Unknown: "Azure has marked the VM as failed",
        "Its instance view has the code: run `bootcheck diagnose --azure`. Then delete the machine, since this does not heal.";
    NoNode "no-node" Unexplained Unknown: "it has a VM, but no node has joined",
        "The serial console may show why: run `bootcheck diagnose --azure`.";

    DataNotUnderstood "data-not-understood" Symptom Cluster: "the guest's agent could not render, load or recognise the data, and ran none of it",
        "`bootcheck check` on the node's copy gives the line and the fault.";
    FilesNotWritten "files-not-written" Root Cluster: "the guest stopped writing the data's files",
        "Look for an owner that the image lacks, or a path that is a folder. `bootcheck check` names the file.";
    ScriptSyntax "script-syntax" Symptom Cluster: "the data's commands have a shell syntax error",
        "`bootcheck check` on the config names the command. On Ubuntu they run under dash, not bash.";
    CommandsFailed "commands-failed" Unexplained Unknown: "the data's commands ended with an error",
        "Read the commands' output before that line, in cloud-init-output.log or in cloudbase-init.log at DEBUG.";
    NoDataSource "no-data-source" Root Image: "the guest's agent found no metadata service, so it never read the data",
        "Check that the image's agent is set up for Azure, and that the VM reaches the wire server at 168.63.129.16.";
    NoBootNetwork "no-boot-network" Root Image: "the guest has no network early in its boot, so Afterburn cannot reach Azure's wire server",
        "Use an image whose initramfs has the driver for this VM size's network, and brings it up.";
    ConfigServerDns "config-server-dns" Root Network: "Ignition cannot resolve the name of the server that its config points to",
        "Check the virtual network's DNS servers, and the link to the private DNS zone.";
    ConfigServerUnreachable "config-server-unreachable" Root Network: "Ignition could not fetch the config that the data points to, because that server does not answer",
        "Check the security groups and the load balancer in front of it; OpenShift's listens on port 22623.";
    ConfigServerUntrusted "config-server-untrusted" Root Cluster: "Ignition does not trust the certificate of the server that its config points to",
        "Put that server's present CA in the user-data Secret, or renew its certificate. Then delete the machine.";
    ConfigServerRefuses "config-server-refuses" Root Cluster: "the server that Ignition's config points to answers with an error",
        "Check that the URL and the pool that it names exist, and read that server's log.";
    FileNotFetched "file-not-fetched" Root Network: "Ignition could not download a file that its config names",
        "Check that file's URL, and the node's outbound access to it. Then delete the machine.";
    IgnitionVersion "ignition-version" Root Cluster: "this image's Ignition does not accept the config's version",
        "Use a newer boot image, or a config of a version that this one supports.";
    IgnitionFailed "ignition-failed" Unexplained Unknown: "Ignition failed",
        "Read the console at that line and just before it.";
    SystemExtensionFailed "system-extension-failed" Root Cluster: "a system extension could not be merged, so the programs in it are missing",
        "Check that its image is downloaded whole. An additionalConfig names it with contents.remote.url; Butane's contents.source leaves it empty.";

    KubeadmMissing "kubeadm-missing" Root Image: "kubeadm is not installed in the image",
        "Use an image that is built for Cluster API, or install kubeadm in preKubeadmCommands.";
    KubeadmConfigMissing "kubeadm-config-missing" Symptom Cluster: "kubeadm's config file was never written",
        "An earlier file swallowed it or failed. `bootcheck check` on the config names that file.";
    KubeadmConfigRejected "kubeadm-config-rejected" Root Cluster: "kubeadm rejects its configuration",
        "That line names the field. Fix it in the template, and check that the image has the machine's Kubernetes version.";
    FeatureGateUnknown "feature-gate-unknown" Root Cluster: "the config names a feature gate that this Kubernetes version does not have",
        "Remove that feature gate from the template.";
    PreflightFailed "preflight-failed" Root Cluster: "a preflight check of kubeadm's failed",
        "Fix what that line names, or list the check in nodeRegistration.ignorePreflightErrors if it does not apply.";
    FolderNotEmpty "folder-not-empty" Root Cluster: "kubeadm's preflight check DirAvailable found a folder that is not empty",
        "A new ext4 disk holds lost+found, so set etcd's dataDir to a folder within the mount.";
    RuntimeDown "runtime-down" Root Image: "the container runtime (CRI) is not running",
        "Read containerd's journal, and check any config of it that the data writes.";
    ImagePullFailed "image-pull-failed" Root Network: "the node failed to pull a container image",
        "Check its outbound access to the registry, any proxy or mirror, and that the image's tag exists.";
    ApiServerDns "api-server-dns" Root Network: "the node cannot resolve the API server's name in DNS",
        "Check the virtual network's DNS servers, and the link to the private DNS zone.";
    ApiServerUnreachable "api-server-unreachable" Symptom Network: "the node cannot reach the API server: its requests time out or are refused",
        "Check the security groups, the routes and the load balancer. Behind an internal one, a control-plane node cannot reach itself through it (no hairpin), and needs its own address in /etc/hosts.";
    ApiServerCertificate "api-server-certificate" Root Cluster: "the API server's certificate is not valid for its name, has expired, or is of another CA",
        "Add the endpoint to apiServer.certSANs or renew the certificate. Also check the node's clock, and for a proxy that decrypts.";
    CaHashMismatch "ca-hash-mismatch" Root Cluster: "the CA hash in the data does not match the cluster's CA",
        "Check that the endpoint is this cluster's, and leave caCertHashes out of the template to have it filled in.";
    JoinTokenExpired "join-token-expired" Root Cluster: "the join token had expired or been deleted when kubeadm ran",
        "Delete the machine to have a new one made. If nodes boot slowly, raise the bootstrap controller's --bootstrap-token-ttl.";
    NodeUnauthorized "node-unauthorized" Root Cluster: "the API server rejects the node's credentials as unauthorized, as it does an expired token",
        "Delete the machine to have a new token made. If that repeats, check the roles of system:bootstrappers.";
    NodeNameTaken "node-name-taken" Root Cluster: "a Node of this name is in the cluster already",
        "Delete the old Node, or give each machine its own name.";
    EtcdUnavailable "etcd-unavailable" Root Cluster: "etcd changed its leader or was not healthy while kubeadm ran, and kubeadm does not try again",
        "Check etcd's health, its members and its disks' latency. Then delete the machine.";
    KubeletUnhealthy "kubelet-unhealthy" Symptom Unknown: "the kubelet did not become healthy while kubeadm waited",
        "`journalctl -u kubelet` on the node shows why; give it to `bootcheck diagnose --evidence`.";
    ControlPlaneUnhealthy "control-plane-unhealthy" Symptom Unknown: "the control plane did not become healthy while kubeadm waited",
        "The containers' logs under /var/log/pods, or the kubelet's journal, show why; give them to `bootcheck diagnose --evidence`.";
    KubeadmFailed "kubeadm-failed" Unexplained Unknown: "kubeadm ran and failed",
        "Read the log at that line and just before it.";
    NodeNotSeen "node-not-seen" Symptom Cluster: "kubeadm finished successfully, but the management cluster sees no Node with this VM's providerID",
        "Check that it can reach the cluster's endpoint, and that cloud-provider-azure runs there: that sets the providerID.";

    KubeletFlag "kubelet-flag" Root Cluster: "the kubelet exits at every start, on a flag that it does not accept",
        "Remove or fix that flag in the template's kubeletExtraArgs.";
    KubeletLabel "kubelet-label" Root Cluster: "the kubelet exits at every start, on a node label that it may not set",
        "Remove that label from node-labels in kubeletExtraArgs. Cluster API copies a node-role label from the Machine.";
    KubeletSwap "kubelet-swap" Root Image: "the kubelet does not run while swap is on",
        "Turn swap off in the image or in preKubeadmCommands, or set failSwapOn to false.";
    KubeletConfig "kubelet-config" Root Cluster: "the kubelet rejects its configuration file",
        "That line names the field. Fix the KubeletConfiguration or the patch that sets it.";
    CgroupV1 "cgroup-v1" Root Image: "this version's kubelet does not run on a host with cgroup v1",
        "Use an image with cgroup v2, or set failCgroupV1 to false.";
    CredentialProviderMissing "credential-provider-missing" Root Image: "the kubelet exits at every start, because it cannot load its image credential provider",
        "Put the provider and its config where the kubelet's flags say, or remove those flags.";
    CertificateNotIssued "certificate-not-issued" Symptom Cluster: "the kubelet has no client certificate, so the API server takes it for anonymous",
        "Look for its request in `kubectl get csr`. On OpenShift, the machine approver's log says why one stays pending.";
    KubeletExits "kubelet-exits" Unexplained Unknown: "the kubelet exits with an error",
        "Read the log at that line.";
    ControlPlaneFlag "control-plane-flag" Root Cluster: "a control-plane program exits at every start, on a flag that it does not accept",
        "Remove or fix that flag in the control plane's extraArgs.";
    ControlPlaneExits "control-plane-exits" Unexplained Unknown: "a control-plane program exits with an error",
        "Read the log at that line. A file that a flag names needs an entry in extraVolumes.";
}

impl Cause {
    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|cause| cause.as_str().eq_ignore_ascii_case(name.trim()))
    }
}

/// A cause as it was found for one machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    pub cause: Cause,
    /// A known flag, check or code, or an object's name.
    pub detail: Option<String>,
    pub location: Option<super::Location>,
}

impl Explanation {
    pub fn new(cause: Cause, detail: Option<&str>) -> Self {
        Self { cause, detail: detail.map(crate::text::escaped), location: None }
    }

    pub fn clause(&self) -> String {
        let detail = self.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
        format!("{}{detail}", self.cause.clause())
    }

    pub fn message(&self) -> String {
        let opening = if self.cause.depth() == Depth::Root { "The cause is that" } else { "What is known is that" };
        format!("{opening} {}. {}", self.clause(), self.cause.party().sentence()).trim_end().to_owned()
    }
}

impl serde::Serialize for Explanation {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("code", self.cause.as_str())?;
        map.serialize_entry("message", &self.message())?;
        map.serialize_entry("remedy", self.cause.remedy())?;
        map.serialize_entry("party", self.cause.party().as_str())?;
        if let Some(location) = &self.location {
            map.serialize_entry("location", location)?;
        }
        map.end()
    }
}

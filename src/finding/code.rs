//! The catalogue of finding codes, which `bootcheck explain` prints.

/// What a code is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The bytes themselves.
    Payload,
    /// What the guest does with bytes that are whole. A node that has joined with them disproves such a rule.
    Guest,
    /// A difference between two hops.
    Path,
    Machine,
    /// What bootcheck could not do.
    Limits,
}

macro_rules! codes {
    ($($variant:ident $name:literal about $topic:ident: $summary:literal, $detail:literal, $remedy:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code { $($variant),* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            pub fn as_str(self) -> &'static str { match self { $(Code::$variant => $name),* } }
            pub fn topic(self) -> Topic { match self { $(Code::$variant => Topic::$topic),* } }
            pub fn summary(self) -> &'static str { match self { $(Code::$variant => $summary),* } }
            pub fn detail(self) -> &'static str { match self { $(Code::$variant => $detail),* } }
            /// The remedy when a finding knows no better one.
            pub fn remedy(self) -> &'static str { match self { $(Code::$variant => $remedy),* } }
        }
    };
}

codes! {
    Empty "empty" about Payload: "The payload holds nothing to run",
        "The data has no bytes, only white space, or only a header. Azure creates the VM anyway, and it boots and does nothing.",
        "Write the whole payload.";
    Truncated "truncated" about Payload: "The payload is cut short",
        "Content that the bootstrap config declares is missing, the provider's last command is absent, or a container (JSON, gzip, MIME, a PowerShell tag) never closes. YAML that is cut usually still parses, so the guest runs a part and reports success.",
        "Write the whole payload.";
    TooLarge "too-large" about Payload: "The payload is over Azure's limit",
        "Azure takes at most 65,535 bytes of customData, and answers a longer one with InvalidParameter.",
        "Move large files into the image or download them at boot, or store them as gzip+base64.";
    NearLimit "near-limit" about Payload: "The payload is close to Azure's limit",
        "The data uses 90% or more of Azure's 65,535 bytes. One more file or certificate may stop new machines.",
        "Move large files into the image or download them at boot, or store them as gzip+base64.";
    KeyMissing "key-missing" about Payload: "The Secret lacks the key that is read",
        "CAPZ reads the key `value`, and OpenShift's Machine API reads `userData`. Neither looks at another.",
        "Store the payload under the key that is read.";
    SecretMissing "secret-missing" about Payload: "The bootstrap Secret does not exist",
        "No VM is created until the Secret exists. This is normal for a few seconds, and during a move or a restore.",
        "Create the Secret, or read the bootstrap controller's log if it should have.";
    HeaderUnrecognized "header-unrecognized" about Payload: "The guest will not recognise the format",
        "Guests choose a format by the first bytes. This is an error when a known header is there but the guest will miss it, and a warning when there is no known header at all.",
        "Start the payload, at its first byte, with a header that the guest reads.";
    EncodingInvalid "encoding-invalid" about Payload: "The payload has a layer that the guest does not undo",
        "The data is base64-encoded twice, is UTF-16 or otherwise not UTF-8, or is gzip that this guest does not unpack.",
        "Store the payload as plain UTF-8, base64-encoded only once.";
    TemplateInvalid "template-invalid" about Payload: "The jinja template cannot be rendered",
        "Under `## template: jinja` the whole text is rendered before it is read, file bodies and commands included. One Go template such as {{.Name}}, or a bash ${#list[@]}, makes the guest run none of it.",
        "Put text that is not meant for jinja in a jinja string: write `{{ '{{.Name}}' }}` for `{{.Name}}`, and `{{ '${#' }}` for `${#`.";
    TemplateAltersText "template-alters-text" about Payload: "Jinja changes text that was probably meant literally",
        "Everything from {# to the next #} is removed as a comment, and a name that is not defined becomes CI_MISSING_JINJA_VAR/name. The rest of the payload runs.",
        "Put text that is not meant for jinja in a jinja string: write `{{ '{{.Name}}' }}` for `{{.Name}}`, and `{{ '${#' }}` for `${#`.";
    SyntaxInvalid "syntax-invalid" about Payload: "The YAML or JSON does not parse",
        "The guest logs a warning and runs none of the document. The kubeadm bootstrap controller writes file bodies, users and mounts unquoted, so their text can break the YAML around them.",
        "Fix the syntax. If a file has control characters or an indented first line, encode its content and set `encoding: base64`.";
    ConfigInvalid "config-invalid" about Payload: "The document parses, but the guest will not run it as written",
        "For example, one runcmd item that parses as a map cancels every command, and Ignition refuses two files with one path.",
        "Fix the entry.";
    FileCorrupt "file-corrupt" about Payload: "A file's body cannot be decoded",
        "A body is not valid base64 or gzip, or does not match its hash. cloud-init then writes neither that file nor any later one, and Ignition stops the boot.",
        "Encode the whole file again.";
    FileEmpty "file-empty" about Payload: "A file is written with no content",
        "This usually means that the Secret which `contentFrom` names was empty when the payload was rendered.",
        "Check the source of the file's content.";
    ContentSwallowed "content-swallowed" about Guest: "Jinja or YAML joins what was written apart",
        "Jinja removes the line break after {% endraw %}, {% endif %} and a comment, and all white space after -}}. At the end of a file's content, that makes the next file a part of it. This is an error when kubeadm's config or command is lost.",
        "End that content with a line break after the tag, and leave out the - in -}}. For literal braces write `{{ '{{.Name}}' }}`.";
    MetadataUndefined "metadata-undefined" about Guest: "The template reads metadata that Azure does not give",
        "On Linux, ds.meta_data has local_hostname, instance_id and imds, under which compute and network lie. On Windows it has local_hostname, instance_id and hostname. A missing key prints as CI_MISSING_JINJA_VAR/name, and a key under a missing one makes the guest run nothing.",
        "Use a key that the guest has, such as ds.meta_data.local_hostname or, on Linux, ds.meta_data.imds.compute.zone.";
    YamlUnloadable "yaml-unloadable" about Guest: "The guest's own YAML loader fails, where others may not",
        "cloud-init takes no ? in an unquoted value within [ ] or { }. cloudbase-init takes no tab as indentation, and no file whose content begins with one. The guest runs none of the document.",
        "Put a value with a ? in quotes, and indent with spaces. Encode content that must begin with a tab, and set `encoding: base64`.";
    PartSkipped "part-skipped" about Guest: "cloud-init does not run a script or a MIME part",
        "A boothook or a script has no #! line, a part is of a type that cloud-init does not know, or an accent in an unencoded part is garbled. This is an error when nothing else runs, or kubeadm is in that part.",
        "Fix that part.";
    FileUnwritable "file-unwritable" about Guest: "cloud-init stops writing files",
        "write_files stops at its first failure, and kubeadm's config comes last. An owner must be a name that the image has, and no file's path may be another's folder. Windows ignores owners.",
        "Fix the owner or the path.";
    KubeadmUnreached "kubeadm-unreached" about Guest: "The commands never get as far as kubeadm",
        "On Linux all commands run as one script. An open quote, here-document, if or loop, a trailing backslash, or an exit in one of them takes kubeadm's command with it. This is an error when it holds for both dash and bash.",
        "Fix the command.";
    CommandLost "command-lost" about Guest: "A command other than kubeadm's does not run",
        "A shell syntax error ends its script, so the commands from there on are lost. The node may still join.",
        "Fix the command.";
    BashOnly "bash-only" about Guest: "A command needs bash, and runs under /bin/sh",
        "cloud-init runs commands with /bin/sh, which is dash on Ubuntu and Debian, and bash on most other images. A #! line within a command is only a comment.",
        "Write it in POSIX sh, or put it in a file that begins with #!/bin/bash and run that.";
    KubeadmConfigInvalid "kubeadm-config-invalid" about Guest: "kubeadm refuses its configuration",
        "The node's name, the join token, an endpoint or a CA hash is not of its form. This is a warning when an earlier command may rewrite the file.",
        "Fix the value.";
    PemCut "pem-cut" about Guest: "A certificate or a key is cut",
        "A PEM block lacks its end or some of its lines. This is an error for a control plane's CAs and keys, which kubeadm loads.",
        "Copy the whole certificate or key again. A control plane's come from the Secrets CLUSTER-ca, -etcd, -proxy and -sa.";
    FlagRemoved "flag-removed" about Guest: "A flag no longer exists in this Kubernetes version",
        "The kubelet, the API server, the controller manager and the scheduler exit on a flag that they do not have. This is a warning when no version is stated, or one that bootcheck's table does not have.",
        "Remove the flag.";
    FlagInvalid "flag-invalid" about Guest: "A flag, a node label or a taint is not accepted",
        "The kubelet exits on a label or a taint that is malformed, and on a label in kubernetes.io or k8s.io that a node may not give itself, such as node-role.kubernetes.io/worker.",
        "Fix the flag.";
    IgnitionInvalid "ignition-invalid" about Guest: "Ignition does not accept a field",
        "Ignition stops the boot on a field of the wrong type, and on a unit or a drop-in whose name has the wrong ending. It skips an unknown key. A KubeadmConfig's additionalConfig is a Container Linux Config, not Butane.",
        "Fix the field.";
    Unverified "unverified" about Limits: "A part of the payload was not judged",
        "The payload is beyond one of bootcheck's limits, or its template depends on what only the VM knows. This says nothing against the payload, and never refuses it.",
        "Nothing needs to change if machines join.";
    ConfigChanged "config-changed" about Path: "The config changed after the payload was rendered",
        "The payload lacks something that its config now declares, but it was whole when it was admitted, or a node has joined with it. A single Machine's payload is never rendered again.",
        "Replace the machine if it needs the change.";
    ChangedAfterRelease "changed-after-release" about Path: "The Secret changed after it was handed on",
        "The Secret no longer holds the bytes that were admitted or submitted. A VM's customData is fixed when it is created, so the Secret may not show what the VM got.",
        "Find what rewrote the Secret, and replace the machine if it needs the new bytes.";
    SubmittedEmpty "submitted-empty" about Path: "The request to Azure carried no customData",
        "The bytes were lost between the Secret and CAPZ's request.",
        "CAPZ reads the Secret again when it retries. If this repeats, restart CAPZ and report it to its maintainers.";
    SubmittedTruncated "submitted-truncated" about Path: "The request to Azure carried only the start of the Secret",
        "The bytes were cut between the Secret and CAPZ's request.",
        "CAPZ reads the Secret again when it retries. If this repeats, restart CAPZ and report it to its maintainers.";
    SubmittedDiffers "submitted-differs" about Path: "The request to Azure carried other bytes than the Secret's",
        "This is a warning when the bytes were admitted just before the Secret was rewritten, as when a pool's token rotates.",
        "CAPZ reads the Secret again when it retries. If this repeats, restart CAPZ and report it to its maintainers.";
    ReceivedEmpty "received-empty" about Path: "The guest got no data",
        "The node's log or its copy of the data shows that nothing arrived.",
        "A VM's customData cannot be changed: keep the evidence, then delete the machine and create it again.";
    ReceivedTruncated "received-truncated" about Path: "The guest got only a part of the data",
        "The node's log or its copy of the data is shorter than what was sent.",
        "A VM's customData cannot be changed: keep the evidence, then delete the machine and create it again.";
    ReceivedDiffers "received-differs" about Path: "The guest got other data",
        "The node's log or its copy of the data does not match what was sent. Ignition prefers the VM's userData to its customData, so look there too.",
        "Check that the evidence is this machine's. If it is, delete the machine and create it again.";
    GuestFailed "guest-failed" about Machine: "The guest reported a failure with the data",
        "The node's log shows that cloud-init, cloudbase-init or Ignition did not use the data, or that its commands failed.",
        "Read the log at that line, fix the cause, then delete the machine and create it again.";
    NeverSubmitted "never-submitted" about Machine: "The data is sound, but there is no VM",
        "The machine has waited longer than --stuck-after with no sign of a VM, which points to a stalled or blocked controller.",
        "Read the machine's conditions and the infrastructure controller's log, and restart the controller if it is silent.";
    NeverJoined "never-joined" about Machine: "There is a VM, but no Node",
        "The VM has existed for longer than --stuck-after and no Node has joined. OpenShift shows this as the phase Provisioned.",
        "Run `bootcheck diagnose` with --azure to read the serial console, or with --evidence and the node's log.";
    TokenExpired "token-expired" about Machine: "The join token is no longer valid",
        "The token in the payload has expired or is gone from the workload cluster, so kubeadm join cannot authenticate.",
        "Delete the machine to have a new token made. If nodes boot slowly, raise the bootstrap controller's --bootstrap-token-ttl.";
    ProvisioningFailed "provisioning-failed" about Machine: "Azure reports that the VM failed",
        "Azure's message often blames the image. A terminal provisioning failure does not heal, and neither CAPZ nor OpenShift creates the VM again.",
        "This does not heal: delete the machine and create it again.";
    NameFailedBefore "name-failed-before" about Machine: "An earlier VM of this name failed too",
        "When a name is used again, the controller can adopt the failed VM, disk or network interface instead of creating one.",
        "Delete the VM, disk and network interface of that name in Azure before you create the machine again.";
    VmLeftover "vm-leftover" about Machine: "A VM of this name is older than the machine",
        "The machine has no node, and Azure holds an older VM with its name. The controller adopts that VM and never sends the new payload. After a move or a restore, every VM is older than its machine.",
        "Make sure that the VM is unused, and that the cluster was not just moved. Delete the VM in Azure, then delete the machine and create it again.";
    NotChecked "not-checked" about Limits: "Something could not be read",
        "A cluster, a subscription or a file could not be read. The verdict is `unknown`, and nothing is refused because of it.",
        "Fix the access and run the check again.";
}

impl Code {
    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.as_str().eq_ignore_ascii_case(name.trim()))
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.as_str())
    }
}

impl serde::Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

/// Some codes, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CodeSet(u64);

const _: () = assert!(Code::ALL.len() <= u64::BITS as usize);

impl CodeSet {
    /// A list of codes, or `all`. A code that this release does not know matches nothing.
    pub fn parse(list: &str) -> Self {
        let names = list.split([',', ' ', '\n']);
        if names.clone().any(|name| name.eq_ignore_ascii_case("all")) {
            return Self(u64::MAX);
        }
        names.filter_map(Code::parse).collect()
    }

    /// For a flag, in which a misspelt code must not pass unnoticed.
    pub fn parse_known(list: &str) -> Result<Self, String> {
        let known = |name: &str| {
            Code::parse(name).ok_or("expected finding codes with commas between; `bootcheck explain` lists them")
        };
        Ok(list.split(',').filter(|name| !name.is_empty()).map(known).collect::<Result<_, _>>()?)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, code: Code) -> bool {
        self.0 & (1 << code as u8) != 0
    }
}

impl FromIterator<Code> for CodeSet {
    fn from_iter<I: IntoIterator<Item = Code>>(codes: I) -> Self {
        Self(codes.into_iter().fold(0, |bits, code| bits | 1 << code as u8))
    }
}

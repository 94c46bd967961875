use core::net::IpAddr;

use crate::finding::{Finding, Rule, Topic};
use crate::model::KUBEADM_APIS;
use crate::payload::boot::{at, items};
use crate::rules::check::{BadValue, Check, Kubeadm, Subject};
use crate::syntax::STAND_IN;
use crate::syntax::jinja::MISSING;
use crate::syntax::names::is_subdomain;
use crate::syntax::yaml::{LoadError, Node, Value};
use crate::text::{Pattern, pattern};

pub const RULE: &Rule = &Rule {
    code: "kubeadm-config-invalid",
    topic: Topic::Guest,
    summary: "kubeadm refuses its configuration",
    detail: "The node's name, the join token, an endpoint or a CA hash is not of its form, or \
        this version's kubeadm does not read the config's API version. These are warnings: \
        dockershim's socket, etcd's data at the root of a new ext4 disk, and a config that may \
        not be YAML.",
    confirmed_by: Some(
        "kubeadm 1.34.3; API versions with each release from 1.20 to 1.34 but 1.26 to 1.28",
    ),
    remedy: "Fix the value.",
};

pub const CHECKS: &[Check] = &[
    Check::Document(check_yaml),
    Check::Kubeadm(check_api_version),
    Check::Kubeadm(check_socket),
    Check::Kubeadm(check_node_name),
    Check::Kubeadm(check_tokens),
    Check::Kubeadm(check_endpoints),
    Check::Kubeadm(check_ca_hashes),
    Check::Kubeadm(check_etcd_folder),
];

static TOKEN: Pattern = Pattern::new(|| pattern(r"^[a-z0-9]{6}\.[a-z0-9]{16}$"));
static HASH: Pattern = Pattern::new(|| pattern(r"^[sS][hH][aA]256:[0-9a-fA-F]{64}$"));

fn refused<'a>(
    value: Node<'a>,
    case: &'static str,
    what: &str,
    remedy: &'static str,
) -> BadValue<'a> {
    BadValue::setting(
        value,
        RULE.error(case, format!("kubeadm refuses {what}"))
            .with_remedy(remedy),
    )
}

/// Whether the value is known, and `is_valid` rejects it.
/// An empty one is filled in, and so is one from the VM.
fn is_bad(value: &Node, is_valid: impl Fn(&str) -> bool) -> bool {
    value
        .text()
        .is_some_and(|text| !text.is_empty() && !text.contains(STAND_IN) && !is_valid(text))
}

fn check_yaml(subject: &Subject) -> Vec<Finding> {
    let Some(boot) = subject.boot else {
        return Vec::new();
    };
    let Some(config) = &boot.config else {
        return Vec::new();
    };
    let Err(LoadError::Invalid { reason, line, .. }) = config.yaml else {
        return Vec::new();
    };
    if boot.before_kubeadm.may_rewrite(config.file) {
        return Vec::new();
    }
    let mut finding = RULE.warning(
        "yaml",
        format!("kubeadm's config may not be YAML: {reason}"),
    );
    finding.config_field = config.field_at(line);
    vec![finding.at_line(config.file.line_of(line))]
}

fn check_api_version<'a>(kubeadm: &Kubeadm<'a>) -> Vec<BadValue<'a>> {
    let Some(version) = kubeadm.version else {
        return Vec::new();
    };
    let unread = |document: Node<'a>| {
        let value = document.get("apiVersion")?;
        let api = value.text()?.strip_prefix("kubeadm.k8s.io/")?;
        let (api, releases) = KUBEADM_APIS.iter().find(|(known, _)| *known == api)?;
        let what = format!("a {api} config in Kubernetes {version}");
        let remedy = "Give the machine the version that its image has. In a hand-made config, run `kubeadm config migrate`.";
        (!releases.contains(&version.minor)).then(|| refused(value, "api-version", &what, remedy))
    };
    Vec::from_iter(kubeadm.config.documents().find_map(unread))
}

/// The kubelet has not served this socket since 1.24. An image may put cri-dockerd there.
fn check_socket<'a>(kubeadm: &Kubeadm<'a>) -> Vec<BadValue<'a>> {
    let socket = at(kubeadm.config.node(), &["nodeRegistration", "criSocket"]);
    let is_dockershim = |socket: &Node| {
        socket
            .text()
            .is_some_and(|path| path.ends_with("/dockershim.sock"))
    };
    let Some(socket) = socket.filter(is_dockershim) else {
        return Vec::new();
    };
    if kubeadm.version.is_some_and(|version| version.minor < 24) {
        return Vec::new();
    }
    let finding = RULE.warning(
        "dockershim",
        "criSocket names dockershim, which Kubernetes 1.24 removed",
    );
    vec![BadValue::setting(
        socket,
        finding.with_remedy("Remove criSocket, or name containerd's socket."),
    )]
}

fn check_node_name<'a>(kubeadm: &Kubeadm<'a>) -> Vec<BadValue<'a>> {
    const USE_HOSTNAME: &str = "Write `{{ ds.meta_data[\"local_hostname\"] }}`.";
    let Some(value) = at(kubeadm.config.node(), &["nodeRegistration", "name"]) else {
        return Vec::new();
    };
    let name = value.text().unwrap_or_default();
    if name.is_empty() || is_subdomain(&name.trim().to_lowercase().replace(STAND_IN, "a")) {
        return Vec::new();
    }
    vec![if name.contains(MISSING) {
        refused(
            value,
            "node-name",
            "the node's name, which comes from metadata that the guest does not define",
            USE_HOSTNAME,
        )
    } else if name.contains(['$', '`']) {
        refused(
            value,
            "node-name",
            "the node's name, since nothing expands shell syntax there",
            USE_HOSTNAME,
        )
    } else {
        let remedy =
            "Use only letters, digits, `-` and `.`, and begin and end with a letter or a digit.";
        refused(
            value,
            "node-name",
            "the node's name, which is no DNS name",
            remedy,
        )
    }]
}

fn check_tokens<'a>(kubeadm: &Kubeadm<'a>) -> Vec<BadValue<'a>> {
    const REMEDY: &str = "Write 6 and 16 lower-case letters or digits, with a dot between, or leave it out to have one made.";
    let node = kubeadm.config.node();
    let mut tokens: Vec<_> = items(at(node, &["bootstrapTokens"]))
        .filter_map(|made| made.get("token"))
        .collect();
    tokens.extend(at(node, &["discovery", "bootstrapToken", "token"]));
    tokens.extend(at(node, &["discovery", "tlsBootstrapToken"]));
    tokens.retain(|token| is_bad(token, |text| TOKEN.is_match(text)));
    tokens
        .into_iter()
        .map(|token| {
            refused(
                token,
                "token",
                "a join token that is not of its form",
                REMEDY,
            )
        })
        .collect()
}

fn check_endpoints<'a>(kubeadm: &Kubeadm<'a>) -> Vec<BadValue<'a>> {
    const REMEDY: &str = "Write it as host:port, with no https://.";
    let mut bad = Vec::new();
    if let Some(endpoint) = at(
        kubeadm.config.node(),
        &["discovery", "bootstrapToken", "apiServerEndpoint"],
    ) && is_bad(&endpoint, |text| split_host_and_port(text).is_some())
    {
        bad.push(refused(
            endpoint,
            "endpoint",
            "apiServerEndpoint, which is not a host and a port",
            REMEDY,
        ));
    }
    if let Some(endpoint) = at(kubeadm.config.cluster(), &["controlPlaneEndpoint"])
        && is_bad(&endpoint, is_control_plane_endpoint)
    {
        bad.push(refused(
            endpoint,
            "control-plane-endpoint",
            "controlPlaneEndpoint, which is not a host and a port",
            REMEDY,
        ));
    }
    bad
}

fn check_ca_hashes<'a>(kubeadm: &Kubeadm<'a>) -> Vec<BadValue<'a>> {
    const REMEDY: &str = "Write `sha256:` and 64 hexadecimal digits, or leave the hashes out to have them filled in.";
    let Some(discovery) = at(kubeadm.config.node(), &["discovery", "bootstrapToken"]) else {
        return Vec::new();
    };
    let mut hashes: Vec<_> = items(discovery.get("caCertHashes")).collect();
    let skips_check = discovery
        .get("unsafeSkipCAVerification")
        .is_some_and(|it| !matches!(it.value(), Value::Bool(false)));
    if hashes.is_empty() && discovery.is_map() && !skips_check {
        return vec![refused(
            discovery,
            "no-ca-hash",
            "a join token with no CA hash",
            "Add caCertHashes.",
        )];
    }
    hashes.retain(|hash| is_bad(hash, |text| HASH.is_match(text)));
    hashes
        .into_iter()
        .map(|hash| refused(hash, "ca-hash", "a CA hash that is not of its form", REMEDY))
        .collect()
}

/// kubeadm wants etcd's data folder empty, and a new ext4 file system holds `lost+found`.
fn check_etcd_folder<'a>(kubeadm: &Kubeadm<'a>) -> Vec<BadValue<'a>> {
    let Kubeadm { config, boot, .. } = kubeadm;
    let Some(cluster) = config.cluster() else {
        return Vec::new();
    };
    let setting = at(Some(cluster), &["etcd", "local", "dataDir"]);
    let folder = setting
        .and_then(Node::text)
        .unwrap_or("/var/lib/etcd")
        .trim_end_matches('/');
    let is_new_disk = boot
        .setup
        .new_ext4_mounts
        .iter()
        .any(|mount| mount.trim_end_matches('/') == folder);
    let is_external = at(Some(cluster), &["etcd", "external"]).is_some();
    let ignored_checks = items(at(
        config.node(),
        &["nodeRegistration", "ignorePreflightErrors"],
    ));
    let mut ignored_checks = ignored_checks.filter_map(Node::text).map(str::to_lowercase);
    let is_ignored =
        ignored_checks.any(|check| check == "all" || check.starts_with("diravailable"));
    if !is_new_disk
        || is_external
        || is_ignored
        || boot.before_kubeadm.mentions("lost+found", config.file)
    {
        return Vec::new();
    }
    let what = "etcd's data is at the root of a new ext4 disk, where kubeadm's preflight fails on lost+found";
    let finding = RULE
        .warning("etcd-folder", what)
        .with_remedy("Set etcd.local.dataDir to a folder within the mount.");
    vec![BadValue::setting(setting.unwrap_or(cluster), finding)]
}

/// As Go's `net.SplitHostPort`, and then a URL, take it.
fn split_host_and_port(endpoint: &str) -> Option<(&str, &str)> {
    let (host, port) = endpoint.rsplit_once(':')?;
    let in_brackets = host
        .strip_prefix('[')
        .and_then(|host| host.strip_suffix(']'));
    let digits = port.split(['/', '?', '#']).next().unwrap_or_default();
    let is_port = !port.starts_with("//") && digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_host = in_brackets.is_some() || !host.contains(':');
    (is_host && is_port).then_some((in_brackets.unwrap_or(host), port))
}

/// Here the port may be left out.
fn is_control_plane_endpoint(endpoint: &str) -> bool {
    let (host, port) = split_host_and_port(endpoint).unwrap_or((endpoint, ""));
    let is_port = port.is_empty() || port.parse::<u16>().is_ok_and(|port| port > 0);
    is_port && (host.parse::<IpAddr>().is_ok() || is_subdomain(host) || endpoint.contains('+'))
}

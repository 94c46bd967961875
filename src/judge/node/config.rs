//! kubeadm's configuration, as kubeadm checks it before it does anything.

use core::net::IpAddr;

use super::earlier::{Earlier, unless_rewritten};
use super::{File, Invocation, Setup, certificates, etcd, flags, labels};
use crate::finding::{Code, Field, Finding};
use crate::judge::declared::digest;
use crate::judge::jinja::{MISSING, STAND_IN};
use crate::judge::kubeadm::field_in_config;
use crate::judge::reading::Reading;
use crate::judge::yaml::{self, Dialect, Fault, Node, Value};
use crate::text::{Pattern, pattern};

const MAX_NODES: usize = 5_000;
/// Each fault is looked for in all of the payload's code, so their number is bounded.
const MAX_FAULTS: usize = 12;
const MAX_ITEMS: usize = 200;

static TOKEN: Pattern = Pattern::new(|| pattern(r"^[a-z0-9]{6}\.[a-z0-9]{16}$"));
static HASH: Pattern = Pattern::new(|| pattern(r"^[sS][hH][aA]256:[0-9a-fA-F]{64}$"));

/// The faults of one config, each with the value that has it.
pub struct Faults<'a>(Vec<(Finding, Node<'a>)>);

impl<'a> Faults<'a> {
    pub fn add(&mut self, finding: Finding, value: Node<'a>) {
        if self.0.len() < MAX_FAULTS {
            self.0.push((finding, value));
        }
    }

    fn refused(&mut self, rule: &'static str, what: &str, remedy: &'static str, value: Node<'a>) {
        let finding = Finding::error(Code::KubeadmConfigInvalid, rule, format!("gives kubeadm {what}"));
        self.add(finding.with_remedy(remedy), value);
    }
}

pub fn at<'a>(node: Node<'a>, path: &[&str]) -> Option<Node<'a>> {
    path.iter().try_fold(node, |node, key| node.get(key))
}

pub fn items<'a>(list: Option<Node<'a>>) -> impl Iterator<Item = Node<'a>> {
    list.into_iter().flat_map(Node::items).take(MAX_ITEMS)
}

/// With its text, unless that is empty or comes from the VM.
fn known(value: Option<Node<'_>>) -> Option<(Node<'_>, &str)> {
    value.zip(value?.text()).filter(|(_, text)| !text.is_empty() && !text.contains(STAND_IN))
}

/// Gives the paths of the certificates and keys that kubeadm is going to load.
pub fn judge(setup: &Setup, kubeadm: &Invocation, earlier: &Earlier, reading: &mut Reading) -> Vec<String> {
    let Some(file @ File { body: Some(text), .. }) = kubeadm.config.and_then(|path| setup.file(path)) else {
        return Vec::new();
    };
    if !reading.spend_on_guest(4 * text.len(), "its kubeadm config is too large") {
        return Vec::new();
    }
    let stream = match yaml::load(text, Dialect::Go, MAX_NODES) {
        Ok(stream) => stream,
        Err(Fault::Invalid { reason, line, .. }) if !earlier.may_rewrite(file.path, file.name()) => {
            let message = format!("gives kubeadm a config that may not be YAML, because {reason}");
            reading.add(place(Finding::warning(Code::KubeadmConfigInvalid, "yaml", message), file, line, kubeadm));
            return Vec::new();
        }
        Err(_) => return Vec::new(),
    };
    let document = |kind: &str| stream.documents().find(|it| it.get("kind").and_then(Node::text) == Some(kind));
    let own = document(if kubeadm.is_init { "InitConfiguration" } else { "JoinConfiguration" });
    // A node that joins takes this from the cluster.
    let cluster = document("ClusterConfiguration").filter(|_| kubeadm.is_init);
    let is_control_plane = kubeadm.is_init || own.is_some_and(|own| own.get("controlPlane").is_some_and(Node::is_map));

    let mut faults = Faults(Vec::new());
    if let Some(own) = own {
        judge_name(at(own, &["nodeRegistration", "name"]), &mut faults);
        judge_discovery(own, &mut faults);
        labels::judge(own, is_control_plane, &mut faults);
    }
    if let Some((value, endpoint)) = known(cluster.and_then(|it| it.get("controlPlaneEndpoint")))
        && !is_control_plane_endpoint(endpoint)
    {
        faults.refused("control-plane-endpoint", "a control plane endpoint that it refuses", ENDPOINT_REMEDY, value);
    }
    flags::judge(own, cluster, reading.version, &mut faults);
    if is_control_plane && !earlier.mention("lost+found", file.path) {
        etcd::judge(own, cluster, &setup.new_ext4_mounts, &mut faults);
    }

    for (finding, value) in faults.0 {
        let is_flag = matches!(finding.code(), Code::FlagRemoved | Code::FlagInvalid);
        let may_be_rewritten = earlier.may_rewrite(file.path, file.name())
            || kubeadm.has_other_flags
            || (is_flag && flags::may_be_overridden(setup, own));
        if !(may_be_rewritten && is_placeholder(value, file, earlier)) {
            let finding = finding.at(Field::Line(digest(value.text())));
            reading.add(unless_rewritten(place(finding, file, value.line(), kubeadm), may_be_rewritten));
        }
    }
    if is_control_plane { certificates::loaded_by_kubeadm(cluster) } else { Vec::new() }
}

fn place(mut finding: Finding, file: &File, line: usize, kubeadm: &Invocation) -> Finding {
    finding.line = file.line_of(line);
    if kubeadm.is_controllers {
        finding.config_field = field_in_config(file.body.as_deref().unwrap_or_default(), line);
    }
    finding
}

/// Whether the value has a part, such as `@@NAME@@` or `${NAME}`, that some code is there to replace.
fn is_placeholder(value: Node, file: &File, earlier: &Earlier) -> bool {
    let text = value.text().unwrap_or_default();
    let mut names = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|name| name.len() > 2).take(16);
    let is_marked = |name: &&str| text.contains(['@', '$', '%', '<', '{', '_']) || name.chars().any(char::is_uppercase);
    (earlier.mention(file.name(), file.path) || earlier.mention("/run/kubeadm/", file.path))
        && ((text.contains('$') && earlier.mention("envsubst", file.path))
            || names.by_ref().filter(is_marked).any(|name| earlier.mention(name, file.path)))
}

fn judge_name<'a>(value: Option<Node<'a>>, faults: &mut Faults<'a>) {
    let Some((value, name)) = value.and_then(|value| Some((value, value.text()?))) else { return };
    if name.is_empty() || labels::is_subdomain(&name.trim().to_lowercase().replace(STAND_IN, "a")) {
        return;
    }
    let (what, remedy) = if name.contains(MISSING) {
        ("a node name from metadata that the guest does not define", "Write `{{ ds.meta_data[\"local_hostname\"] }}`.")
    } else if name.contains(['$', '`']) {
        (
            "a node name with shell syntax, which nothing expands there",
            "Write `{{ ds.meta_data[\"local_hostname\"] }}`.",
        )
    } else {
        (
            "a node name that is no DNS name",
            "Use only letters, digits, `-` and `.`, and begin and end with a letter or a digit.",
        )
    };
    faults.refused("node-name", what, remedy, value);
}

const ENDPOINT_REMEDY: &str = "Write it as host:port, with no https://.";

fn judge_discovery<'a>(own: Node<'a>, faults: &mut Faults<'a>) {
    let discovery = at(own, &["discovery", "bootstrapToken"]);
    let setting = |key: &str| discovery?.get(key);
    let made = items(own.get("bootstrapTokens")).map(|it| it.get("token"));
    for (value, token) in made.chain([setting("token"), at(own, &["discovery", "tlsBootstrapToken"])]).filter_map(known)
    {
        if !TOKEN.is_match(token) {
            let remedy =
                "A token is 6 and 16 lower-case letters or digits, with a dot between. Leave it out to have one made.";
            faults.refused("token", "a join token that is not of its form", remedy, value);
        }
    }
    if let Some((value, endpoint)) = known(setting("apiServerEndpoint"))
        && split_host_and_port(endpoint).is_none()
    {
        faults.refused("endpoint", "an API server endpoint that is not a host and a port", ENDPOINT_REMEDY, value);
    }
    for (value, _) in items(setting("caCertHashes")).filter_map(|it| known(Some(it))).filter(|it| !HASH.is_match(it.1))
    {
        let remedy = "Write `sha256:` and 64 hexadecimal digits, or leave the hashes out to have them filled in.";
        faults.refused("ca-hash", "a CA hash that is not of its form", remedy, value);
    }
    let skips_check = setting("unsafeSkipCAVerification").is_some_and(|it| !matches!(it.value(), Value::Bool(false)));
    if let Some(discovery) =
        discovery.filter(|it| it.is_map() && !skips_check && items(setting("caCertHashes")).count() == 0)
    {
        faults.refused("no-ca-hash", "a join token with no CA hash", "Add caCertHashes.", discovery);
    }
}

/// As Go's `net.SplitHostPort`, and then a URL, take it.
fn split_host_and_port(endpoint: &str) -> Option<(&str, &str)> {
    let (host, port) = endpoint.rsplit_once(':')?;
    let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    let digits = port.split(['/', '?', '#']).next().unwrap_or_default();
    let is_url = port.starts_with("//");
    (!is_url && digits.bytes().all(|byte| byte.is_ascii_digit()) && (bracketed.is_some() || !host.contains(':')))
        .then_some((bracketed.unwrap_or(host), port))
}

/// Here the port may be left out.
fn is_control_plane_endpoint(endpoint: &str) -> bool {
    let (host, port) = split_host_and_port(endpoint).unwrap_or((endpoint, ""));
    (port.is_empty() || port.parse::<u16>().is_ok_and(|port| port > 0))
        && (host.parse::<IpAddr>().is_ok() || labels::is_subdomain(host) || endpoint.contains('+'))
}

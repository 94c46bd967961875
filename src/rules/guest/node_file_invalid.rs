use toml::de::{DeTable, DeValue};

use crate::finding::{Finding, Rule, Severity, Topic};
use crate::model::kubelet_fields;
use crate::payload::boot::items;
use crate::payload::boot::settings::{FileKind, KubeletFile, MAX_FILE, Spot, Via};
use crate::payload::{File, shown_path};
use crate::rules::check::{BadValue, Check, NodeSetup};
use crate::syntax::STAND_IN;
use crate::syntax::go_values::is_duration;
use crate::syntax::yaml::{self, Dialect, LoadError, Node, Value};
use crate::text::line_at;

pub const RULE: &Rule = &Rule {
    code: "node-file-invalid",
    topic: Topic::Guest,
    summary: "The kubelet, containerd or the cloud provider refuses its configuration file",
    detail: "A KubeletConfiguration or a patch of it is not YAML, lacks its kind, or has a value of \
        the wrong type. containerd's config.toml is not TOML, which is an error when a command \
        restarts containerd. These are warnings: registry mirrors beside config_path, a \
        kubelet's field in the wrong letter case, and an azure.json that the cloud provider \
        cannot read.",
    confirmed_by: Some("kubeadm and the kubelet of 1.34.3, and containerd 1.7.24, in real joins"),
    remedy: "Fix the file.",
};

pub const CHECKS: &[Check] = &[
    Check::Node(check_kubelet_files),
    Check::Node(check_kubelet_fields),
    Check::Node(check_containerd),
    Check::Node(check_azure_json),
];

const CRI_PLUGINS: [&str; 2] = ["io.containerd.grpc.v1.cri", "io.containerd.cri.v1.images"];
const AZURE_BOOLEANS: [&str; 5] = [
    "useManagedIdentityExtension",
    "useFederatedWorkloadIdentityExtension",
    "useInstanceMetadata",
    "cloudProviderBackoff",
    "cloudProviderRateLimit",
];

fn check_kubelet_files<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let files = node
        .settings
        .kubelet_files
        .iter()
        .filter(|file| is_applied(file, node));
    files.filter_map(check_kubelet_file).collect()
}

/// kubeadm patches the kubelet's configuration from 1.25 on.
fn is_applied(file: &KubeletFile, node: &NodeSetup) -> bool {
    file.kind == FileKind::Whole || node.version.is_none_or(|version| version.minor >= 25)
}

fn check_kubelet_file<'a>(file: &KubeletFile<'a>) -> Option<BadValue<'a>> {
    let path = shown_path(&file.file.path);
    let body = file
        .file
        .body
        .as_deref()
        .filter(|body| !body.contains(STAND_IN))?;
    let reader = if file.kind == FileKind::Whole {
        "kubelet exits"
    } else {
        "kubeadm fails"
    };
    if let Some(Err(LoadError::Invalid {
        reason,
        line,
        certain,
    })) = file.yaml
    {
        let severity = if certain {
            Severity::Error
        } else {
            Severity::Warning
        };
        let what = format!("{reader} on {path}, which is not YAML: {reason}");
        return Some(BadValue::at(
            file.spot(line),
            body,
            RULE.finding(severity, "syntax", what),
        ));
    }
    let config = file
        .documents()
        .next()
        .filter(|it| it.is_map() && file.kind == FileKind::Whole)?;
    let text_of = |key| config.get(key).and_then(Node::text).unwrap_or_default();
    if text_of("kind") == "KubeletConfiguration"
        && text_of("apiVersion").starts_with("kubelet.config.k8s.io/")
    {
        return None;
    }
    let finding = RULE.error(
        "kind",
        format!("kubelet exits on {path}, which lacks its apiVersion or its kind"),
    );
    let remedy = "Begin it with `apiVersion: kubelet.config.k8s.io/v1beta1` and `kind: KubeletConfiguration`.";
    Some(BadValue::at(
        file.spot(1),
        path,
        finding.with_remedy(remedy),
    ))
}

fn check_kubelet_fields<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let files = node
        .settings
        .kubelet_files
        .iter()
        .filter(|file| is_applied(file, node));
    let mut names: Vec<_> = files
        .flat_map(KubeletFile::fields)
        .map(|(name, _)| name)
        .take(200)
        .collect();
    names.sort_unstable();
    names.dedup();
    let bad_field = |name: &str| {
        let setting = node.settings.last_field(name)?;
        let path = shown_path(&setting.spot.file.path);
        let finding = match kubelet_fields::type_of(name, node.version) {
            Some(kind) => {
                let wanted = wrong_type(setting.node()?, kind)?;
                RULE.error(
                    "type",
                    format!("kubelet exits on {path}, in which {name} is not {wanted}"),
                )
                .with_remedy("Put text in quotes, and leave numbers, true and false without.")
            }
            None => {
                let meant = kubelet_fields::meant_by(name)?;
                RULE.warning(
                    "letter-case",
                    format!("kubelet skips {name} in {path}, since letter case counts"),
                )
                .with_remedy(format!("Write {meant}."))
            }
        };
        Some(BadValue::of(&setting, finding))
    };
    names.into_iter().filter_map(bad_field).collect()
}

/// What the value should have been, if Go cannot read it as `kind`.
fn wrong_type(value: Node, kind: &str) -> Option<&'static str> {
    // A key such as `$patch` steers the merge, which removes it.
    let is_directive = |key: Node| key.text().is_some_and(|key| key.starts_with('$'));
    let any_value_is_not = |kind| {
        value
            .pairs()
            .any(|(key, value)| !is_directive(key) && wrong_type(value, kind).is_some())
    };
    let is_list = matches!(value.value(), Value::List(_));
    match (kind, value.value()) {
        (_, Value::Null | Value::Other | Value::Binary(_) | Value::Date(_)) => None,
        (_, Value::Text(text)) if text.contains(STAND_IN) => None,
        // Go's YAML takes a few more words for numbers and booleans than ours, and `1:30` for text.
        ("int" | "float", Value::Text(text))
            if text.contains(['e', 'E']) && text.parse::<f64>().is_ok() =>
        {
            None
        }
        ("int" | "float", Value::Text(text)) if text.starts_with("0o") => None,
        ("bool", Value::Text(text)) if ["y", "Y", "n", "N"].contains(&&**text) => None,
        ("text", Value::Number(text)) if text.contains(':') => None,
        ("text", Value::Text(_))
        | ("bool", Value::Bool(_))
        | ("int" | "float", Value::Number(_)) => None,
        ("duration", Value::Text(text)) if is_duration(text) => None,
        ("text", _) => Some("text"),
        ("bool", _) => Some("true or false"),
        ("int" | "float", _) => Some("a number"),
        ("duration", _) => Some("a duration such as 90s"),
        ("text-list", _)
            if !is_list
                || items(Some(value))
                    .any(|item| !item.is_map() && wrong_type(item, "text").is_some()) =>
        {
            Some("a list of text")
        }
        ("text-map", _) if !value.is_map() || any_value_is_not("text") => {
            Some("a map with text as its values")
        }
        ("bool-map", _) if !value.is_map() || any_value_is_not("bool") => {
            Some("a map of true and false")
        }
        _ => None,
    }
}

/// The last file at this path, with its text if all of that is known.
fn known_file<'a>(node: &NodeSetup<'a>, path: &str) -> Option<(&'a File, &'a str)> {
    let file = node.boot.setup.file(path)?;
    let body = file.body.as_deref()?;
    (body.len() <= MAX_FILE && !body.contains(STAND_IN)).then_some((file, body))
}

fn spot(file: &File, line: usize) -> Spot<'_> {
    Spot {
        file,
        line,
        via: Via::Kubeadm,
        flag_of: None,
    }
}

fn check_containerd<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let Some((file, body)) = known_file(node, "/etc/containerd/config.toml") else {
        return Vec::new();
    };
    let (offset, finding) = match DeTable::parse(body) {
        Ok(config) => match mirrors_beside_path(config.get_ref()) {
            Some(offset) => (offset, mirrors_finding()),
            None => return Vec::new(),
        },
        Err(error) => {
            // containerd 1.x takes some text that TOML does not allow, but not these.
            let reasons = ["must be quoted", "unclosed", "invalid basic string"];
            let is_refused = reasons
                .iter()
                .any(|reason| error.message().contains(reason));
            // The image's containerd may have started before the file was written.
            let is_read = node
                .boot
                .before_kubeadm
                .mentions("restart containerd", file);
            let severity = if is_refused && is_read {
                Severity::Error
            } else {
                Severity::Warning
            };
            let what = "containerd does not start, because /etc/containerd/config.toml is not TOML";
            (
                error.span().unwrap_or_default().start,
                RULE.finding(severity, "containerd-syntax", what),
            )
        }
    };
    let line = line_at(body.as_bytes(), offset);
    let text = body.lines().nth(line - 1).unwrap_or_default();
    vec![BadValue::at(spot(file, line), text, finding)]
}

fn mirrors_finding() -> Finding {
    RULE.warning(
        "containerd-mirrors",
        "containerd does not load its CRI plugin with both registry mirrors and config_path",
    )
    .with_remedy("Move the mirrors into hosts.toml files under config_path.")
}

/// The offset of the mirrors.
fn mirrors_beside_path(config: &DeTable) -> Option<usize> {
    CRI_PLUGINS.iter().find_map(|plugin| {
        let registry = config
            .get("plugins")?
            .get_ref()
            .get(*plugin)?
            .get_ref()
            .get("registry")?
            .get_ref();
        registry
            .get("config_path")?
            .get_ref()
            .as_str()
            .filter(|path| !path.is_empty())?;
        let mirrors = registry.get("mirrors")?;
        matches!(mirrors.get_ref(), DeValue::Table(table) if !table.is_empty())
            .then(|| mirrors.span().start)
    })
}

/// The cloud provider reads this file as YAML, so a trailing comma does no harm.
fn check_azure_json<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let Some((file, body)) = known_file(node, "/etc/kubernetes/azure.json") else {
        return Vec::new();
    };
    let fault = match yaml::load(&body.replace('\t', " "), Dialect::Go, 1_000) {
        Err(LoadError::Invalid {
            reason,
            line,
            certain: true,
        }) => Some((line, reason.to_owned())),
        Err(_) => None,
        Ok(stream) => AZURE_BOOLEANS.iter().find_map(|key| {
            let value = stream.documents().next()?.get(key)?;
            wrong_type(value, "bool").map(|wanted| (value.line(), format!("{key} is not {wanted}")))
        }),
    };
    let Some((line, reason)) = fault else {
        return Vec::new();
    };
    let what = format!("The cloud provider cannot read /etc/kubernetes/azure.json: {reason}");
    vec![BadValue::at(
        spot(file, line),
        &reason,
        RULE.warning("azure-json", what),
    )]
}

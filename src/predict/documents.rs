//! kubeadm's own sections of a config, as the controller writes them into kubeadm's config file.
//!
//! Jinja reads that text, so its quotes matter: Go doubles an apostrophe, also within `{{ }}`.

use serde_json::{Value, json};

use super::layout::{Compare, Section};
use crate::model::config_spec::ConfigSpec;
use crate::payload::declared::Item;
use crate::payload::kubeadm::{CONFIG_FILE, SENTINEL};

const INDENT: &str = "      ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    /// Without the init configuration, once the cluster has its first node.
    Init {
        is_first_node: bool,
    },
    Join,
}

pub fn command(verb: Verb) -> String {
    match verb {
        Verb::Init { .. } => {
            format!(
                "  - 'kubeadm init --config /run/kubeadm/kubeadm.yaml && echo success > {SENTINEL}'\n"
            )
        }
        Verb::Join => {
            format!(
                "  - kubeadm join --config /run/kubeadm/kubeadm-join-config.yaml && echo success > {SENTINEL}\n"
            )
        }
    }
}

/// The whole entry of `write_files`, with a section for each line.
pub fn file(spec: &ConfigSpec, verb: Verb) -> Vec<Section> {
    let mut sections = Vec::new();
    let suffix = if verb == Verb::Join {
        "-join-config"
    } else {
        ""
    };
    push(
        &mut sections,
        "",
        format!("{CONFIG_FILE}{suffix}.yaml\n    content: |\n"),
    );
    let mut document = |field: &str, kind: &str, value: Option<&Value>| {
        push(
            &mut sections,
            "",
            format!("{INDENT}---\n{INDENT}kind: {kind}\n"),
        );
        let pairs = value.and_then(Value::as_object).into_iter().flatten();
        for (key, value) in pairs.filter(|(key, _)| !["kind", "apiVersion"].contains(&key.as_str()))
        {
            write(
                &mut sections,
                &field_of(field, key),
                format!("{INDENT}{}:", key_text(key)),
                INDENT,
                value,
            );
        }
    };
    match verb {
        Verb::Init { is_first_node } => {
            // The controller overwrites the version with the machine's.
            let mut cluster = spec.cluster_configuration.clone();
            cluster
                .as_mut()
                .and_then(Value::as_object_mut)
                .map(|cluster| cluster.remove("kubernetesVersion"));
            document(
                "clusterConfiguration",
                "ClusterConfiguration",
                cluster.as_ref(),
            );
            if is_first_node {
                document(
                    "initConfiguration",
                    "InitConfiguration",
                    spec.init_configuration.as_ref(),
                );
            }
        }
        Verb::Join => {
            // The controller fills in the CA's hash.
            let mut join = spec.join_configuration.clone();
            if let Some(Value::Object(token)) = join
                .as_mut()
                .and_then(|it| it.pointer_mut("/discovery/bootstrapToken"))
            {
                token.insert("unsafeSkipCAVerification".to_owned(), json!(true));
            }
            document("joinConfiguration", "JoinConfiguration", join.as_ref());
        }
    }
    sections
}

fn push(sections: &mut Vec<Section>, field: &str, text: String) {
    sections.push(Section {
        item: Item::KubeadmFile,
        field: field.to_owned(),
        text,
        compare: Compare::Not,
    });
}

/// `start` is the key or the dash that the value follows, and `indent` that line's indent.
fn write(sections: &mut Vec<Section>, field: &str, start: String, indent: &str, value: &Value) {
    let inner = format!("{indent}  ");
    match value {
        Value::Object(pairs) if !pairs.is_empty() => {
            push(sections, "", start + "\n");
            for (key, value) in pairs {
                write(
                    sections,
                    &field_of(field, key),
                    format!("{inner}{}:", key_text(key)),
                    &inner,
                    value,
                );
            }
        }
        Value::Array(items) if !items.is_empty() => {
            push(sections, "", start + "\n");
            for (index, item) in items.iter().enumerate() {
                write(
                    sections,
                    &format!("{field}[{index}]"),
                    format!("{inner}-"),
                    &inner,
                    item,
                );
            }
        }
        Value::String(text) => push(
            sections,
            field,
            format!("{start} {}\n", scalar(text, &inner)),
        ),
        other => push(sections, field, format!("{start} {other}\n")),
    }
}

/// A key that is not plainly a name is the user's text, as in `password=…`, and is not shown.
fn field_of(parent: &str, key: &str) -> String {
    let is_name = key.len() <= 64
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_name {
        format!("{parent}.{key}")
    } else {
        parent.to_owned()
    }
}

fn key_text(name: &str) -> String {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphabetic());
    if is_plain {
        name.to_owned()
    } else {
        Value::from(name).to_string()
    }
}

/// As Go's YAML libraries write it.
pub fn scalar(text: &str, indent: &str) -> String {
    let is_plain = !text.starts_with(|c: char| " -?:,[]{}#&*!|>'\"%@`".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #");
    if text.contains(|c: char| c.is_control() && c != '\n') || text.is_empty() {
        Value::from(text).to_string()
    } else if text.contains('\n') {
        format!(
            "|2-\n{indent}{}",
            text.replace('\n', &format!("\n{indent}"))
        )
    } else if is_plain && text.contains(['{', '\'']) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}

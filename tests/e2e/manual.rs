//! The reference pages that are made from the programs and the chart.

use std::collections::BTreeMap;

use bootcheck_testbed::process::{program, run};
use bootcheck_testbed::{assert_generated, manifest};
use serde_json::Value;

use crate::chart::render;

const COMMANDS: [(&str, &[&str]); 2] = [
    ("bootcheck", &["check", "audit", "diagnose", "doctor"]),
    ("bootcheck-webhook", &["serve", "gate", "monitor"]),
];
/// The start of the names of each part's roles. The first match counts.
const ROLES: [(&str, &str); 5] = [
    ("bootcheck-injected-gate", "Gate"),
    ("bootcheck-monitor", "Monitor"),
    ("bootcheck-audit", "Audit"),
    ("bootcheck-view", "Viewers"),
    ("bootcheck", "Webhook"),
];

fn page(source: &str, title: &str) -> String {
    format!("<!-- `make accept` writes this page from {source}. -->\n# {title}\n")
}

fn texts(list: &Value) -> Vec<&str> {
    let items = list.as_array().into_iter().flatten();
    items.map(|item| item.as_str().unwrap()).collect()
}

#[test]
fn generated_files_have_every_flag() {
    let mut page = page("each command's --help", "Flags");
    for (name, commands) in COMMANDS {
        for command in commands {
            let help = run(program(name).args([command, "--help"]), "");
            page += &format!("\n## {name} {command}\n\n```text\n");
            for line in help.succeeded().lines().filter(|it| !it.trim().is_empty()) {
                page += &format!("{}\n", line.trim_end());
            }
            page += "```\n";
        }
    }
    assert_generated("docs/flags.md", &page);
}

#[test]
fn generated_files_have_every_alert() {
    let mut page = page("the chart's files/alerts.yaml", "Alerts");
    page += "\n| Alert | Severity | After | Says | What to do |\n|---|---|---|---|---|\n";
    let file = manifest("manifests/chart/files/alerts.yaml").remove(0);
    for rule in file["groups"][0]["rules"].as_array().unwrap() {
        let text = |pointer| rule.pointer(pointer).unwrap().as_str().unwrap();
        let advice = match rule["annotations"].get("runbook_url") {
            Some(_) => "Follow the [runbook](runbook.md).",
            None => text("/annotations/description"),
        };
        let summary = text("/annotations/summary")
            .replace("{{ $labels.", "_")
            .replace("{{ $value", "_count")
            .replace(" }}", "_");
        page += &format!(
            "| `{}` | {} | {} | {summary} | {advice} |\n",
            text("/alert"),
            text("/labels/severity"),
            text("/for")
        );
    }
    assert_generated("docs/alerts.md", &page);
}

#[test]
fn generated_files_have_every_permission() {
    let mut parts: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    let by_default = render(&["--set=gate.enabled=true"]);
    let all = render(&["--set=gate.enabled=true,audit.publish=true,monitor.keepConsoles=1"]);
    for role in all.iter().filter(|it| it["rules"].is_array()) {
        let name = role["metadata"]["name"].as_str().unwrap();
        let (_, part) = ROLES.iter().find(|it| name.starts_with(it.0)).unwrap();
        let is_same = |it: &&Value| it["rules"].is_array() && it["metadata"] == role["metadata"];
        let usual = by_default.iter().find(is_same).unwrap()["rules"].as_array();
        for rule in role["rules"].as_array().unwrap() {
            let mut limits = Vec::new();
            limits.extend(
                role["metadata"]["namespace"]
                    .as_str()
                    .map(|it| format!("in {it}")),
            );
            limits.extend(
                texts(&rule["resourceNames"])
                    .iter()
                    .map(|it| format!("named {it}")),
            );
            if !usual.unwrap().contains(rule) {
                let value = if *part == "Audit" {
                    "audit.publish"
                } else {
                    "monitor.keepConsoles"
                };
                limits.push(format!("with `{value}`"));
            }
            let cells = ["apiGroups", "resources", "verbs"].map(|key| texts(&rule[key]).join(", "));
            let row = format!("| {} | {} |\n", cells.join(" | "), limits.join(", "));
            parts.entry(part).or_default().push(row);
        }
    }
    let mut page = page("the chart's roles", "Permissions");
    page +=
        "\nThis is with the gate on. The chart's `templates/rbac.yaml` says what each is for.\n";
    for (part, rows) in parts {
        page +=
            &format!("\n## {part}\n\n| Group | Resources | Verbs | Only |\n|---|---|---|---|\n");
        page += &rows.concat();
    }
    assert_generated("docs/permissions.md", &page);
}

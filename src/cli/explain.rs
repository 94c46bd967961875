//! `bootcheck explain`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::bail;
use serde_json::json;

use super::report::Format;
use crate::diagnose::causes;
use crate::finding::{Cause, Rule};
use crate::rules;

pub fn run(code: Option<&str>, format: Format) -> anyhow::Result<ExitCode> {
    // A code is often pasted with the brackets that a message puts around it.
    let code = code.map(|code| code.trim_matches(['[', ']']));
    let rules: Vec<_> = code.map_or_else(
        || rules::all().collect(),
        |code| Vec::from_iter(rules::by_code(code)),
    );
    let causes: Vec<_> = code.map_or_else(
        || causes::all().collect(),
        |code| Vec::from_iter(causes::by_code(code)),
    );
    let text = match (format, &rules[..], &causes[..]) {
        (_, [], []) => bail!(
            "there is no code `{}`; `bootcheck explain` lists them",
            code.unwrap_or_default()
        ),
        (Format::Sarif | Format::Github, ..) => bail!("explain prints text or json"),
        (Format::Json, ..) => as_json(&rules, &causes),
        (Format::Text, [rule], []) => describe_rule(rule),
        (Format::Text, [], [cause]) => describe_cause(cause),
        (Format::Text, ..) => list(&rules, &causes),
    };
    drop(std::io::stdout().write_all(text.as_bytes()));
    Ok(ExitCode::SUCCESS)
}

fn as_json(rules: &[&Rule], causes: &[&Cause]) -> String {
    let of_rule = |rule: &&Rule| json!({"code": rule.code, "summary": rule.summary, "detail": rule.detail, "remedy": rule.remedy});
    let of_cause = |cause: &&Cause| json!({"code": cause.code, "summary": cause.summary, "party": cause.party.as_str(), "remedy": cause.remedy});
    let codes: Vec<_> = rules.iter().map(of_rule).collect();
    let causes: Vec<_> = causes.iter().map(of_cause).collect();
    format!(
        "{:#}\n",
        json!({"schemaVersion": 1, "codes": codes, "causes": causes})
    )
}

fn describe_rule(rule: &Rule) -> String {
    let confirmed = rule
        .confirmed_by
        .map(|by| format!("Confirmed by: {by}.\n\n"))
        .unwrap_or_default();
    format!(
        "{}: {}\n\n{}\n\n{confirmed}Remedy: {}\n",
        rule.code, rule.summary, rule.detail, rule.remedy
    )
}

fn describe_cause(cause: &Cause) -> String {
    let what = format!("{}. {}", cause.summary, cause.party.sentence());
    format!(
        "{}: A cause of a missing node\n\n{}\n\nRemedy: {}\n",
        cause.code,
        what.trim_end(),
        cause.remedy
    )
}

fn list(rules: &[&Rule], causes: &[&Cause]) -> String {
    let rules: String = rules
        .iter()
        .map(|rule| format!("{:<27} {}\n", rule.code, rule.summary))
        .collect();
    let causes: String = causes
        .iter()
        .map(|cause| format!("{:<27} {}\n", cause.code, cause.summary))
        .collect();
    format!("{rules}\nCauses of a missing node:\n{causes}")
}

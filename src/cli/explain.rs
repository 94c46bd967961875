//! `bootcheck explain`.

use std::io::Write;
use std::process::ExitCode;

use serde_json::json;

use super::report::Format;
use crate::finding::{Cause, Code};

pub fn run(name: Option<&str>, format: Format) -> anyhow::Result<ExitCode> {
    let (codes, causes) = match name.map(|name| name.trim_matches(['[', ']'])) {
        Some(name) => (Vec::from_iter(Code::parse(name)), Vec::from_iter(Cause::parse(name))),
        None => (Code::ALL.to_vec(), Cause::ALL.to_vec()),
    };
    if let (Some(name), [], []) = (name, &codes[..], &causes[..]) {
        anyhow::bail!("there is no code `{name}`; `bootcheck explain` lists them");
    }
    let text = match (format, &codes[..], &causes[..]) {
        (Format::Sarif | Format::Github, ..) => anyhow::bail!("explain prints text or json"),
        (Format::Json, ..) => {
            let of_code = |code: &Code| json!({"code": code, "summary": code.summary(), "detail": code.detail(), "remedy": code.remedy()});
            let of_cause = |cause: &Cause| json!({"code": cause.as_str(), "summary": cause.clause(), "party": cause.party().as_str(), "remedy": cause.remedy()});
            let codes: Vec<_> = codes.iter().map(of_code).collect();
            let causes: Vec<_> = causes.iter().map(of_cause).collect();
            format!("{:#}\n", json!({"schemaVersion": 1, "codes": codes, "causes": causes}))
        }
        (Format::Text, [code], []) => {
            format!("{code}: {}\n\n{}\n\nRemedy: {}\n", code.summary(), code.detail(), code.remedy())
        }
        (Format::Text, [], [cause]) => {
            let what = format!("A machine has no node, and {}. {}", cause.clause(), cause.party().sentence());
            format!("{}: {}\n\nRemedy: {}\n", cause.as_str(), what.trim_end(), cause.remedy())
        }
        (Format::Text, ..) => {
            let codes: String = codes.iter().map(|code| format!("{code:<23}{}\n", code.summary())).collect();
            let causes: String = causes.iter().map(|it| format!("{:<27} {}\n", it.as_str(), it.clause())).collect();
            format!("{codes}\nCauses of a missing node:\n{causes}")
        }
    };
    drop(std::io::stdout().write_all(text.as_bytes()));
    Ok(ExitCode::SUCCESS)
}

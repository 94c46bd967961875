//! `bootcheck explain`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Context;
use serde_json::json;

use super::report::Format;
use crate::finding::Code;

pub fn run(name: Option<&str>, format: Format) -> anyhow::Result<ExitCode> {
    let unknown = |name| format!("there is no code `{name}`; `bootcheck explain` lists them");
    let code =
        name.map(|name| Code::parse(name.trim_matches(['[', ']'])).with_context(|| unknown(name))).transpose()?;
    let codes = if code.is_some() { code.as_slice() } else { Code::ALL };
    let text = match (format, code) {
        (Format::Sarif, _) => anyhow::bail!("explain prints text or json"),
        (Format::Json, _) => {
            let entry = |code: &Code| json!({"code": code, "summary": code.summary(), "detail": code.detail(), "remedy": code.remedy()});
            format!("{:#}\n", json!({"schemaVersion": 1, "codes": codes.iter().map(entry).collect::<Vec<_>>()}))
        }
        (Format::Text, Some(code)) => {
            format!("{code}: {}\n\n{}\n\nRemedy: {}\n", code.summary(), code.detail(), code.remedy())
        }
        (Format::Text, None) => codes.iter().map(|code| format!("{code:<23}{}\n", code.summary())).collect(),
    };
    drop(std::io::stdout().write_all(text.as_bytes()));
    Ok(ExitCode::SUCCESS)
}

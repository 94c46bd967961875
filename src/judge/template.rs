//! A payload under a jinja header: is it valid, and is what it renders to?

use std::borrow::Cow;

use super::reading::{Reading, with_line_as_field};
use super::{Guest, Provider};
use crate::finding::{Code, Doubt, Finding, has_error};
use crate::judge::jinja::{Engine, Fault, Rendered, STAND_INS, Template};
use crate::judge::yaml;
use crate::text::line_at;

/// Renders `text`, which begins with its header line, and hands the result to `read_rendered`.
pub fn read(text: &str, reading: &mut Reading, read_rendered: fn(&[u8], &mut Reading)) {
    let body = text.split_once('\n').map_or("", |(_, body)| body);
    let body = match memchr::memchr(b'\r', body.as_bytes()) {
        Some(_) => Cow::Owned(body.replace("\r\n", "\n").replace('\r', "\n")),
        None => Cow::Borrowed(body),
    };
    let line_of = |offset| line_at(body.as_bytes(), offset) + 1;
    let engine = if reading.guest == Guest::Linux { Engine::CloudInit } else { Engine::Cloudbase };
    let (rendered, template) = match Template::parse(&body, engine)
        .and_then(|it| Ok((it.render(STAND_INS[0], &mut reading.budget)?, it)))
    {
        Ok(both) => both,
        Err(Fault::TooComplex) => {
            return reading.unverified("its template is too complex or cannot be evaluated without the VM");
        }
        Err(Fault::Invalid { reason, offset }) => {
            let message = format!("cannot be rendered by jinja, so none of it runs: {reason}");
            let mut finding = Finding::error(Code::TemplateInvalid, reason, message).at_line(line_of(offset));
            if reason.contains("backslash") {
                finding.remedy = format!("Use single quotes inside a command's {{{{ }}}}. {}", finding.remedy).into();
            }
            return reading.add(with_line_as_field(finding, text.as_bytes()));
        }
    };

    if let Some(offset) = template.first_undefined() {
        let message = "prints a name that the guest does not define, which becomes CI_MISSING_JINJA_VAR/…";
        reading.add(Finding::warning(Code::TemplateAltersText, "undefined-name", message).at_line(line_of(offset)));
    }
    // A person who writes a template may mean a comment; one who declares a file does not.
    let is_declared = text.starts_with(super::kubeadm::PREAMBLE) || reading.provider.is_some_and(Provider::is_kubeadm);
    if let Some(&offset) = template.comments.iter().find(|&&offset| is_declared || body[..offset].ends_with('$')) {
        let message = "loses the text between {# and #}, which jinja takes for a comment";
        reading.add(Finding::warning(Code::TemplateAltersText, "comment", message).at_line(line_of(offset)));
    }

    let findings = judge_rendered(&rendered, reading, read_rendered);
    let fails_with = |stand_in: &&'static str| {
        template
            .render(stand_in, &mut reading.budget)
            .is_ok_and(|other| has_error(&judge_rendered(&other, reading, read_rendered)))
    };
    let is_certain = !has_error(&findings)
        || (rendered.is_exact && (!rendered.varies || STAND_INS[1..].iter().all(fails_with)))
        || prints_control_character(&template, &findings);
    for mut finding in findings {
        finding.line = finding.line.and_then(|line| template.source_line(&rendered, line)).map(|line| line + 1);
        if !is_certain && finding.is_error() {
            finding.doubt = Some(Doubt::Rendering);
        }
        reading.add(finding);
    }
}

fn judge_rendered(rendered: &Rendered, reading: &mut Reading, read: fn(&[u8], &mut Reading)) -> Vec<Finding> {
    let bytes = rendered.text.as_bytes();
    if super::entry::blank(bytes).is_some() {
        return vec![Finding::error(Code::Empty, "header-only", "is empty after its jinja header")];
    }
    // A short template can print much, and each rendering is parsed.
    reading.findings_of(|reading| {
        if bytes.len() > super::gzip::MAX_DOCUMENT {
            reading.unverified("its template prints too much");
        } else if reading.spend(bytes.len(), "its template prints too much") {
            read(bytes, reading);
        }
    })
}

/// However the statements run, a control character outside all of them reaches the YAML reader.
fn prints_control_character(template: &Template, findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.code() == Code::SyntaxInvalid)
        && template.fixed_text().any(|(text, _)| yaml::first_unprintable(text).is_some())
}

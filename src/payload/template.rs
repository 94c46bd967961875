//! A payload under a jinja header: is it valid, and is what it renders to?

use std::borrow::Cow;

use super::reading::Reading;
use super::{Guest, Provider};
use crate::finding::{Code, Finding, Severity, has_error};
use crate::jinja::{Engine, Fault, Rendered, STAND_INS, Template};
use crate::text::line_at;
use crate::yaml;

/// Renders `text`, which begins with its header line, and hands the result to `read_rendered`.
pub fn read(text: &str, reading: &mut Reading, read_rendered: fn(&[u8], &mut Reading)) {
    let body = text.split_once('\n').map_or("", |(_, body)| body);
    let body = match memchr::memchr(b'\r', body.as_bytes()) {
        Some(_) => Cow::Owned(body.replace("\r\n", "\n").replace('\r', "\n")),
        None => Cow::Borrowed(body),
    };
    let line_of = |offset| line_at(body.as_bytes(), offset) + 1;
    let engine = if reading.guest == Guest::Linux { Engine::CloudInit } else { Engine::Cloudbase };
    let (rendered, template) = match Template::parse(&body, engine).and_then(|it| Ok((it.render(STAND_INS[0])?, it))) {
        Ok(both) => both,
        Err(Fault::TooComplex) => {
            return reading.unverified("its template is too complex or cannot be evaluated without the VM");
        }
        Err(Fault::Invalid { reason, offset }) => {
            let message = format!("cannot be rendered by jinja, so none of it runs: {reason}");
            let mut finding = Finding::error(Code::TemplateInvalid, message).at_line(line_of(offset));
            if reason.contains("backslash") {
                finding.remedy = format!("Use single quotes inside a command's {{{{ }}}}. {}", finding.remedy);
            }
            return reading.add(finding);
        }
    };

    let mut alters =
        |offset, how| reading.add(Finding::warning(Code::TemplateAltersText, how).at_line(line_of(offset)));
    if let Some(offset) = template.first_undefined() {
        alters(offset, "prints a name that the guest does not define, which becomes CI_MISSING_JINJA_VAR/…");
    }
    // A person who writes a template may mean a comment; one who declares a file does not.
    let is_declared =
        text.starts_with(super::kubeadm::PREAMBLE) || reading.expectation.provider.is_some_and(Provider::is_kubeadm);
    if let Some(&offset) = template.comments.iter().find(|&&offset| is_declared || body[..offset].ends_with('$')) {
        let message = "loses the text between {# and #}, which jinja takes for a comment";
        reading.add(Finding::warning(Code::TemplateAltersText, message).at_line(line_of(offset)));
    }

    let mut findings = judge_rendered(&rendered, reading, read_rendered);
    let is_certain = !has_error(&findings)
        || rendered.is_exact
            && STAND_INS[1..].iter().filter(|_| rendered.varies).all(|stand_in| {
                template.render(stand_in).is_ok_and(|other| has_error(&judge_rendered(&other, reading, read_rendered)))
            })
        || prints_control_character(&template, &findings);
    for mut finding in findings.drain(..) {
        finding.line = finding.line.and_then(|line| template.source_line(&rendered, line)).map(|line| line + 1);
        if !is_certain && finding.is_error() {
            finding.severity = Severity::Warning;
            finding.message += ", if its template renders on the VM as it does here";
        }
        reading.add(finding);
    }
}

fn judge_rendered(rendered: &Rendered, reading: &mut Reading, read: fn(&[u8], &mut Reading)) -> Vec<Finding> {
    let bytes = rendered.text.as_bytes();
    if let Some(finding) = super::judge::blank(bytes) {
        return vec![Finding { message: "is empty after its jinja header".into(), ..finding }];
    }
    // A short template can print much, and each rendering is parsed.
    match reading.budget.checked_sub(bytes.len()).filter(|_| bytes.len() <= super::gzip::MAX_DOCUMENT) {
        Some(left) => {
            reading.budget = left;
            reading.aside(|reading| read(bytes, reading))
        }
        None => reading.aside(|reading| reading.unverified("its template prints too much")),
    }
}

/// However the statements run, a control character outside all of them reaches the YAML reader.
fn prints_control_character(template: &Template, findings: &[Finding]) -> bool {
    findings.iter().any(|finding| finding.code == Code::SyntaxInvalid)
        && template.fixed_text().any(|(text, _)| yaml::first_unprintable(text).is_some())
}

//! A payload under a jinja header: is it valid, and is what it renders to?

use std::borrow::Cow;

use super::reading::{Reading, with_line_as_field};
use super::{Guest, Provider};
use crate::finding::{Code, Doubt, Finding};
use crate::judge::jinja::{Agent, Engine, Fault, Rendered, STAND_INS, Template};
use crate::judge::yaml;
use crate::text::{Pattern, line_at, pattern};

const UNDEFINED_NAME: &str = "undefined-name";
pub const NOT_RUN: &str = "not-run";

type ReadRendered = fn(&[u8], &mut Reading);

/// Renders `text`, which begins with its header line, and hands the result to `read_rendered`.
pub fn read(text: &str, reading: &mut Reading, read_rendered: ReadRendered) {
    let agent = if reading.guest == Guest::Linux { Agent::CloudInit } else { Agent::Cloudbase };
    let mut may_read_absent_key = false;
    let mut findings = reading.findings_of(|reading| {
        may_read_absent_key = read_with(Engine { agent, has_exact_metadata: false }, text, reading, read_rendered);
    });
    // What only the exact metadata shows is a guest rule, which the servers may not refuse yet.
    if may_read_absent_key {
        let engine = Engine { agent, has_exact_metadata: true };
        let exact = reading.findings_of(|reading| _ = read_with(engine, text, reading, read_rendered));
        findings.retain(|finding| !finding.is_about_guest());
        let is_new =
            |finding: &Finding| findings.iter().all(|known| known.fault != finding.fault || known.line != finding.line);
        let new: Vec<_> = exact.into_iter().filter(is_new).filter_map(as_guest_rule).collect();
        findings.extend(new);
    }
    findings.into_iter().for_each(|finding| reading.add(finding));
}

fn as_guest_rule(finding: Finding) -> Option<Finding> {
    let new = match (finding.code(), finding.fault.rule) {
        (Code::TemplateInvalid, _) => {
            let message =
                "cannot be rendered by jinja, so none of it runs: a tag uses a key that Azure's metadata does not have";
            Finding::error(Code::MetadataUndefined, "used", message)
        }
        (_, UNDEFINED_NAME) => {
            let message = "prints a key that Azure's metadata does not have, which becomes CI_MISSING_JINJA_VAR/…";
            Finding::warning(Code::MetadataUndefined, "printed", message)
        }
        _ => return finding.is_about_guest().then_some(finding),
    };
    Some(new.at(finding.fault.field).at_line(finding.line?))
}

/// Says whether exact metadata could give another result.
fn read_with(engine: Engine, text: &str, reading: &mut Reading, read_rendered: ReadRendered) -> bool {
    let body = text.split_once('\n').map_or("", |(_, body)| body);
    let body = match memchr::memchr(b'\r', body.as_bytes()) {
        Some(_) => Cow::Owned(body.replace("\r\n", "\n").replace('\r', "\n")),
        None => Cow::Borrowed(body),
    };
    let line_of = |offset| line_at(body.as_bytes(), offset) + 1;
    let (rendered, template) = match Template::parse(&body, engine)
        .and_then(|it| Ok((it.render(STAND_INS[0], &mut reading.budget)?, it)))
    {
        Ok(both) => both,
        Err(Fault::TooComplex) => {
            reading.unverified("its template is too complex or cannot be evaluated without the VM");
            return true;
        }
        Err(Fault::UnknownCost) => {
            let message = "was not judged in full, because bootcheck does not run jinja whose cost it cannot tell";
            reading.warning(Code::Unverified, NOT_RUN, message);
            return true;
        }
        Err(Fault::Invalid { reason, offset }) => {
            let message = format!("cannot be rendered by jinja, so none of it runs: {reason}");
            let mut finding = Finding::error(Code::TemplateInvalid, reason, message).at_line(line_of(offset));
            if reason.contains("backslash") {
                finding.remedy = format!("Use single quotes inside a command's {{{{ }}}}. {}", finding.remedy).into();
            }
            reading.add(with_line_as_field(finding, text.as_bytes()));
            return false;
        }
    };

    if let Some(offset) = template.first_undefined() {
        let message = "prints a name that the guest does not define, which becomes CI_MISSING_JINJA_VAR/…";
        reading.add(Finding::warning(Code::TemplateAltersText, UNDEFINED_NAME, message).at_line(line_of(offset)));
    }
    // A person who writes a template may mean a comment; one who declares a file does not.
    let is_declared = text.starts_with(super::kubeadm::PREAMBLE) || reading.provider.is_some_and(Provider::is_kubeadm);
    if let Some(&offset) = template.comments.iter().find(|&&offset| is_declared || body[..offset].ends_with('$')) {
        let message = "loses the text between {# and #}, which jinja takes for a comment";
        reading.add(Finding::warning(Code::TemplateAltersText, "comment", message).at_line(line_of(offset)));
    }

    if let Some(&offset) = template.lost_line_breaks.iter().find(|&&offset| is_declared && joins_lines(&body, offset)) {
        let message = "has two lines of a file joined, because jinja removes the line break after a tag";
        reading.add(Finding::warning(Code::ContentSwallowed, "line-break", message).at_line(line_of(offset - 1)));
    }

    let findings = judge_rendered(&rendered, reading, read_rendered);
    // A fault must show whatever shape the VM's values have. A guest rule's is no proof of another's.
    let (mut always_fails, mut is_always_refused) = (rendered.is_exact, rendered.is_exact);
    for stand_in in STAND_INS.into_iter().skip(1) {
        if !always_fails || !rendered.varies || !findings.iter().any(Finding::is_error) {
            break;
        }
        let other = template.render(stand_in, &mut reading.budget);
        let found = other.map(|other| judge_rendered(&other, reading, read_rendered)).unwrap_or_default();
        always_fails &= found.iter().any(Finding::is_error);
        is_always_refused &= found.iter().any(|finding| finding.is_error() && !finding.is_about_guest());
    }
    is_always_refused |= prints_control_character(&template, &findings);
    for mut finding in findings {
        finding.line = finding.line.and_then(|line| template.source_line(&rendered, line)).map(|line| line + 1);
        if finding.is_error() && !(if finding.is_about_guest() { always_fails } else { is_always_refused }) {
            finding.doubt = Some(Doubt::Rendering);
        }
        reading.add(finding);
    }
    template.may_read_absent_key()
}

/// Whether both lines around `offset` hold a file's text. A tag on a line of its own is meant to vanish.
fn joins_lines(body: &str, offset: usize) -> bool {
    static TAG: Pattern = Pattern::new(|| pattern(r"\{%.*?%\}|\{#.*?#\}"));
    let has_text = |line: &str| line.starts_with("      ") && !TAG.replace_all(line, "").trim().is_empty();
    body[..offset].lines().next_back().is_some_and(has_text) && body[offset..].lines().next().is_some_and(has_text)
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

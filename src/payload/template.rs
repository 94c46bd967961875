//! A document under a jinja header, and what it renders to.

use super::document::{Document, Jinja, Rendering};
use super::flaws::{BadSyntax, Emptiness, Limit};
use super::header;
use super::kubeadm::PREAMBLE;
use super::provider::Provider;
use super::reader::Reader;
use crate::syntax::jinja::{Agent, Engine, Rendered, Template, TemplateError};
use crate::syntax::{gzip, yaml};
use crate::text::{Pattern, line_at, pattern};

type ReadRendered = fn(&[u8], &mut Reader);

/// A template that has been rendered.
struct Run<'a> {
    template: Template<'a>,
    rendered: Rendered,
}

/// Renders `text`, which begins with its header line, and hands the result to `read_rendered`.
///
/// It is first rendered as if Azure's metadata had every key.
/// What goes wrong only with the exact metadata is then known to come from an absent key.
pub fn read(text: &str, reader: &mut Reader, read_rendered: ReadRendered) {
    let source = source_of(text);
    let is_from_controller =
        text.starts_with(PREAMBLE) || reader.provenance.provider.is_some_and(Provider::is_kubeadm);
    let mut jinja = Jinja {
        is_from_controller,
        ..Jinja::default()
    };
    let lenient = match run(&source, false, reader) {
        Ok(run) => Some(run),
        Err(TemplateError::Invalid { reason, offset }) => {
            jinja.error = Some((reason, line_of(&source, offset)));
            reader.document.jinja = Some(Box::new(jinja));
            return;
        }
        Err(TemplateError::TooComplex) => {
            reader.stop_at(Limit::TemplateNeedsVm);
            None
        }
        Err(TemplateError::UnknownCost) => {
            reader.stop_at(Limit::TemplateCostUnknown);
            None
        }
    };
    if let Some(run) = &lenient {
        note_lost_text(&run.template, &source, &mut jinja);
    }

    let may_read_absent_key = lenient
        .as_ref()
        .is_none_or(|run| run.template.may_read_absent_key());
    let needs_exact_run = may_read_absent_key && reader.assumed.has_exact_metadata;
    let exact = if needs_exact_run {
        run_with_exact_metadata(&source, &mut jinja, reader)
    } else {
        None
    };

    let depends_on_values = lenient.iter().chain(&exact).any(|run| run.rendered.varies);
    let is_exact = lenient
        .iter()
        .chain(&exact)
        .all(|run| run.rendered.is_exact);
    if let Some(Run { template, rendered }) = exact.or(lenient) {
        let document = reader
            .inner_document(|reader| read_result(rendered.text.as_bytes(), reader, read_rendered));
        let always_breaks_yaml = has_fixed_control_character(&template, &document);
        jinja.rendering = Some(Rendering {
            document,
            is_exact,
            depends_on_values,
            always_breaks_yaml,
            source,
            rendered,
        });
    }
    reader.document.jinja = Some(Box::new(jinja));
}

/// What Jinja2 is given: the text after the header, with line feeds as its only line breaks.
fn source_of(text: &str) -> String {
    let body = text.split_once('\n').map_or("", |(_, body)| body);
    if body.contains('\r') {
        body.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        body.to_owned()
    }
}

/// The document's line for an offset in the source.
fn line_of(source: &str, offset: usize) -> usize {
    line_at(source.as_bytes(), offset) + 1
}

fn run<'a>(
    source: &'a str,
    has_exact_metadata: bool,
    reader: &mut Reader,
) -> Result<Run<'a>, TemplateError> {
    let agent = if reader.is_linux() {
        Agent::CloudInit
    } else {
        Agent::Cloudbase
    };
    let template = Template::parse(
        source,
        Engine {
            agent,
            has_exact_metadata,
        },
    )?;
    let rendered = template.render(reader.assumed.value, &mut reader.budget)?;
    Ok(Run { template, rendered })
}

fn run_with_exact_metadata<'a>(
    source: &'a str,
    jinja: &mut Jinja,
    reader: &mut Reader,
) -> Option<Run<'a>> {
    match run(source, true, reader) {
        Ok(run) => {
            let line = run
                .template
                .first_undefined()
                .map(|offset| line_of(source, offset));
            jinja.prints_absent_key = line.filter(|_| line != jinja.prints_undefined_name);
            Some(run)
        }
        Err(TemplateError::Invalid { offset, .. }) => {
            jinja.uses_absent_key = Some(line_of(source, offset));
            None
        }
        Err(_) => None,
    }
}

fn note_lost_text(template: &Template, source: &str, jinja: &mut Jinja) {
    let line = |offset: &usize| line_of(source, *offset);
    jinja.prints_undefined_name = template.first_undefined().as_ref().map(line);
    jinja.first_comment = template.comments.first().map(line);
    jinja.first_comment_after_dollar = template
        .comments
        .iter()
        .find(|offset| source[..**offset].ends_with('$'))
        .map(line);
    let joint = template
        .lost_line_breaks
        .iter()
        .find(|offset| joins_lines(source, **offset));
    jinja.first_joined_line = joint.map(|offset| line(&(offset - 1)));
}

/// Whether both lines around `offset` hold a file's text.
/// A tag on a line of its own is meant to vanish.
fn joins_lines(source: &str, offset: usize) -> bool {
    static TAG: Pattern = Pattern::new(|| pattern(r"\{%.*?%\}|\{#.*?#\}"));
    let has_text =
        |line: &str| line.starts_with("      ") && !TAG.replace_all(line, "").trim().is_empty();
    let (before, after) = source.split_at(offset);
    before.lines().next_back().is_some_and(has_text) && after.lines().next().is_some_and(has_text)
}

fn read_result(bytes: &[u8], reader: &mut Reader, read_rendered: ReadRendered) {
    const WHAT: &str = "rendered template";
    if header::blank(bytes).is_some() {
        reader.document.emptiness = Some(Emptiness::AfterHeader);
    } else if bytes.len() > gzip::MAX_DOCUMENT {
        reader.stop_at(Limit::Size(WHAT));
    } else if reader.spend(bytes.len(), WHAT) {
        read_rendered(bytes, reader);
    }
}

fn has_fixed_control_character(template: &Template, rendered: &Document) -> bool {
    matches!(rendered.bad_syntax, Some(BadSyntax::Yaml { .. }))
        && template
            .fixed_text()
            .any(|text| yaml::first_unprintable(text).is_some())
}

//! Builds a tree from parser events, and applies the checks of PyYAML's composer and constructor.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, Tag};

use super::quirks::Quirks;
use super::tree::{Node, Stream, Value};
use super::{Dialect, characters, scalar};

/// About those of a worker's payload.
const USUAL_NODES: usize = 128;
const SAFE_TAGS: [&str; 12] = [
    "binary",
    "bool",
    "float",
    "int",
    "map",
    "null",
    "omap",
    "pairs",
    "seq",
    "set",
    "str",
    "timestamp",
];

/// Where and why loading stopped, before it is weighed against the guest's loader.
pub(super) enum Stop {
    Unprintable(usize),
    Parser(ScanError),
    /// A rule of the guest's loader that YAML 1.2 does not have, with the line.
    Rule(&'static str, usize),
    TooComplex,
}

pub enum Piece<'a> {
    /// A map in a list that is a document, or is a document's `items`.
    Item(Node<'a>),
    Document(Node<'a>),
}

/// What becomes of a piece that has been handed over.
#[derive(PartialEq, Eq)]
pub enum Next {
    Forget,
    /// An item stays in its document.
    Keep,
    Stop,
}

/// `nodes` counts those that were read, whatever the outcome.
pub(super) fn build<'t>(
    text: &'t str,
    dialect: Dialect,
    max_nodes: usize,
    nodes: &mut usize,
) -> Result<Stream<'t>, Stop> {
    check_printable(text)?;
    let mut builder = Builder::new(text, dialect);
    let mut quirks = Quirks::default();
    builder.stream.nodes.reserve(USUAL_NODES);
    for step in events(text) {
        let (event, span) = step.map_err(Stop::Parser)?;
        *nodes += 1;
        if *nodes > max_nodes {
            return Err(Stop::TooComplex);
        }
        quirks.take(&event, span, text, dialect);
        builder
            .take(event, span)
            .map_err(|reason| Stop::Rule(reason, span.start.line()))?;
    }
    if dialect == Dialect::PyYaml
        && memchr::memchr(b'\t', text.as_bytes()).is_some()
        && let Some(offset) = characters::first_stray_tab(text, &builder.delimited_scalars)
    {
        let line = crate::text::line_at(text.as_bytes(), offset);
        return Err(Stop::Rule("a tab stands where only spaces may", line));
    }
    if dialect != Dialect::Go {
        check_maps(&builder.stream)?;
    }
    Ok(Stream {
        quirk: quirks.finish(text, dialect),
        ..builder.stream
    })
}

/// Hands over each item of a document's list as it ends,
/// and then the document without those that were taken.
pub(super) fn build_in_pieces(
    text: &str,
    max_nodes: usize,
    mut take: impl FnMut(Piece) -> Next,
) -> Result<(), Stop> {
    check_printable(text)?;
    let mut builder = Builder::new(text, Dialect::Go);
    for step in events(text) {
        let (event, span) = step.map_err(Stop::Parser)?;
        let ends_map = if matches!(event, Event::MappingEnd { .. }) {
            builder.open.last().copied()
        } else {
            None
        };
        let ends_document = matches!(event, Event::DocumentEnd { .. });
        builder
            .take(event, span)
            .map_err(|reason| Stop::Rule(reason, span.start.line()))?;
        if builder.stream.nodes.len() > max_nodes {
            return Err(Stop::TooComplex);
        }
        if let Some(item) = ends_map
            && builder.is_in_list()
        {
            match take(Piece::Item(builder.stream.node(item))) {
                Next::Forget => builder.forget_item(item),
                Next::Keep => {}
                Next::Stop => break,
            }
        } else if ends_document {
            if builder
                .stream
                .documents()
                .any(|document| take(Piece::Document(document)) == Next::Stop)
            {
                break;
            }
            builder = Builder::new(text, Dialect::Go);
        }
    }
    Ok(())
}

fn check_printable(text: &str) -> Result<(), Stop> {
    match characters::first_unprintable(text) {
        Some(offset) => Err(Stop::Unprintable(offset)),
        None => Ok(()),
    }
}

fn events(text: &str) -> impl Iterator<Item = Result<(Event<'_>, Span), ScanError>> {
    let options = granit_parser::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
        bom_inside_document_as_content: true,
        emit_anchor_events: true,
    };
    Parser::new_from_str_with_options(text, options)
}

struct Builder<'a> {
    text: &'a str,
    dialect: Dialect,
    stream: Stream<'a>,
    open: Vec<usize>,
    anchors: HashMap<usize, usize>,
    last_anchored: Option<usize>,
    anchor_names: HashSet<Cow<'a, str>>,
    delimited_scalars: Vec<Range<usize>>,
}

type Checked<T = ()> = Result<T, &'static str>;

impl<'a> Builder<'a> {
    fn new(text: &'a str, dialect: Dialect) -> Self {
        Self {
            text,
            dialect,
            stream: Stream::default(),
            open: Vec::new(),
            anchors: HashMap::new(),
            last_anchored: None,
            anchor_names: HashSet::new(),
            delimited_scalars: Vec::new(),
        }
    }

    /// Whether the innermost open node is a list that is the document, or the document's `items`.
    fn is_in_list(&self) -> bool {
        let is_list = |index| matches!(self.stream.node(index).value(), Value::List(_));
        let last_key = |map| {
            self.stream
                .node(map)
                .pairs()
                .next_back()
                .and_then(|(key, _)| key.text())
        };
        // kubectl writes the kind after the items.
        let may_be_list = |map| {
            let kind = self
                .stream
                .node(map)
                .pairs()
                .take(8)
                .find(|(key, _)| key.text() == Some("kind"));
            kind.and_then(|(_, kind)| kind.text())
                .is_none_or(|kind| kind.ends_with("List"))
        };
        match self.open[..] {
            [list] => is_list(list),
            [document, list] => {
                is_list(list) && last_key(document) == Some("items") && may_be_list(document)
            }
            _ => false,
        }
    }

    /// Its nodes stay if an alias may yet refer to one.
    fn forget_item(&mut self, item: usize) {
        if let Some(Value::List(items)) =
            self.open.last().map(|&list| &mut self.stream.nodes[list].0)
        {
            items.pop();
        }
        if self.last_anchored < Some(item) {
            self.stream.nodes.truncate(item);
            let blocks = &mut self.stream.literal_blocks;
            blocks.truncate(blocks.partition_point(|&block| block < item));
        }
    }

    fn take(&mut self, event: Event<'a>, span: Span) -> Checked {
        let is_python = self.dialect != Dialect::Go;
        match event {
            Event::DocumentStart { .. } if is_python && !self.stream.roots.is_empty() => {
                return Err("a second document begins");
            }
            Event::Anchor { name, .. } if is_python && !self.anchor_names.insert(name.clone()) => {
                return Err("an anchor is defined twice");
            }
            Event::Anchor { name, .. }
                if is_python
                    && name.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)) =>
            {
                return Err("a value starts with &, which makes it an anchor");
            }
            Event::Scalar {
                value,
                anchor_id: 0,
                tag: None,
                ..
            } if is_python && self.is_omitted_key(&value, span) => {
                return Err("a colon has no key before it");
            }
            Event::Alias { anchor_id, .. } => {
                let index = *self
                    .anchors
                    .get(&anchor_id)
                    .ok_or("a * refers to no anchor")?;
                self.attach(index);
            }
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                if is_python && !matches!(style, ScalarStyle::Plain { .. }) {
                    self.delimited_scalars.extend(span.byte_range());
                }
                let value = self.scalar(value, style, tag.as_deref())?;
                let index = self.add(value, anchor_id, span);
                self.stream
                    .literal_blocks
                    .extend(matches!(style, ScalarStyle::Literal { .. }).then_some(index));
            }
            Event::SequenceStart { anchor_id, tag, .. } => {
                self.open(Value::List(Vec::new()), anchor_id, tag.as_deref(), span)?;
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                self.open(Value::Map(Vec::new()), anchor_id, tag.as_deref(), span)?;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => drop(self.open.pop()),
            _ => {}
        }
        Ok(())
    }

    fn scalar(
        &self,
        text: Cow<'a, str>,
        style: ScalarStyle,
        tag: Option<&Tag>,
    ) -> Checked<Value<'a>> {
        let value = match self.tag_name(tag)?.as_deref() {
            Some("str") => return Ok(Value::Text(text)),
            Some("binary")
                if !text.is_ascii()
                    || crate::syntax::python::decode_base64_as_python(text.as_bytes())
                        .is_none() =>
            {
                return Err("a !!binary value is not base64");
            }
            Some("binary") => Value::Binary(text),
            Some("int")
                if text.is_ascii() && !text.contains(|c: char| c.is_ascii_digit() || c == 'x') =>
            {
                return Err("a tag does not fit its value");
            }
            Some("seq" | "map" | "set" | "omap" | "pairs") => {
                return Err("a tag does not fit its value");
            }
            Some(_) => Value::Other,
            None if matches!(style, ScalarStyle::Plain { .. }) => scalar::resolve(text),
            None => return Ok(Value::Text(text)),
        };
        match &value {
            Value::MergeKey if !self.expects_key() && self.dialect == Dialect::Go => {
                Ok(Value::Text("<<".into()))
            }
            _ if self.dialect == Dialect::Go => Ok(value),
            Value::Date(text) if scalar::is_impossible_date(text) => Err("a date does not exist"),
            Value::MergeKey if !self.expects_key() => Err("a bare << stands as a value"),
            Value::Text(text) if text == "=" && !self.expects_key() => {
                Err("a bare = stands as a value")
            }
            _ => Ok(value),
        }
    }

    /// The tag's name within `!!`, or an error for one that the loader does not know.
    fn tag_name(&self, tag: Option<&Tag>) -> Checked<Option<String>> {
        let Some(tag) = tag.map(|tag| [tag.handle(), tag.suffix()].concat()) else {
            return Ok(None);
        };
        match tag.strip_prefix("tag:yaml.org,2002:") {
            _ if tag == "!" => Ok(None),
            Some(name) if SAFE_TAGS.contains(&name) || name == "merge" || name == "value" => {
                Ok(Some(name.to_owned()))
            }
            Some(name) if self.dialect == Dialect::LibYaml && name.starts_with("python/") => {
                Ok(Some(name.to_owned()))
            }
            _ if self.dialect == Dialect::Go => Ok(None),
            _ => Err("a value starts with !, which makes it an unknown tag"),
        }
    }

    /// YAML 1.1 lets a key be left out only after a `?`, which a comment may hide from this check.
    fn is_omitted_key(&self, value: &str, span: Span) -> bool {
        let Some((before, after)) = span
            .start
            .byte_offset()
            .and_then(|offset| self.text.split_at_checked(offset))
        else {
            return false;
        };
        if !matches!(value, "" | "~") || !after.starts_with(':') || !self.expects_key() {
            return false;
        }
        // Looking back over one long line for each of its keys would take quadratic time.
        let near = &before[before.floor_char_boundary(before.len().saturating_sub(1_024))..];
        let last_line = near.trim_end().rsplit_once('\n').map(|(_, line)| line);
        last_line
            .or((near.len() == before.len()).then_some(near.trim_end()))
            .is_some_and(|line| !line.ends_with('?') && !line.contains('#'))
    }

    fn expects_key(&self) -> bool {
        let parent = self
            .open
            .last()
            .map(|&index| self.stream.node(index).value());
        matches!(parent, Some(Value::Map(children)) if children.len().is_multiple_of(2))
    }

    fn open(
        &mut self,
        collection: Value<'a>,
        anchor: usize,
        tag: Option<&Tag>,
        span: Span,
    ) -> Checked {
        self.tag_name(tag)?;
        let index = self.add(collection, anchor, span);
        self.open.push(index);
        Ok(())
    }

    fn add(&mut self, value: Value<'a>, anchor: usize, span: Span) -> usize {
        let index = self.stream.nodes.len();
        self.stream.nodes.push((value, span.start.line()));
        if anchor != 0 {
            self.anchors.insert(anchor, index);
            self.last_anchored = Some(index);
        }
        self.attach(index);
        index
    }

    fn attach(&mut self, index: usize) {
        match self
            .open
            .last()
            .map(|&parent| &mut self.stream.nodes[parent].0)
        {
            Some(Value::List(children) | Value::Map(children)) => children.push(index),
            _ => self.stream.roots.push(index),
        }
    }
}

/// Python cannot hash a list or a map, which is what an unrendered `{{ name }}` becomes.
fn check_maps(stream: &Stream) -> Result<(), Stop> {
    for (key, value) in (0..stream.nodes.len()).flat_map(|index| stream.node(index).pairs()) {
        let reason = match (key.value(), value.value()) {
            (Value::List(_) | Value::Map(_), _) => {
                "a list or a map stands as a key, as an unquoted {{ }} does"
            }
            (Value::MergeKey, Value::Map(_)) => continue,
            (Value::MergeKey, Value::List(_))
                if value.items().take(64).all(|item| item.is_map()) =>
            {
                continue;
            }
            (Value::MergeKey, _) => "<< merges something that is not a map",
            _ => continue,
        };
        return Err(Stop::Rule(reason, key.line()));
    }
    Ok(())
}

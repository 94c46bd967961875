//! Splits a template into text, comments and tags, with `trim_blocks` on as both guests have it.

use std::ops::Range;

use memchr::memmem;

use super::token::{Token, read_tag};
use super::{Stop, TemplateError, is_space};

pub enum Segment<'a> {
    Text(Range<usize>),
    Comment,
    Output(Vec<Token<'a>>),
    Statement(Vec<Token<'a>>),
}

/// Calls `take` with each segment and the offset at which it begins.
pub fn scan<'a>(
    source: &'a str,
    mut take: impl FnMut(Segment<'a>, usize) -> Result<(), Stop>,
) -> Result<(), TemplateError> {
    let mut at = 0;
    while at < source.len() {
        let opener = memchr::memchr_iter(b'{', &source.as_bytes()[at..])
            .map(|found| at + found)
            .find(|&found| matches!(source.as_bytes().get(found + 1), Some(b'{' | b'%' | b'#')))
            .unwrap_or(source.len());
        take(text_before(source, at, opener), at).map_err(|stop| stop.at(at))?;
        if opener == source.len() {
            break;
        }
        let (segment, end) = read_construct(source, opener).map_err(|stop| stop.at(opener))?;
        take(segment, opener).map_err(|stop| stop.at(opener))?;
        at = end;
    }
    Ok(())
}

/// The text up to `opener`, less the white space that a `-` in the opener removes.
fn text_before(source: &str, from: usize, opener: usize) -> Segment<'static> {
    let text = &source[from..opener];
    let strips = source.as_bytes().get(opener + 2) == Some(&b'-');
    Segment::Text(
        from..from
            + if strips {
                text.trim_end_matches(is_space).len()
            } else {
                text.len()
            },
    )
}

fn inside(source: &str, opener: usize) -> usize {
    opener
        + 2
        + usize::from(matches!(
            source.as_bytes().get(opener + 2),
            Some(b'-' | b'+')
        ))
}

fn read_construct(source: &str, opener: usize) -> Result<(Segment<'_>, usize), Stop> {
    let start = inside(source, opener);
    // The last line break is dropped before scanning, and an opener at the very end is forgiven.
    let at_end = |offset: usize| matches!(&source[offset..], "" | "\n");
    match source.as_bytes()[opener + 1] {
        b'#' => match memmem::find(&source.as_bytes()[start..], b"#}") {
            Some(length) => {
                let signed = source[start..start + length].ends_with(['-', '+']);
                Ok((
                    Segment::Comment,
                    after_closer(source, start + length - usize::from(signed), true),
                ))
            }
            None if at_end(start) => Ok((Segment::Comment, source.len())),
            None => Err(Stop::Invalid(
                "{# opens a comment that is never closed, as bash's ${#name} does",
            )),
        },
        b'{' => {
            let (tokens, closer) = read_tag(source, start, "}}")?;
            Ok((Segment::Output(tokens), after_closer(source, closer, false)))
        }
        _ => {
            let Some(closer) =
                keyword_tag(source, opener, "raw").filter(|&at| !source[at..].starts_with('+'))
            else {
                let (tokens, closer) = read_tag(source, start, "%}")?;
                return Ok((
                    Segment::Statement(tokens),
                    after_closer(source, closer, true),
                ));
            };
            let body = after_closer(source, closer, false);
            let end = memmem::find_iter(&source.as_bytes()[body..], b"{%").find_map(|found| {
                Some((body + found, keyword_tag(source, body + found, "endraw")?))
            });
            match end {
                Some((end, closer)) => Ok((
                    text_before(source, body, end),
                    after_closer(source, closer, true),
                )),
                None if at_end(body) => Ok((Segment::Text(body..body), source.len())),
                None => Err(Stop::Invalid("{% raw %} has no {% endraw %}")),
            }
        }
    }
}

/// The offset of the closer, if the tag at `opener` holds just `keyword`.
fn keyword_tag(source: &str, opener: usize, keyword: &str) -> Option<usize> {
    let rest = source[inside(source, opener)..]
        .trim_start_matches(is_space)
        .strip_prefix(keyword)?;
    let rest = rest.trim_start_matches(is_space);
    rest.strip_prefix(['-', '+'])
        .unwrap_or(rest)
        .starts_with("%}")
        .then_some(source.len() - rest.len())
}

fn after_closer(source: &str, closer: usize, eats_line_break: bool) -> usize {
    let rest = match source.as_bytes()[closer] {
        b'-' => source[closer + 3..].trim_start_matches(is_space),
        b'+' => &source[closer + 3..],
        _ => {
            let rest = &source[closer + 2..];
            if eats_line_break {
                rest.strip_prefix('\n').unwrap_or(rest)
            } else {
                rest
            }
        }
    };
    source.len() - rest.len()
}

//! A stream of JSON objects, lists and arrays.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Deserializer;
use serde_json::value::RawValue;

use super::entry::{
    Entry, ItemType, MAX_LIST_DEPTH, MAX_VALUES, Place, TOO_MANY_VALUES, hand_over, has_config,
    item_type, not_an_object,
};
use crate::lenient::{Text, for_each_item};
use crate::syntax::yaml::{self, Dialect};
use crate::text::line_at;

pub fn check_syntax(text: &str) -> Result<(), String> {
    match Deserializer::from_str(text)
        .into_iter::<IgnoredAny>()
        .find_map(Result::err)
    {
        None => Ok(()),
        Some(error) if error.is_eof() => Err("the JSON ends before it closes".to_owned()),
        Some(error) => Err(format!(
            "line {}, column {}: the JSON is not valid",
            error.line(),
            error.column()
        )),
    }
}

/// The syntax has been checked.
pub fn read(text: &str, take: &mut dyn FnMut(Entry)) -> Result<(), String> {
    let mut reader = Reader {
        rest: text,
        line: 1,
        take,
    };
    let mut documents = Deserializer::from_str(text)
        .into_iter::<&RawValue>()
        .map_while(Result::ok);
    documents.try_for_each(|document| reader.add(document.get(), None, 0))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct List<'a> {
    api_version: Text,
    kind: Text,
    #[serde(borrow)]
    items: Option<&'a RawValue>,
}

struct Reader<'a> {
    /// The file from the start of the last value on, and that start's line.
    rest: &'a str,
    line: usize,
    take: &'a mut dyn FnMut(Entry),
}

impl<'a> Reader<'a> {
    /// `json` is a part of `self.rest`.
    fn add(&mut self, json: &'a str, list: ItemType, depth: usize) -> Result<(), String> {
        let passed = json.as_ptr().addr() - self.rest.as_ptr().addr();
        self.line += line_at(self.rest.as_bytes(), passed) - 1;
        self.rest = &self.rest[passed..];
        match json.as_bytes() {
            _ if depth > MAX_LIST_DEPTH => {
                Err(format!("line {}: lists nest too deeply", self.line))
            }
            b"null" => Ok(()),
            [b'[', ..] => for_each_item(json, |item| self.add(item, None, depth + 1)),
            [b'{', ..] => match serde_json::from_str(json) {
                Ok(List {
                    api_version,
                    kind,
                    items: Some(items),
                }) if kind.ends_with("List") => for_each_item(items.get(), |item| {
                    self.add(item, item_type(&api_version, &kind), depth + 1)
                }),
                _ => self.add_object(json, list),
            },
            _ => Err(not_an_object(self.line)),
        }
    }

    fn add_object(&mut self, json: &str, list: ItemType) -> Result<(), String> {
        let line = self.line;
        if memchr::memchr3_iter(b',', b'{', b'[', json.as_bytes()).count() > MAX_VALUES {
            return Err(format!("line {line}: an object has {TOO_MANY_VALUES}"));
        }
        let value: serde_json::Value = serde_json::from_str(json).map_err(|_| {
            format!("line {line}: the JSON nests too deeply, or holds a bad number or escape")
        })?;
        // JSON is YAML, whose parser knows lines. Only configs are worth a second parse.
        let located = if value["kind"]
            .as_str()
            .or(list.map(|(_, kind)| kind))
            .is_some_and(has_config)
        {
            yaml::load(json, Dialect::Go, 2 * MAX_VALUES).ok()
        } else {
            None
        };
        let node = located
            .as_ref()
            .and_then(|stream| stream.documents().next());
        hand_over(
            value,
            Place {
                node,
                offset: line - 1,
                line,
            },
            list,
            self.take,
        )
    }
}

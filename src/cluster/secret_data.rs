//! A Secret's `data` or `stringData`.

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::lenient::Text;

/// A key that is present with null is `Some(Value::Null)`.
#[derive(Clone, Default)]
pub struct SecretData {
    pub value: Option<Value>,
    pub user_data: Option<Value>,
    /// The other keys. A private key's text is never kept.
    pub others: Vec<(String, Option<String>)>,
}

impl<'de> Deserialize<'de> for SecretData {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for SecretData {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "value" => self.value = Some(map.next_value()?),
                "userData" => self.user_data = Some(map.next_value()?),
                _ if key.ends_with(".key") => {
                    map.next_value::<IgnoredAny>()?;
                    self.others.push((key, None));
                }
                _ => self.others.push((key, Some(map.next_value::<Text>()?.0))),
            }
        }
        Ok(self)
    }
}

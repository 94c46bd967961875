//! Limits on what a ClusterClass may build. A short class can describe a huge value.

use serde_json::Value;

/// About what a value takes in memory, besides its text.
pub const NODE: usize = 64;

pub fn size_of_json(value: &Value) -> usize {
    NODE + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size_of_json).sum(),
        Value::Object(pairs) => pairs
            .iter()
            .map(|(key, value)| NODE + key.len() + size_of_json(value))
            .sum(),
        _ => 0,
    }
}

/// The bytes that may still be copied.
pub struct Room(usize);

impl Default for Room {
    /// Many times what fits in a payload.
    fn default() -> Self {
        Self(1 << 20)
    }
}

impl Room {
    /// `None` if a copy does not fit, and then no later one does.
    pub fn copy(&mut self, value: &Value) -> Option<Value> {
        self.take(if self.0 == 0 { 0 } else { size_of_json(value) })?;
        Some(value.clone())
    }

    pub fn take(&mut self, bytes: usize) -> Option<()> {
        self.0 = self.0.saturating_sub(bytes);
        (self.0 > 0).then_some(())
    }
}

//! Keeps the key out of all that is shown or stored, though the server may echo it.

use serde_json::Value;

const MASK: &str = "[redacted]";

/// A shorter key is a placeholder such as `none`, and masking that word would change answers.
const SHORTEST_REAL_KEY: usize = 8;

pub(super) struct Secret(Option<String>);

impl Secret {
    pub(super) fn new(key: Option<&str>) -> Self {
        Self(key.map(str::to_owned))
    }

    /// What to hide in a model's own words.
    pub(super) fn unless_placeholder(&self) -> Self {
        Self::new(self.0.as_deref().filter(|key| key.len() >= SHORTEST_REAL_KEY))
    }

    pub(super) fn hide(&self, text: &str) -> String {
        let Some(key) = &self.0 else { return text.to_owned() };
        // The text may itself be JSON, as a tool call's arguments are.
        let escaped = key.replace('\\', r"\\").replace('"', r#"\""#);
        let mut spellings = vec![escaped.replace('/', r"\/"), escaped, key.clone()];
        spellings.dedup();
        spellings.iter().fold(text.to_owned(), |text, spelling| text.replace(spelling, MASK))
    }

    pub(super) fn hide_within(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.hide(&text).into(),
            Value::Array(items) => items.into_iter().map(|item| self.hide_within(item)).collect(),
            Value::Object(fields) => fields
                .into_iter()
                .map(|(name, value)| (self.hide(&name), self.hide_within(value)))
                .collect(),
            other => other,
        }
    }
}

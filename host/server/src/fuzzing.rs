//! Exposes private parsers to the fuzz targets.

use crate::query;

/// Returns the model's own words in an OpenRLHF query.
pub fn response<'a>(query: &'a str, prompt: &str) -> Option<&'a str> {
    query::after_prompt(query, prompt).map(query::without_end_tokens)
}

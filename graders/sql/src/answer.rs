//! Finds the query in a reply.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::iter;

use gradebox_sdk::Json;

use crate::prose;
use crate::token::{Kind, opening};

/// The keys that hold the query in a reply that is a JSON object, best first.
const JSON_KEYS: [&str; 5] = ["sql", "sql_query", "query", "final_answer", "answer"];

pub(crate) struct Answer<'a> {
    pub(crate) sql: Cow<'a, str>,
    /// The slice of the reply that it was read from.
    pub(crate) source: &'a str,
}

/// The last fenced query, or else the query of a JSON reply, or else the one in the prose.
pub(crate) fn find(reply: &str) -> Option<Answer<'_>> {
    let as_written = |source| Answer { sql: Cow::Borrowed(source), source };
    // Of equal keys, `max_by_key` takes the last.
    let fenced = fences(reply)
        .filter_map(|block| {
            let answer = in_json(block).unwrap_or_else(|| as_written(block));
            Some((opening(&answer.sql)?, answer))
        })
        .max_by_key(|(kind, _)| *kind);
    match fenced {
        Some((Kind::Query, answer)) => Some(answer),
        _ => in_json(reply.trim()).or_else(|| prose::find(reply).map(as_written)),
    }
}

/// The content of each fenced block. One that is never closed runs to the end.
fn fences(reply: &str) -> impl Iterator<Item = &str> {
    let fence = if reply.contains("```") { "```" } else { "~~~" };
    let mut rest = reply;
    iter::from_fn(move || {
        let inside = rest.split_once(fence)?.1.trim_start_matches(['`', '~']);
        let (block, after) = inside.split_once(fence).unwrap_or((inside, ""));
        rest = after.trim_start_matches(['`', '~']);
        Some(without_language(block).trim())
    })
}

fn without_language(block: &str) -> &str {
    if opening(block).is_some() {
        return block;
    }
    block.trim_start_matches(' ').trim_start_matches(|c: char| c.is_ascii_alphanumeric())
}

fn in_json(source: &str) -> Option<Answer<'_>> {
    if !source.starts_with('{') || source.len() > 1 << 20 {
        return None;
    }
    let fields: BTreeMap<String, Json> = gradebox_sdk::config::parse(source).ok()?;
    let sql = JSON_KEYS.iter().find_map(|wanted| {
        let (_, value) = fields.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted))?;
        value.parse::<String>().ok().filter(|sql| opening(sql).is_some())
    })?;
    Some(Answer { sql: Cow::Owned(sql), source })
}

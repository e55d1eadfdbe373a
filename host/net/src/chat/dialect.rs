//! Servers differ in what they accept. This finds out, and remembers.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};

use reqwest::StatusCode;
use url::Url;

use super::Request;

/// How a request is worded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Dialect {
    /// OpenAI's reasoning models reject `max_tokens`. It is still the first choice elsewhere,
    /// because a server that does not know the newer name ignores it and sets no limit.
    pub(super) max_completion_tokens: bool,
    pub(super) without_schema: bool,
}

impl Dialect {
    /// What to try after this failure, best first. Neither change is ever undone.
    pub(super) fn alternatives(
        self,
        status: Option<StatusCode>,
        message: &str,
    ) -> impl Iterator<Item = Self> {
        let message = message.to_lowercase();
        let names_schema = ["schema", "response_format", "output_config", "grammar"]
            .iter()
            .any(|word| message.contains(word));
        // A rejection need not say what it rejects. Some servers report one as their own fault.
        let (rename, drop_schema) = match status.map(|status| status.as_u16()) {
            Some(400 | 422) => (message.contains("max_completion_tokens"), true),
            Some(500 | 501) => (false, names_schema),
            _ => (false, false),
        };
        let renamed = rename.then_some(Self { max_completion_tokens: true, ..self });
        renamed.into_iter().chain(drop_schema.then_some(Self { without_schema: true, ..self }))
    }
}

/// The dialects that have worked, by model and schema: a server may reject only one of either.
pub(super) struct Dialects {
    first: Dialect,
    hasher: RandomState,
    learnt: Mutex<HashMap<u64, Dialect>>,
}

impl Dialects {
    pub(super) fn new(address: &Url) -> Self {
        let is_openai = address.domain().is_some_and(|name| name.ends_with(".openai.com"));
        let first = Dialect { max_completion_tokens: is_openai, without_schema: false };
        Self { first, hasher: RandomState::new(), learnt: Mutex::default() }
    }

    pub(super) fn recall(&self, request: &Request) -> Dialect {
        let learnt = self.learnt.lock().unwrap_or_else(PoisonError::into_inner);
        learnt.get(&self.key(request)).copied().unwrap_or(self.first)
    }

    pub(super) fn remember(&self, request: &Request, dialect: Dialect) {
        if dialect != self.first {
            let mut learnt = self.learnt.lock().unwrap_or_else(PoisonError::into_inner);
            learnt.insert(self.key(request), dialect);
        }
    }

    fn key(&self, request: &Request) -> u64 {
        self.hasher.hash_one((&request.model, &request.reply_schema))
    }
}

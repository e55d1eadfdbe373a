//! What [`Sample::judge`](crate::Sample::judge) takes and gives.

use crate::Json;

/// A question for the judge.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Question {
    /// The conversation so far.
    pub messages: Vec<(Role, String)>,
    /// A JSON Schema for the reply, which may still not follow it.
    pub reply_schema: Option<Json>,
    /// Lowers the suite's limit on the length of the reply.
    pub max_tokens: Option<u32>,
}

/// Who says a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Instructions.
    System,
    /// The one who asks.
    User,
    /// The judge.
    Assistant,
}

/// The judge's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// What it said.
    pub text: String,
    /// Why it stopped.
    pub finish: Finish,
}

/// Why a judge stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    /// It had said everything.
    Complete,
    /// It reached its limit of tokens.
    Truncated,
    /// The model or its provider declined to answer.
    Refused,
}

impl<T: Into<String>> From<T> for Question {
    fn from(text: T) -> Self {
        Self { messages: vec![(Role::User, text.into())], ..Self::default() }
    }
}

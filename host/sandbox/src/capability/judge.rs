//! A call never waits for a judge, since it holds an instance and its backstop is running. It ends
//! at the first question that has no reply yet. A plugin asks the same questions whenever it is given
//! the same replies, so the caller fetches that one and grades again.

use crate::bindings::imports::judge;
use crate::state::State;
use crate::{Capability, Failure, FailureKind};

/// What a grader asks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// Each role, as chat APIs name it, with its text.
    pub messages: Vec<(&'static str, String)>,
    /// It is meant to be a JSON Schema, which is not checked here.
    pub reply_schema: Option<String>,
    /// Lowers the suite's limit on the length of the reply.
    pub max_tokens: Option<u32>,
}

/// What a judge said.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the contract describes each one")]
pub enum Reply {
    Complete(String),
    Truncated(String),
    Refused(String),
}

impl Question {
    /// The length of all its text.
    pub fn bytes(&self) -> usize {
        self.messages.iter().map(|(_, text)| text).chain(&self.reply_schema).map(String::len).sum()
    }
}

impl judge::Host for State {
    fn ask(&mut self, question: judge::Question) -> wasmtime::Result<judge::Reply> {
        let replies = self.access()?.judge.clone().ok_or_else(|| Capability::Judge.refusal())?;
        let question = Question::from(question);
        self.host.charge(question.bytes())?;
        let Some(reply) = replies.get(self.answered) else {
            self.unanswered = Some(question);
            return Err(Failure::new(FailureKind::Judge, "the judge has not replied").into());
        };
        self.answered += 1;
        let (text, finish) = match reply.clone() {
            Reply::Complete(text) => (text, judge::Finish::Complete),
            Reply::Truncated(text) => (text, judge::Finish::Truncated),
            Reply::Refused(text) => (text, judge::Finish::Refused),
        };
        self.host.charge(text.len())?;
        Ok(judge::Reply { text, finish })
    }
}

impl From<judge::Question> for Question {
    fn from(question: judge::Question) -> Self {
        let role = |role| match role {
            judge::Role::System => "system",
            judge::Role::User => "user",
            judge::Role::Assistant => "assistant",
        };
        let messages =
            question.messages.into_iter().map(|message| (role(message.role), message.content));
        Self {
            messages: messages.collect(),
            reply_schema: question.reply_schema,
            max_tokens: question.max_tokens,
        }
    }
}

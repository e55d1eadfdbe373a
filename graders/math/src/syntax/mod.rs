//! Reads LaTeX, Unicode and plain-text maths.

mod arithmetic;
mod lexer;
mod literal;
mod parser;
mod preamble;
mod primary;
mod signs;
mod vocabulary;

pub(crate) use vocabulary::is_prose;

use crate::tree::Node;

/// How to take what is ambiguous.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// `100,200` is one number, and `5 m` a product.
    Usual,
    /// `100,200` is two numbers, and `5 m` a length.
    Variant,
}

/// The tree of `text`, if all of it is maths or all of it is words.
pub(crate) fn parse(text: &str, dialect: Dialect) -> Option<Node> {
    parser::Parser::new(lexer::tokens(text, dialect)?).whole()
}

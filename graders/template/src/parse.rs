//! Reads an expression, with Python's syntax and precedence.

use gradebox_sdk::Result;

use crate::expression::Expression::{self, Apply, Literal, Name};
use crate::number;
use crate::value::Value;

/// Bounds the depth of every recursion over an expression.
const MOST_TOKENS: usize = 256;
pub(crate) const KEYWORDS: [&str; 7] = ["and", "or", "not", "if", "else", "True", "False"];

// How tightly operators bind.
const NOT: u8 = 4;
const COMPARISON: u8 = 5;
const SIGN: u8 = 8;

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "if" => 1,
        "or" => 2,
        "and" => 3,
        "==" | "!=" | "<" | "<=" | ">" | ">=" => COMPARISON,
        "+" | "-" => 6,
        "*" | "/" | "//" | "%" => 7,
        "**" => 9,
        _ => return None,
    })
}

pub(crate) fn whole(source: &str) -> Result<Expression> {
    match prefix(source)? {
        (expression, "") => Ok(expression),
        (_, rest) => Err(unexpected(token(rest), "an operator").into()),
    }
}

/// The expression that `source` starts with, and what follows it.
pub(crate) fn prefix(source: &str) -> Result<(Expression, &str)> {
    let mut parser = Parser { rest: source.trim_start(), taken: 0 };
    Ok((parser.expression(0)?, parser.rest))
}

pub(crate) fn starts_name(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_'
}

fn token(text: &str) -> &str {
    let Some(first) = text.chars().next() else { return "" };
    let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
    let length = if matches!(first, '\'' | '"') {
        text[1..].find(first).map_or(1, |end| end + 2)
    } else if in_word(first) {
        let signs_exponent = |at: usize| !starts_name(first) && text[..at].ends_with(['e', 'E']);
        let continues = |at, c| in_word(c) || (matches!(c, '+' | '-') && signs_exponent(at));
        text.char_indices().find(|&(at, c)| !continues(at, c)).map_or(text.len(), |(at, _)| at)
    } else if text.get(..2).and_then(precedence).is_some() {
        2
    } else {
        first.len_utf8()
    };
    &text[..length]
}

fn unexpected(found: &str, wanted: &str) -> String {
    let python = match found {
        "" => return format!("expected {wanted} at the end"),
        "^" => "**",
        "=" => "==",
        "&" => "and",
        "|" => "or",
        "!" => "not",
        _ => return format!("expected {wanted}, not `{found}`"),
    };
    format!("`{found}` is not an operator: write `{python}`")
}

struct Parser<'a> {
    rest: &'a str,
    taken: usize,
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> Result<&'a str> {
        self.taken += 1;
        if self.taken > MOST_TOKENS {
            return Err(format!("over {MOST_TOKENS} tokens: move a part to `derived`").into());
        }
        let token = token(self.rest);
        self.rest = self.rest[token.len()..].trim_start();
        Ok(token)
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        let found = self.take()?;
        if found == wanted { Ok(()) } else { Err(unexpected(found, &format!("`{wanted}`")).into()) }
    }

    fn next_precedence(&self) -> Option<u8> {
        precedence(token(self.rest))
    }

    /// Takes operators that bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: u8) -> Result<Expression> {
        let mut left = self.operand()?;
        while let Some(level) = self.next_precedence().filter(|&level| level >= loosest) {
            left = if level == COMPARISON {
                let mut links = Vec::new();
                while self.next_precedence() == Some(COMPARISON) {
                    links.push((self.take()?.to_owned(), self.expression(level + 1)?));
                }
                Expression::Compare(Box::new(left), links)
            } else {
                let operator = self.take()?;
                let right = self.expression(if operator == "**" { SIGN } else { level + 1 })?;
                let mut operands = vec![left, right];
                if operator == "if" {
                    self.expect("else")?;
                    operands.push(self.expression(level)?);
                }
                Apply(operator.to_owned(), operands)
            };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression> {
        let word = self.take()?;
        Ok(match word {
            "not" => Apply(word.into(), vec![self.expression(NOT)?]),
            "-" | "+" => Apply(word.into(), vec![self.expression(SIGN)?]),
            "True" | "False" => Literal(Value::Boolean(word == "True")),
            "(" => self.expression(0).and_then(|inner| self.expect(")").map(|()| inner))?,
            "'" | "\"" => return Err(format!("a {word} is never closed").into()),
            _ if word.starts_with(['\'', '"']) => {
                Literal(Value::Text(word[1..word.len() - 1].into()))
            }
            _ if word.starts_with(|c: char| c.is_ascii_digit() || c == '.') => {
                Literal(Value::Number(number::read(word)?))
            }
            _ if !word.starts_with(starts_name) || KEYWORDS.contains(&word) => {
                return Err(unexpected(word, "a value").into());
            }
            _ if token(self.rest) == "(" => {
                let mut arguments = Vec::new();
                while arguments.is_empty() || token(self.rest) == "," {
                    self.take()?;
                    arguments.push(self.expression(0)?);
                }
                self.expect(")")?;
                Apply(word.into(), arguments)
            }
            _ => Name(word.into()),
        })
    }
}

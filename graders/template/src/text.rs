//! Text with placeholders, written as in a Python f-string.

use gradebox_sdk::Result;

use crate::expression::Expression;
use crate::level::Level;
use crate::value::{Scope, Type, Types, Value};
use crate::{At, number, parse};

pub(crate) struct Text(Vec<Part>);

enum Part {
    Plain(String),
    /// With the places to round to, if it ends in `:.2f` or the like.
    Placeholder(Expression, Option<u8>),
}

impl Text {
    pub(crate) fn new(mut rest: &str, types: &Types) -> Result<Self> {
        let mut parts = Vec::new();
        while let Some(at) = rest.find(['{', '}']) {
            let (brace, after) = rest[at..].split_at(1);
            parts.push(Part::Plain(rest[..at].into()));
            let part;
            (part, rest) = if let Some(after) = after.strip_prefix(brace) {
                (Part::Plain(brace.into()), after)
            } else if brace == "}" {
                return Err("a `}` closes nothing: write `}}` for a plain brace".into());
            } else {
                placeholder(after, types).map_err(|error| {
                    let source = after.split_inclusive('}').next().unwrap_or_default();
                    format!("in `{{{source}`: {error} (for a plain brace, write `{{{{`)")
                })?
            };
            parts.push(part);
        }
        parts.push(Part::Plain(rest.into()));
        Ok(Self(parts))
    }

    pub(crate) fn fill(&self, scope: &Scope, level: &Level) -> Result<String> {
        let fill = |part: &Part| match part {
            Part::Plain(text) => Ok(text.clone()),
            Part::Placeholder(expression, places) => {
                Ok(match (expression.evaluate(scope)?, places, expression) {
                    (Value::Number(x), &Some(n), _) => number::write(&number::round(&x, n)?, n),
                    (Value::Number(x), None, Expression::Name(name)) => {
                        number::write(&x, level.places(name))
                    }
                    (value, ..) => value.to_string(),
                })
            }
        };
        self.0.iter().map(fill).collect()
    }
}

fn placeholder<'a>(source: &'a str, types: &Types) -> Result<(Part, &'a str)> {
    let (expression, rest) = parse::prefix(source)?;
    let (format, rest) = rest.split_once('}').ok_or("it is never closed")?;
    expression.check(types)?;
    if format.is_empty() {
        return Ok((Part::Placeholder(expression, None), rest));
    }
    let places =
        format.strip_prefix(":.").and_then(|digits| digits.strip_suffix('f')?.parse().ok());
    let places = places.ok_or("expected an operator, `}` or a format such as `:.2f`").at(format)?;
    expression.require(Type::Number, format, types)?;
    Ok((Part::Placeholder(expression, Some(places)), rest))
}

//! Checks an expression's types, and computes its value.

use gradebox_sdk::Result;
use num_integer::Integer;
use num_traits::{Signed, Zero};

use crate::number::{self, Number};
use crate::value::{Scope, Type, Types, Value};

const FUNCTIONS: &str = "abs(x), ceil(x), floor(x), round(x), round(x, places), and min, max, gcd and lcm of two or more";

pub(crate) enum Expression {
    Literal(Value),
    Name(String),
    /// An operator or a function. The operands of `if` are in the order written.
    Apply(String, Vec<Self>),
    /// A chain such as `0 < a <= b`.
    Compare(Box<Self>, Vec<(String, Self)>),
}

impl Expression {
    pub(crate) fn names(&self) -> Vec<&str> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Name(name) => vec![name],
            Self::Apply(_, operands) => operands.iter().flat_map(Self::names).collect(),
            Self::Compare(first, links) => {
                links.iter().flat_map(|(_, next)| next.names()).chain(first.names()).collect()
            }
        }
    }

    pub(crate) fn check(&self, types: &Types) -> Result<Type> {
        match self {
            Self::Literal(value) => Ok(value.kind()),
            Self::Name(name) => types.get(name).copied().ok_or_else(|| {
                let known: Vec<_> = types.keys().map(String::as_str).collect();
                format!("unknown name `{name}`; the names here are [{}]", known.join(", ")).into()
            }),
            Self::Compare(first, links) => {
                let kind = first.check(types)?;
                links
                    .iter()
                    .try_for_each(|(operator, next)| next.require(kind, operator, types))?;
                Ok(Type::Boolean)
            }
            Self::Apply(operator, operands) => {
                let kind = match (operator.as_str(), operands.as_slice()) {
                    ("if", [then, condition, otherwise]) => {
                        condition.require(Type::Boolean, "if", types)?;
                        let kind = then.check(types)?;
                        return otherwise.require(kind, "else", types).map(|()| kind);
                    }
                    ("and" | "or" | "not", _) => Type::Boolean,
                    ("+" | "-" | "*" | "/" | "//" | "%" | "**", _)
                    | ("abs" | "ceil" | "floor" | "round", [_])
                    | ("round", [_, _])
                    | ("min" | "max" | "gcd" | "lcm", [_, _, ..]) => Type::Number,
                    _ => {
                        let call = format!("{operator}({})", vec!["_"; operands.len()].join(", "));
                        return Err(format!("no function `{call}`; there are {FUNCTIONS}").into());
                    }
                };
                operands.iter().try_for_each(|operand| operand.require(kind, operator, types))?;
                Ok(kind)
            }
        }
    }

    pub(crate) fn require(&self, wanted: Type, user: &str, types: &Types) -> Result<()> {
        match self.check(types)? {
            found if found == wanted => Ok(()),
            found => Err(format!("`{user}` needs {wanted}, not {found}").into()),
        }
    }

    pub(crate) fn holds(&self, scope: &Scope) -> Result<bool> {
        Ok(self.evaluate(scope)? == Value::Boolean(true))
    }

    /// The expression must have passed [`Self::check`].
    pub(crate) fn evaluate(&self, scope: &Scope) -> Result<Value> {
        Ok(match self {
            Self::Literal(value) => value.clone(),
            Self::Name(name) => scope.get(name).ok_or("a name has no value")?.clone()?,
            Self::Compare(first, links) => {
                let mut left = first.evaluate(scope)?;
                for (operator, next) in links {
                    let right = next.evaluate(scope)?;
                    if !compare(&left, operator, &right) {
                        return Ok(Value::Boolean(false));
                    }
                    left = right;
                }
                Value::Boolean(true)
            }
            Self::Apply(operator, operands) => match (operator.as_str(), operands.as_slice()) {
                ("if", [then, condition, otherwise]) => {
                    if condition.holds(scope)? { then } else { otherwise }.evaluate(scope)?
                }
                ("and", [a, b]) => Value::Boolean(a.holds(scope)? && b.holds(scope)?),
                ("or", [a, b]) => Value::Boolean(a.holds(scope)? || b.holds(scope)?),
                ("not", [a]) => Value::Boolean(!a.holds(scope)?),
                _ => {
                    let numbers = operands.iter().map(|x| x.evaluate(scope)?.into_number());
                    Value::Number(calculate(operator, &numbers.collect::<Result<Vec<_>>>()?)?)
                }
            },
        })
    }
}

fn compare(left: &Value, operator: &str, right: &Value) -> bool {
    match operator {
        "==" => left == right,
        "!=" => left != right,
        "<" => left < right,
        "<=" => left <= right,
        ">" => left > right,
        _ => left >= right,
    }
}

fn calculate(operator: &str, numbers: &[Number]) -> Result<Number> {
    let whole = |number| number::whole(number, "an argument of `gcd` or `lcm`");
    number::bounded(match (operator, numbers) {
        ("/" | "//" | "%", [_, b]) if b.is_zero() => return Err(number::BY_ZERO.into()),
        ("+", [a]) => a.clone(),
        ("-", [a]) => -a,
        ("+", [a, b]) => a + b,
        ("-", [a, b]) => a - b,
        ("*", [a, b]) => a * b,
        ("/", [a, b]) => a / b,
        ("//", [a, b]) => (a / b).floor(),
        ("%", [a, b]) => a - b * (a / b).floor(),
        ("**", [a, b]) => number::power(a, b)?,
        ("abs", [a]) => a.abs(),
        ("ceil", [a]) => a.ceil(),
        ("floor", [a]) => a.floor(),
        ("round", [a]) => number::round(a, 0)?,
        ("round", [a, b]) => number::round(a, number::whole(b, "the places of `round`")?)?,
        ("min", [a, b]) => a.min(b).clone(),
        ("max", [a, b]) => a.max(b).clone(),
        ("gcd", [a, b]) => whole(a)?.gcd(&whole(b)?).into(),
        ("lcm", [a, b]) => whole(a)?.lcm(&whole(b)?).into(),
        (_, [first, rest @ ..]) if rest.len() > 1 => {
            rest.iter().try_fold(first.clone(), |a, b| calculate(operator, &[a, b.clone()]))?
        }
        _ => return Err(format!("`{operator}` has the wrong number of arguments").into()),
    })
}

//! JSON values that compare by meaning, for graders.
//!
//! `serde_json::Value` rounds big integers to doubles, and tells `1.0` from `1`. Here a number is
//! an exact decimal. Parsing bounds depth and size, so code that walks a [`Value`] may recurse.
//!
//! ```
//! use gradebox_json_value::Value;
//!
//! assert_eq!(Value::parse(r#"{"a": 1.0, "b": 2}"#), Value::parse(r#"{"b": 2, "a": 1}"#));
//! assert_ne!(Value::parse("18446744073709551617"), Value::parse("18446744073709551616"));
//! ```

mod difference;
mod number;
mod parse;
pub mod pointer;
mod value;

#[cfg(test)]
mod tests;

pub use difference::{ExtraKeys, difference};
pub use number::Number;
pub use parse::{Fault, ParseError};
pub use value::{Object, Value};

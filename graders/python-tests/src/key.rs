//! The shapes in which data sets give their tests.

use gradebox_sdk::{Json, Result};
use serde::Serialize;
use serde_json::Value;

#[derive(Debug, Default, PartialEq, Serialize)]
pub(crate) struct Tests {
    pub(crate) entry_point: Option<String>,
    /// Run once, before the tests.
    pub(crate) setup: String,
    /// Each is one test: an assert, or a module that defines `check`.
    pub(crate) sources: Vec<String>,
    /// Each is one test: standard input, and what should be printed.
    pub(crate) pairs: Vec<(String, String)>,
}

const SHAPES: &str = "`expected` must be {\"test\", \"entry_point\"}, a list of asserts, or a list of {\"input\", \"output\"}";

impl Tests {
    pub(crate) fn read(key: &Json) -> Result<Self> {
        let key: Value = key.parse()?;
        let first_of = |names: &[&str]| {
            names.iter().find_map(|name| key.get(name).filter(|value| !value.is_null()))
        };
        let mut tests =
            Self { entry_point: key["entry_point"].as_str().map(Into::into), ..Self::default() };
        for setup in
            ["test_imports", "setup", "test_setup_code"].iter().flat_map(|name| items(&key[name]))
        {
            tests.setup += &format!("{}\n", setup.as_str().ok_or(SHAPES)?);
        }
        let (inputs, outputs) = (items(&key["inputs"]), items(&key["outputs"]));
        if inputs.len() != outputs.len() {
            return Err("`expected` has not as many `outputs` as `inputs`".into());
        }
        for (input, output) in inputs.iter().zip(outputs) {
            tests.pairs.push(pair(input, output)?);
        }
        let listed = if key.is_object() {
            first_of(&["test", "tests", "test_list", "asserts"])
        } else {
            Some(&key)
        };
        for test in listed.into_iter().flat_map(items) {
            let either =
                |names: [&str; 2]| names.iter().find_map(|name| test.get(name)).ok_or(SHAPES);
            match test.as_str() {
                Some(source) => tests.sources.push(source.into()),
                None => tests
                    .pairs
                    .push(pair(either(["input", "stdin"])?, either(["output", "stdout"])?)?),
            }
        }
        if tests.sources.is_empty() == tests.pairs.is_empty() {
            return Err(SHAPES.into());
        }
        Ok(tests)
    }
}

fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        item => std::slice::from_ref(item),
    }
}

fn pair(input: &Value, output: &Value) -> Result<(String, String)> {
    let texts =
        input.as_str().zip(output.as_str()).ok_or("the input and output of a test must be text")?;
    Ok((texts.0.into(), texts.1.into()))
}

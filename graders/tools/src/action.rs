//! A call as a suite's author describes it.

use std::fmt;

use gradebox_json_value::Value;
use gradebox_sdk::Result;

/// What data sets call a call's arguments.
const ARGUMENT_KEYS: [&str; 3] = ["arguments", "kwargs", "args"];

pub(crate) struct Action {
    pub(crate) name: String,
    /// `None` stands for any arguments.
    pub(crate) arguments: Option<Value>,
}

impl Action {
    pub(crate) fn read(value: &Value) -> Result<Self> {
        let name = value.get("name").unwrap_or(value).as_str().filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| format!("{} names no tool", value.quote()))?;
        let arguments = match ARGUMENT_KEYS.iter().find_map(|key| value.get(key)) {
            Some(Value::String(text)) => Some(
                Value::parse(text)
                    .map_err(|error| format!("the arguments of `{name}` are not JSON: {error}"))?,
            ),
            Some(arguments) => Some(arguments.clone()),
            // Perhaps they are there under a misspelt key, and any arguments would then pass.
            None if value.as_object().is_some_and(|action| action.members().len() > 1) => {
                return Err(format!("`{name}` has further keys, but no `arguments`").into());
            }
            None => None,
        };
        if arguments.as_ref().is_some_and(|arguments| arguments.as_object().is_none()) {
            return Err(format!("the arguments of `{name}` are not an object").into());
        }
        Ok(Self { name: name.into(), arguments })
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.arguments {
            Some(arguments) => write!(f, "{}({})", self.name, arguments.quote()),
            None => f.write_str(&self.name),
        }
    }
}

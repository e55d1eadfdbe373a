//! Reading a plugin's config.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Result;

/// The config of a plugin that has none.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct NoConfig {}

/// Reads a config as the plugin will: an unknown key, at any depth, is an error.
///
/// ```
/// use gradebox_sdk::{NoConfig, config};
///
/// let error = config::parse::<NoConfig>(r#"{"strict": true}"#).unwrap_err();
/// assert_eq!(error.to_string(), "unknown key `strict`");
/// ```
pub fn parse<C: DeserializeOwned>(json: &str) -> Result<C> {
    let mut unknown = None;
    let mut reader = serde_json::Deserializer::from_str(json);
    let mut note = |path: serde_ignored::Path<'_>| {
        unknown.get_or_insert_with(|| path.to_string());
    };
    let config =
        serde_path_to_error::deserialize(serde_ignored::Deserializer::new(&mut reader, &mut note));
    if let Some(key) = unknown {
        return Err(format!("unknown key `{key}`").into());
    }
    config.map_err(|error| {
        let key = error.path().to_string();
        let cause = crate::json::without_position(error.into_inner());
        if key == "." { cause } else { format!("`{key}`: {cause}").into() }
    })
}

/// The JSON Schema that the plugin describes its config with. Doc comments become descriptions.
pub fn schema<C: JsonSchema>() -> String {
    let mut schema = schemars::schema_for!(C);
    if schema.get("type").is_some_and(|kind| kind == "object") {
        schema.ensure_object().entry("additionalProperties").or_insert(false.into());
    }
    schema.to_value().to_string()
}

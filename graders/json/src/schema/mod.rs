//! A JSON Schema validator for draft 2020-12, which reads drafts 4 to 2019-09 too.
//!
//! Unlike a general-purpose one it compares numbers exactly, bounds its own work and depth, and
//! is cheap to set up, as it must be for every grade.

mod compile;
mod cycle;
mod explain;
mod index;
mod keyword;
mod pattern;
mod read;
mod uri;
mod validate;

#[cfg(test)]
mod tests;

use gradebox_json_value::Value;
use gradebox_sdk::Result;

use self::index::Index;
use self::keyword::{Node, NodeId};
use self::validate::Validator;

const META_URI: &str = "https://json-schema.org/draft/2020-12/schema";

/// The constraints of the draft's meta-schemas, in one document.
const META_SCHEMA: &str = include_str!("meta-schema.json");

/// A schema with every reference resolved. The first node is its root.
pub(crate) struct Schema {
    nodes: Vec<Node>,
}

impl Schema {
    const ROOT: NodeId = 0;

    /// `documents` are further schemas that `root` may refer to, by URI.
    pub(crate) fn new(root: &Value, documents: &[(String, Value)]) -> Result<Self> {
        let meta_schema;
        let mut index = Index::default();
        let start = index.add("", root)?;
        for (uri, document) in documents {
            index.add(uri, document)?;
        }
        if index.lacks_wanted(META_URI) {
            meta_schema = Value::parse(META_SCHEMA)?;
            index.add(META_URI, &meta_schema)?;
        }
        let nodes = compile::compile(&index, start)?;
        if cycle::exists(&nodes) {
            return Err("its references go round in a circle".into());
        }
        Ok(Self { nodes })
    }

    /// The first way in which `value` breaks the schema, in words.
    pub(crate) fn fault(&self, value: &Value) -> Option<String> {
        let mut validator = Validator::new(&self.nodes, value);
        let outcome = validator.check(Self::ROOT, value);
        // This outranks the outcome, which a `not` may have turned round.
        if validator.gave_up() {
            return Some("the JSON is too large or too deep to check against the schema".into());
        }
        outcome.err().map(|breach| explain::explain(value, &breach))
    }
}

//! Where each `$id` and anchor is, so that references can be followed.

use std::collections::{BTreeMap, BTreeSet};

use gradebox_json_value::{Value, pointer};
use gradebox_sdk::Result;

use super::uri;

/// Keywords whose value is a schema, or a list of them.
#[rustfmt::skip]
const HOLD_SCHEMAS: &[&str] = &[
    "additionalItems", "additionalProperties", "allOf", "anyOf", "contains", "contentSchema",
    "else", "if", "items", "not", "oneOf", "prefixItems", "propertyNames", "then",
    "unevaluatedItems", "unevaluatedProperties",
];

/// Keywords whose value is an object of schemas.
const NAME_SCHEMAS: &[&str] = &[
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
];

pub(super) type ResourceId = usize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Draft {
    Four,
    SixOrSeven,
    Modern,
}

/// A schema, and the resource that its references are relative to.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) schema: &'a Value,
    pub(super) resource: ResourceId,
}

/// A document, or a schema with an `$id` of its own.
struct Resource<'a> {
    uri: String,
    root: &'a Value,
    draft: Draft,
}

#[derive(Default)]
pub(super) struct Index<'a> {
    resources: Vec<Resource<'a>>,
    by_uri: BTreeMap<String, ResourceId>,
    by_root: BTreeMap<*const Value, ResourceId>,
    anchors: BTreeMap<(ResourceId, String), &'a Value>,
    dynamic_anchors: Vec<(&'a str, Place<'a>)>,
    /// Every address that a `$ref` spells out.
    wanted: BTreeSet<&'a str>,
}

impl<'a> Index<'a> {
    pub(super) fn add(&mut self, address: &str, document: &'a Value) -> Result<Place<'a>> {
        let draft = draft_of(document)?.unwrap_or(Draft::Modern);
        let resource = self.register(address.into(), document, draft);
        self.visit(Place { schema: document, resource })?;
        let place = self.enter(resource, document);
        // The document's own `$id` is another name for the same resource.
        self.by_uri.insert(address.into(), place.resource);
        Ok(place)
    }

    /// Whether something refers to `address`, and nothing is there.
    pub(super) fn lacks_wanted(&self, address: &str) -> bool {
        self.wanted.contains(address) && !self.by_uri.contains_key(address)
    }

    pub(super) fn draft(&self, resource: ResourceId) -> Draft {
        self.resources[resource].draft
    }

    /// The place of `schema`, which lies directly within `resource`.
    pub(super) fn enter(&self, resource: ResourceId, schema: &'a Value) -> Place<'a> {
        let own = self.by_root.get(&std::ptr::from_ref(schema));
        Place { schema, resource: own.copied().unwrap_or(resource) }
    }

    pub(super) fn follow(&self, from: ResourceId, reference: &str) -> Option<Place<'a>> {
        let (address, fragment) = uri::split_fragment(reference);
        let resource = match address {
            "" => from,
            _ => *self.by_uri.get(&uri::resolve(&self.resources[from].uri, address))?,
        };
        let fragment = uri::decode(fragment)?;
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return self
                .anchors
                .get(&(resource, fragment))
                .map(|schema| Place { schema, resource });
        }
        let root = Place { schema: self.resources[resource].root, resource };
        fragment.split('/').skip(1).try_fold(root, |place, token| {
            Some(self.enter(place.resource, pointer::step(place.schema, token)?))
        })
    }

    /// Every schema that has this `$dynamicAnchor`.
    pub(super) fn dynamic_anchors(&self, name: &str) -> Vec<Place<'a>> {
        self.dynamic_anchors.iter().filter(|(own, _)| *own == name).map(|(_, at)| *at).collect()
    }

    fn register(&mut self, uri: String, root: &'a Value, draft: Draft) -> ResourceId {
        let id = self.resources.len();
        self.by_uri.insert(uri.clone(), id);
        self.by_root.insert(root, id);
        self.resources.push(Resource { uri, root, draft });
        id
    }

    fn visit(&mut self, Place { schema, mut resource }: Place<'a>) -> Result<()> {
        let Some(object) = schema.as_object() else { return Ok(()) };
        let text = |key| object.get(key).and_then(Value::as_str);
        let draft = draft_of(schema)?.unwrap_or(self.draft(resource));
        let id = text(if draft == Draft::Four { "id" } else { "$id" })
            .filter(|_| draft == Draft::Modern || text("$ref").is_none());
        let (address, old_anchor) = uri::split_fragment(id.unwrap_or_default());
        if !address.is_empty() {
            let uri = uri::resolve(&self.resources[resource].uri, address);
            resource = self.register(uri, schema, draft);
        }
        let anchors = [Some(old_anchor), text("$anchor"), text("$dynamicAnchor")];
        for anchor in anchors.into_iter().flatten().filter(|anchor| !anchor.is_empty()) {
            self.anchors.insert((resource, anchor.into()), schema);
        }
        let place = Place { schema, resource };
        self.dynamic_anchors.extend(text("$dynamicAnchor").map(|name| (name, place)));
        self.wanted.extend(text("$ref").map(|reference| uri::split_fragment(reference).0));

        for (keyword, value) in object.members() {
            let mut visit = |schema| self.visit(Place { schema, resource });
            match value {
                Value::Object(named) if NAME_SCHEMAS.contains(&&**keyword) => {
                    named.members().iter().try_for_each(|(_, schema)| visit(schema))?;
                }
                _ if !HOLD_SCHEMAS.contains(&&**keyword) => {}
                Value::Array(schemas) => schemas.iter().try_for_each(visit)?,
                _ => visit(value)?,
            }
        }
        Ok(())
    }
}

fn draft_of(schema: &Value) -> Result<Option<Draft>> {
    let Some(declared) = schema.get("$schema") else { return Ok(None) };
    let name = declared.as_str().and_then(|uri| uri.split_once("://json-schema.org/"));
    Ok(Some(match name.map(|(_, name)| name.trim_end_matches('#')) {
        Some("draft-04/schema") => Draft::Four,
        Some("draft-06/schema" | "draft-07/schema") => Draft::SixOrSeven,
        Some("draft/2019-09/schema" | "draft/2020-12/schema" | "schema") => Draft::Modern,
        _ => {
            return Err(
                format!("`$schema` is {}, which is no known draft", declared.quote()).into()
            );
        }
    }))
}

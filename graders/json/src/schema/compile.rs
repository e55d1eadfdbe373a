//! Turns a schema, and all that it refers to, into nodes.

use std::collections::BTreeMap;
use std::rc::Rc;

use gradebox_json_value::{Object, Value};
use gradebox_sdk::Result;

use super::index::{Draft, Index, Place, ResourceId};
use super::keyword::{Assertion, Combination, ItemRule, Keyword, MemberRule, Node, NodeId};
use super::pattern::Pattern;
use super::read::{self, field};
use super::uri;

pub(super) fn compile<'a>(index: &'a Index<'a>, root: Place<'a>) -> Result<Vec<Node>> {
    let mut compiler = Compiler {
        index,
        nodes: Vec::new(),
        pending: Vec::new(),
        ids: BTreeMap::new(),
        patterns: BTreeMap::new(),
        resource: root.resource,
    };
    compiler.node(root);
    while let Some((id, place)) = compiler.pending.pop() {
        compiler.resource = place.resource;
        compiler.nodes[id].keywords = compiler.keywords(place.schema)?;
    }
    Ok(compiler.nodes)
}

struct Compiler<'a> {
    index: &'a Index<'a>,
    nodes: Vec<Node>,
    /// Nodes that have an id but no keywords yet.
    pending: Vec<(NodeId, Place<'a>)>,
    ids: BTreeMap<*const Value, NodeId>,
    patterns: BTreeMap<&'a str, Rc<Pattern>>,
    /// That of the schema being compiled.
    resource: ResourceId,
}

impl<'a> Compiler<'a> {
    fn keywords(&mut self, schema: &'a Value) -> Result<Vec<Keyword>> {
        let schema = match schema {
            Value::Object(schema) => schema,
            Value::Bool(true) => return Ok(Vec::new()),
            Value::Bool(false) => return Ok(vec![Keyword::Assert(Assertion::Never)]),
            other => return Err(format!("{} is not a schema", other.quote()).into()),
        };
        let references = self.references(schema)?.into_iter().map(Keyword::Combine);
        // Before 2019-09, a reference hides the keywords beside it.
        if self.index.draft(self.resource) < Draft::Modern && schema.get("$ref").is_some() {
            return Ok(references.collect());
        }
        let mut all: Vec<_> = read::assertions(schema)?.into_iter().map(Keyword::Assert).collect();
        if let Some(source) = field(schema, "pattern", "a text", Value::as_str)? {
            all.push(Keyword::Assert(Assertion::Pattern(self.pattern(source)?)));
        }
        all.extend(references);
        all.extend(self.items(schema)?.into_iter().map(Keyword::Items));
        all.extend(self.members(schema)?.into_iter().map(Keyword::Members));
        all.extend(self.combinations(schema)?.into_iter().map(Keyword::Combine));
        all.extend(self.dependencies(schema)?.into_iter().map(Keyword::Combine));
        let items = self.one(schema, "unevaluatedItems").map(ItemRule::Unevaluated);
        let members = self.one(schema, "unevaluatedProperties").map(MemberRule::Unevaluated);
        all.extend(items.map(Keyword::Items).into_iter().chain(members.map(Keyword::Members)));
        Ok(all)
    }

    fn references(&mut self, schema: &'a Object) -> Result<Vec<Combination>> {
        if schema.get("$recursiveRef").is_some() {
            return Err("`$recursiveRef` is not supported; use `$ref` or `$dynamicRef`".into());
        }
        let mut all = Vec::new();
        for keyword in ["$ref", "$dynamicRef"] {
            let Some(reference) = field(schema, keyword, "a text", Value::as_str)? else {
                continue;
            };
            let target = self.index.follow(self.resource, reference).ok_or_else(|| {
                format!("nothing is at {reference:?}; another file's schema goes in `documents`")
            })?;
            let fallback = self.node(target);
            let name = uri::split_fragment(reference).1;
            let anchor = target.schema.get("$dynamicAnchor").and_then(Value::as_str);
            all.push(if keyword == "$dynamicRef" && anchor == Some(name) {
                let places = self.index.dynamic_anchors(name).into_iter();
                let overrides = places.map(|place| (place.resource, self.node(place))).collect();
                Combination::DynamicRef { fallback, overrides }
            } else {
                Combination::All(vec![fallback])
            });
        }
        Ok(all)
    }

    fn items(&mut self, schema: &'a Object) -> Result<Vec<ItemRule>> {
        let (prefix, rest) = match schema.get("items") {
            Some(Value::Array(_)) => ("items", "additionalItems"),
            _ => ("prefixItems", "items"),
        };
        let (prefix, rest) = (self.list(schema, prefix)?, self.one(schema, rest));
        let mut all = Vec::new();
        if prefix.is_some() || rest.is_some() {
            all.push(ItemRule::Each { prefix: prefix.unwrap_or_default(), rest });
        }
        let count = read::range(schema, ("minContains", "maxContains"), 1)?;
        all.extend(self.one(schema, "contains").map(|node| ItemRule::Contains(node, count)));
        Ok(all)
    }

    fn members(&mut self, schema: &'a Object) -> Result<Vec<MemberRule>> {
        let named: BTreeMap<_, _> = entries(schema, "properties")?
            .iter()
            .map(|(key, schema)| (key.clone(), self.child(schema)))
            .collect();
        let patterns: Vec<_> = entries(schema, "patternProperties")?
            .iter()
            .map(|(source, schema)| Ok((self.pattern(source)?, self.child(schema))))
            .collect::<Result<_>>()?;
        let rest = self.one(schema, "additionalProperties");
        let mut all = Vec::from_iter(self.one(schema, "propertyNames").map(MemberRule::Names));
        if !named.is_empty() || !patterns.is_empty() || rest.is_some() {
            all.push(MemberRule::Each { named, patterns, rest });
        }
        Ok(all)
    }

    fn combinations(&mut self, schema: &'a Object) -> Result<Vec<Combination>> {
        let all = [
            self.list(schema, "allOf")?.map(Combination::All),
            self.list(schema, "anyOf")?.map(Combination::Any),
            self.list(schema, "oneOf")?.map(Combination::One),
            self.one(schema, "not").map(Combination::Not),
            self.one(schema, "if").map(|condition| Combination::If {
                condition,
                then: self.one(schema, "then"),
                otherwise: self.one(schema, "else"),
            }),
        ];
        Ok(all.into_iter().flatten().collect())
    }

    fn dependencies(&mut self, schema: &'a Object) -> Result<Vec<Combination>> {
        let mut all = Vec::new();
        for keyword in ["dependentRequired", "dependentSchemas", "dependencies"] {
            for (key, value) in entries(schema, keyword)? {
                let node = match read::keys(value) {
                    Some(keys) => {
                        let keywords = vec![Keyword::Assert(Assertion::Required(keys))];
                        self.nodes.push(Node { resource: self.resource, keywords });
                        self.nodes.len() - 1
                    }
                    None => self.child(value),
                };
                all.push(Combination::IfKey(key.clone(), node));
            }
        }
        Ok(all)
    }

    fn one(&mut self, schema: &'a Object, keyword: &str) -> Option<NodeId> {
        schema.get(keyword).map(|child| self.child(child))
    }

    fn list(&mut self, schema: &'a Object, keyword: &str) -> Result<Option<Vec<NodeId>>> {
        let filled = |value: &'a Value| value.as_array().filter(|list| !list.is_empty());
        let children = field(schema, keyword, "a list of one or more schemas", filled)?;
        Ok(children.map(|children| children.iter().map(|child| self.child(child)).collect()))
    }

    fn child(&mut self, schema: &'a Value) -> NodeId {
        self.node(self.index.enter(self.resource, schema))
    }

    fn node(&mut self, place: Place<'a>) -> NodeId {
        *self.ids.entry(place.schema).or_insert_with(|| {
            self.pending.push((self.nodes.len(), place));
            self.nodes.push(Node { resource: place.resource, keywords: Vec::new() });
            self.nodes.len() - 1
        })
    }

    fn pattern(&mut self, source: &'a str) -> Result<Rc<Pattern>> {
        if !self.patterns.contains_key(source) {
            self.patterns.insert(source, Rc::new(Pattern::new(source)?));
        }
        Ok(Rc::clone(&self.patterns[source]))
    }
}

fn entries<'a>(schema: &'a Object, keyword: &str) -> Result<&'a [(Box<str>, Value)]> {
    Ok(field(schema, keyword, "an object", Value::as_object)?.map_or(&[], Object::members))
}

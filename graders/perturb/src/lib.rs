//! `std/perturb`: variants of a given case that add misleading text and keep its answer.

mod config;
mod input;
mod kind;
mod random;
mod wordings;
mod wrong;

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use gradebox_sdk::{Case, Draw, Result};

use crate::config::{Config, Parent};
use crate::random::Random;

gradebox_sdk::generator!(generate, name = "std/perturb", setup = Config::checked);

fn generate(config: &Config, draw: &Draw) -> Result<Case> {
    let parent = config.parent.as_ref().ok_or(
        "there is no case to vary: add `parents = \"cases.jsonl\"` to the `[[cases]]` table",
    )?;
    let parent: Parent = parent.parse().map_err(|error| format!("`parent`: {error}"))?;
    let (kind, earlier) = config.turn();

    // Each round has its own seed, so the wordings are counted off from a start that rounds share.
    let wordings = config.wordings(kind);
    let start = u64::from(random::fnv1a(parent.input.raw()));
    let wording = wordings[((start + earlier) % wordings.len() as u64) as usize];
    let (sentence, note) = kind.sentence(wording, &parent, &mut Random::new(draw.seed));

    let edit = |text: &str| kind.place(&sentence, text);
    let input = input::edited(&parent.input, config.field.as_deref(), &edit).map_err(|error| {
        format!("case `{}`: {error}", parent.id.as_ref().map_or("?".into(), |id| id.text()))
    })?;
    let metadata: BTreeMap<_, _> = note.into_iter().chain([("perturbation", sentence)]).collect();
    Ok(Case::new(input)
        .with("tags", [format!("perturb:{}", kind.name())])
        .with("metadata", metadata))
}

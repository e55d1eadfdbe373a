//! Draws parameters until the constraints hold.

use std::collections::BTreeMap;

use gradebox_sdk::Result;

use crate::level::{Group, Level};
use crate::parameter::Choice;
use crate::random::Random;
use crate::value::Scope;

const MOST_ATTEMPTS: u32 = 2000;

pub(crate) type Drawn = BTreeMap<String, Choice>;

pub(crate) fn parameters(level: &Level, seed: u64) -> Result<Drawn> {
    let mut drawn = Drawn::new();
    for group in &level.groups {
        let search = |first, fixed| search(level, group, seed, first, fixed);
        let nothing = Drawn::new();
        // Starting at the attempt that wins with nothing fixed keeps the other values if they fit.
        let has_fixed = group.parameters.iter().any(|name| level.fixed.contains_key(name));
        let first = if has_fixed { search(0, &nothing).map_or(0, |(at, _)| at) } else { 0 };
        drawn.extend(search(first, &level.fixed)?.1);
    }
    Ok(drawn)
}

/// The parameters, and the derived values that need no others.
pub(crate) fn scope(level: &Level, drawn: &Drawn) -> Scope {
    let names = drawn.values().flat_map(|choice| &choice.names);
    let mut scope: Scope = names.map(|(name, value)| (name.clone(), Ok(value.clone()))).collect();
    for formula in &level.derived {
        if formula.parameters.iter().all(|name| drawn.contains_key(name)) {
            let value = formula.expression.evaluate(&scope).map_err(|error| error.to_string());
            scope.insert(formula.label.clone(), value);
        }
    }
    scope
}

/// The earliest attempt from `first` on that meets the group's constraints.
fn search(
    level: &Level,
    group: &Group,
    seed: u64,
    first: u32,
    fixed: &Drawn,
) -> Result<(u32, Drawn)> {
    let mut times_held = vec![0; group.constraints.len()];
    let mut failure = None;
    for attempt in first..first + MOST_ATTEMPTS {
        let mut drawn = Drawn::new();
        for name in &group.parameters {
            let draw = || level.parameters[name].draw(name, Random::new(seed, name, attempt));
            drawn.insert(name.clone(), fixed.get(name).cloned().map_or_else(draw, Ok)?);
        }
        let scope = scope(level, &drawn);
        let mut all_hold = true;
        for (constraint, times) in group.constraints.iter().zip(&mut times_held) {
            let holds = constraint.expression.holds(&scope).unwrap_or_else(|error| {
                failure = Some(error);
                false
            });
            *times += u32::from(holds);
            all_hold &= holds;
        }
        if all_hold {
            return Ok((attempt, drawn));
        }
    }
    let mut tally: Vec<_> = times_held.iter().zip(&group.constraints).collect();
    tally.sort_by_key(|&(times, _)| times);
    let tally = tally.iter().map(|(times, x)| format!("`{}` held in {times}", x.label));
    let tally = tally.collect::<Vec<_>>().join(", ");
    let failure = failure.map_or(String::new(), |error| format!(" (some failed: {error})"));
    let held = group.parameters.iter().filter(|name| fixed.contains_key(*name));
    let held: String = held.map(|name| format!("change `fixed.{name}`, ")).collect();
    Err(format!(
        "none of {MOST_ATTEMPTS} draws met the constraints: {tally}{failure}; \
         {held}loosen a constraint, change the ranges, or derive a value instead of drawing it"
    )
    .into())
}

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Deref;
use std::path::PathBuf;

use crate::{Case, Error, Place, Result, Row};

/// Cases with distinct ids, in the order in which they were read.
#[derive(Clone, Debug, Default)]
pub struct Cases {
    list: Vec<Case>,
    positions: HashMap<String, usize>,
    /// Each file, and the position of its first case.
    files: Vec<(PathBuf, usize)>,
    lines: Vec<usize>,
}

impl Cases {
    /// Adds the case that `row` holds.
    pub fn push(&mut self, case: Case, row: &Row) -> Result<()> {
        let place = row.place();
        match self.positions.entry(case.id.clone()) {
            Entry::Vacant(entry) => entry.insert(self.list.len()),
            Entry::Occupied(entry) => {
                let first = *entry.get();
                return Err(Error::new(format!("duplicate case id `{}`", case.id))
                    .at(place)
                    .note(format!("the first is at {}", self.place(first)))
                    .help("give each case an `id` of its own; without one, the id is a hash of `input`"));
            }
        };
        if self.files.last().is_none_or(|(file, _)| *file != place.file) {
            self.files.push((place.file, self.list.len()));
        }
        self.lines.push(row.line());
        self.list.push(case);
        Ok(())
    }

    /// Where in the list the case `id` is.
    pub fn position(&self, id: &str) -> Option<usize> {
        self.positions.get(id).copied()
    }

    /// The case `id`.
    pub fn find(&self, id: &str) -> Option<&Case> {
        self.position(id).map(|position| &self.list[position])
    }

    /// Where the case at `position` was written.
    pub fn place(&self, position: usize) -> Place {
        let file = self.files.partition_point(|(_, first)| *first <= position) - 1;
        Place::line(&self.files[file].0, self.lines[position])
    }
}

impl Deref for Cases {
    type Target = [Case];

    fn deref(&self) -> &[Case] {
        &self.list
    }
}

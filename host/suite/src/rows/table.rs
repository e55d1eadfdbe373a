//! CSV and TSV. A header names the columns, and every cell is text: `007` is not 7.

use std::collections::BTreeSet;
use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use csv::{ErrorKind, StringRecord};

use super::Row;
use super::layout::{Layout, filled};
use crate::folder::not_utf8;
use crate::json::raw::quote;
use crate::{Error, Place, Result};

/// How much is looked at to tell the layout.
const START: u64 = 1 << 20;

struct Header {
    columns: Vec<String>,
    /// Whether a space follows each separator, as when a table is typed.
    is_spaced: bool,
}

pub(super) fn rows(
    mut content: impl Read,
    separator: u8,
    file: Arc<Path>,
) -> Result<impl Iterator<Item = Result<Row>>> {
    let mut start = Vec::new();
    content
        .by_ref()
        .take(START)
        .read_to_end(&mut start)
        .map_err(|cause| Error::io("read", &file, &cause))?;
    let layout = Layout::of(&start, separator);
    let records = layout.reader().from_reader(Cursor::new(start).chain(content)).into_records();
    let mut records = records
        .filter(|record| !record.as_ref().is_ok_and(|record| filled(record) == 0))
        .skip(layout.titles);
    let names =
        records.next().transpose().map_err(|error| unreadable(&error, &file))?.unwrap_or_default();
    let columns: Vec<_> = names.iter().map(|name| name.trim().to_owned()).collect();
    let mut seen = BTreeSet::new();
    if let Some(name) = columns.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
        return Err(Error::new(format!("two columns are named `{name}`"))
            .at(Place::line(&*file, line(&names))));
    }
    let header =
        Header { columns, is_spaced: names.get(1).is_some_and(|name| name.starts_with(' ')) };
    Ok(records.map(move |record| {
        row(&header, &record.map_err(|error| unreadable(&error, &file))?, &file)
    }))
}

fn line(record: &StringRecord) -> usize {
    record.position().map_or(1, |position| position.line() as usize)
}

fn row(header: &Header, record: &StringRecord, file: &Arc<Path>) -> Result<Row> {
    let (Header { columns, is_spaced }, line) = (header, line(record));
    if *is_spaced && record.iter().skip(1).any(|cell| cell.starts_with(" \"")) {
        return Err(Error::new(
            "a quote comes after a space, so it may be part of the text or around it",
        )
        .at(Place::line(&**file, line))
        .help("leave out the spaces after the separators"));
    }
    if record.len() != columns.len() {
        return Err(Error::new(format!(
            "this row has {} cells, and the header {}",
            record.len(),
            columns.len()
        ))
        .at(Place::line(&**file, line))
        .help("put double quotes around a cell that holds the separator, a quote or a line end"));
    }
    let texts = record.iter().enumerate().map(|(index, cell)| {
        cell.strip_prefix(' ').filter(|_| *is_spaced && index > 0).unwrap_or(cell)
    });
    let cells = columns.iter().zip(texts).enumerate();
    // A first column with no name is the index that pandas writes.
    let cells =
        cells.filter(|(index, (name, cell))| !name.is_empty() || *index > 0 && !cell.is_empty());
    let fields: Vec<_> =
        cells.map(|(_, (name, cell))| format!("{}:{}", quote(name), quote(cell))).collect();
    Ok(Row { cells: true, ..Row::new(file, line, format!("{{{}}}", fields.join(","))) })
}

fn unreadable(error: &csv::Error, file: &Path) -> Error {
    let place = Place { line: error.position().map(|at| at.line() as usize), ..Place::file(file) };
    match error.kind() {
        ErrorKind::Io(cause) => Error::io("read", file, cause),
        ErrorKind::Utf8 { .. } => not_utf8().at(place),
        _ => Error::new(error.to_string()).at(place),
    }
}

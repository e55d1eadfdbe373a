//! CSV and TSV. The first row names the columns, and every cell is text: `007` is not 7.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use csv::{ErrorKind, ReaderBuilder, StringRecord};

use super::Row;
use crate::folder::not_utf8;
use crate::json::raw::quote;
use crate::{Error, Place, Result};

pub(super) fn rows(
    content: impl Read,
    delimiter: u8,
    file: Arc<Path>,
) -> Result<impl Iterator<Item = Result<Row>>> {
    let mut reader = ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(content);
    let header = reader.headers().map_err(|error| unreadable(&error, &file))?;
    let columns: Vec<_> = header.iter().map(|name| name.trim().to_owned()).collect();
    if let [only] = &columns[..]
        && only.contains([';', ',', '\t'])
    {
        return Err(Error::new("the header is one column that holds other separators")
            .at(Place::line(&*file, 1))
            .help("a `.csv` file is separated by commas, and a `.tsv` file by tabs"));
    }
    let mut seen = BTreeSet::new();
    if let Some(name) = columns.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
        return Err(
            Error::new(format!("two columns are named `{name}`")).at(Place::line(&*file, 1))
        );
    }
    let is_blank = |record: &StringRecord| record.iter().all(str::is_empty);
    let records = reader.into_records().filter(move |record| !record.as_ref().is_ok_and(is_blank));
    Ok(records.map(move |record| {
        row(&columns, &record.map_err(|error| unreadable(&error, &file))?, &file)
    }))
}

fn row(columns: &[String], record: &StringRecord, file: &Arc<Path>) -> Result<Row> {
    let line = record.position().map_or(0, |position| position.line() as usize);
    if record.len() != columns.len() {
        return Err(Error::new(format!(
            "this row has {} cells, and the header {}",
            record.len(),
            columns.len()
        ))
        .at(Place::line(&**file, line))
        .help("put double quotes around a cell that holds the separator, a quote or a line end"));
    }
    let cells = columns.iter().zip(record).enumerate();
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

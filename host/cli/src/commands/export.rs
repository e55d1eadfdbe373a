//! The `export` command, which writes a run's results as CSV, JSON Lines or Parquet.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use gradebox::record::{ParquetWriter, ResultTable};
use serde_json::json;

use super::{CliError, CliResult, Exit, print_json, write_file};
use crate::args::{ExportArgs, SharedArgs, TableFormat};
use crate::{spreadsheet, terminal};

pub(crate) fn export(args: ExportArgs, shared: &SharedArgs) -> CliResult {
    let run = super::open_runs(&[&args.run], &args.hidden)?.remove(0);
    let table = run.table()?;
    let format = args.format.map_or_else(|| format_of(args.out.as_deref(), shared), Ok)?;
    if matches!(format, TableFormat::Parquet) && args.out.is_none() && io::stdout().is_terminal() {
        return Err(gradebox::Error::new("Parquet is not text").help("give `--out FILE`").into());
    }
    // The usual writer is not used, since it would strip escape codes from the data.
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match &args.out {
        None => write(&table, format, io::stdout().is_terminal(), &mut out).map(drop),
        Some(file) => {
            write_file(file, |file| write(&table, format, false, file)).and_then(|rows| {
                if shared.json {
                    print_json(&json!({"file": file.to_string_lossy(), "rows": rows}), &mut out)?;
                }
                Ok(())
            })
        }
    };
    match written.and_then(|()| Ok(out.flush()?)) {
        Err(CliError::Printing(cause)) if cause.kind() == io::ErrorKind::BrokenPipe => {
            Ok(Exit::Done)
        }
        written => written.map(|()| Exit::Done),
    }
}

fn format_of(file: Option<&Path>, shared: &SharedArgs) -> gradebox::Result<TableFormat> {
    let extension = file.and_then(Path::extension).unwrap_or_default();
    Ok(match &*extension.to_string_lossy().to_lowercase() {
        "jsonl" | "ndjson" => TableFormat::Jsonl,
        "parquet" => TableFormat::Parquet,
        other @ ("json" | "xlsx" | "xls" | "gz" | "zst") => {
            let help = "end the name with `.csv`, `.jsonl` or `.parquet`, or give `--format`";
            return Err(
                gradebox::Error::new(format!("gradebox writes no `.{other}` files")).help(help)
            );
        }
        _ if shared.json && file.is_none() => TableFormat::Jsonl,
        _ => TableFormat::Csv,
    })
}

/// Writes `table` in `format`, and returns the number of rows.
fn write(
    table: &ResultTable<'_>,
    format: TableFormat,
    is_terminal: bool,
    out: &mut dyn Write,
) -> Result<usize, CliError> {
    let (columns, mut count) = (table.columns(), 0);
    let rows = table.rows()?.inspect(|_| count += 1);
    if let TableFormat::Parquet = format {
        let mut writer = ParquetWriter::new(&columns)?;
        for row in rows {
            writer.add(row?, out)?;
        }
        writer.finish(out)?;
        return Ok(count);
    }
    let columns: Vec<_> = columns.into_iter().map(|(name, _)| name).collect();
    if let TableFormat::Jsonl = format {
        for row in rows {
            let pair = |(name, value)| {
                Ok(format!("{}:{}", terminal::json(name)?, terminal::json(&value)?))
            };
            let fields = columns.iter().zip(row?).map(pair).collect::<io::Result<Vec<_>>>()?;
            writeln!(out, "{{{}}}", fields.join(","))?;
        }
        return Ok(count);
    }
    let mut writer = csv::Writer::from_writer(out);
    for row in [Ok(columns.into_iter().map(Into::into).collect())].into_iter().chain(rows) {
        let cells = row?.into_iter().map(spreadsheet::cell);
        let cells =
            cells.map(|cell| if is_terminal { terminal::plain(&cell).into_owned() } else { cell });
        writer.write_record(cells).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) => cause,
            other => io::Error::other(format!("{other:?}")),
        })?;
    }
    writer.flush()?;
    Ok(count)
}

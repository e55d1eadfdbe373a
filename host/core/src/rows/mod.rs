//! Reads data files in JSON Lines, JSON, CSV, TSV, YAML or Parquet. Each record becomes a JSON object.

pub(crate) mod fields;
mod json;
mod layout;
pub(crate) mod parquet;
mod quotes;
mod table;
mod yaml;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::fields::Fields;
use self::json::{MAX_LINE, MAX_STORED_LINE};
use crate::compression::{decompressed, format_extension, is_compressed};
use crate::error::{Error, Place, Result};
use crate::folder::{Folder, decoded, read_text, text_of};
use crate::json::raw;
use crate::shards::files_matching_ambient;

/// One record of a data file. It is held unparsed, so that worker threads can share the parsing.
#[derive(Debug)]
pub struct Row {
    file: Arc<Path>,
    line: usize,
    json: String,
    /// The cell separator, if the record is from a CSV or TSV table, where every value is text.
    separator: Option<u8>,
    /// The error for a line over the size limit, in which case `json` holds only its case, trial and failure.
    excess: Option<Box<Error>>,
}

/// An iterator over the records of a data file, in order. JSON Lines and tables are streamed.
pub struct Rows(Box<dyn Iterator<Item = Result<Row>> + Send>);

impl Rows {
    /// Reads `content` in the format that `file`'s extension names, or else as JSON Lines. It may be compressed.
    pub fn new(content: File, file: &Path) -> Result<Self> {
        let listed = |rows: Vec<Row>| Box::new(rows.into_iter().map(Ok));
        let stream =
            |content| decompressed(content, file).map_err(|cause| Error::io("read", file, cause));
        let text = |content| {
            if is_compressed(file) {
                text_of(stream(content)?, file)
            } else {
                read_text(content, file)
            }
        };
        let name: Arc<Path> = file.into();
        Ok(Self(match format_extension(file).as_str() {
            "csv" => Box::new(table::rows(buffered(stream(content)?), b',', name)?),
            "tsv" => Box::new(table::rows(buffered(stream(content)?), b'\t', name)?),
            "parquet" | "pq" => Box::new(parquet::rows(content, name)?),
            binary @ ("xlsx" | "arrow" | "zip" | "tar" | "bz2" | "xz") => {
                return Err(Error::new(format!("gradebox does not read `.{binary}` files"))
                    .at(Place::file(file))
                    .help("save it as JSON Lines, CSV or Parquet"));
            }
            "json" => listed(json::document(&text(content)?, &name)?),
            "yaml" | "yml" => listed(yaml::rows(&text(content)?, &name)?),
            _ => Box::new(json::lines(buffered(stream(content)?), name, MAX_LINE)),
        }))
    }

    /// Opens the data file at `path`, which the user named, or each file that it matches as a glob.
    pub fn open_ambient(path: &Path) -> Result<Self> {
        let open = |path: &Path| {
            Self::new(File::open(path).map_err(|cause| Error::io("read", path, cause))?, path)
        };
        let files = files_matching_ambient(path)?;
        if let [only] = &files[..] {
            return open(only);
        }
        let rows_of = move |file: PathBuf| {
            open(&file).unwrap_or_else(|error| Self(Box::new([Err(error)].into_iter())))
        };
        Ok(Self(Box::new(files.into_iter().flat_map(rows_of))))
    }

    /// Reads JSON Lines from a stream, such as standard input. `file` names the source in messages.
    pub fn of_lines(lines: impl Read + Send + 'static, file: &Path) -> Self {
        Self(Box::new(json::lines(buffered(lines), file.into(), MAX_LINE)))
    }

    /// Reads JSON Lines that gradebox wrote.
    pub fn stored(content: impl Read + Send + 'static, file: &Path) -> Self {
        Self(Box::new(json::lines(buffered(content), file.into(), MAX_STORED_LINE)))
    }

    /// Reads a JSON Lines file that gradebox was writing, ignoring a last line that a crash cut short.
    pub fn whole_lines(folder: &Folder, path: &str) -> Result<Self> {
        let (file, name) = (folder.open(path)?, folder.join(path));
        let length =
            length_of_whole_lines(&file).map_err(|cause| Error::io("read", &name, cause))?;
        Ok(Self::stored(file.take(length), &name))
    }
}

fn buffered(content: impl Read) -> impl BufRead {
    BufReader::with_capacity(64 << 10, decoded(content))
}

/// Returns the length of `file` in bytes, up to and including its last newline.
pub fn length_of_whole_lines(file: &File) -> io::Result<u64> {
    let (mut end, mut chunk) = (file.metadata()?.len(), [0; 4096]);
    while end > 0 {
        let start = end.saturating_sub(chunk.len() as u64);
        let chunk = &mut chunk[..(end - start) as usize];
        file.read_exact_at(chunk, start)?;
        if let Some(last) = chunk.iter().rposition(|byte| *byte == b'\n') {
            return Ok(start + last as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

impl Iterator for Rows {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }
}

impl Row {
    fn new(file: &Arc<Path>, line: usize, json: String) -> Self {
        Self { file: Arc::clone(file), line, json, separator: None, excess: None }
    }

    /// Returns the record as JSON text. For JSON Lines, that is the line itself with its newline.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// Returns the number of the line that the record starts on.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Returns the record's file and line, for an error.
    pub fn place(&self) -> Place {
        Place::line(&*self.file, self.line)
    }

    /// Deserialises a record that gradebox wrote.
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        self.refuse_excess()?;
        serde_json::from_str(self.json.trim_end())
            .map_err(|error| raw::malformed(error).at(self.place()))
    }

    /// Whether the record's table is separated by semicolons, as spreadsheets do where the comma is the decimal mark.
    pub fn has_semicolons(&self) -> bool {
        self.separator == Some(b';')
    }

    fn refuse_excess(&self) -> Result<()> {
        self.excess.as_deref().cloned().map_or(Ok(()), Err)
    }

    /// Parses the record into its fields. Fails if the record is over the size limit.
    pub fn fields(&self) -> Result<Fields<'_>> {
        self.refuse_excess()?;
        self.fields_or_failure()
    }

    /// Parses an output record. One over the size limit yields only its case, its trial and a `failure`.
    pub fn fields_or_failure(&self) -> Result<Fields<'_>> {
        let json = self.json.trim_end();
        Fields::new(json, self.separator.is_some()).map_err(|error| {
            let error = error.at(self.place().quoting(json));
            match json {
                "[" | "{" => {
                    error.help("put one object on each line, or end the file's name with `.json`")
                }
                _ => error.help("each record is one object, such as {\"key\": \"value\"}"),
            }
        })
    }
}

//! Reads JSON that a crash may have cut short, keeping as much as is complete.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use gradebox_core::{Error, Folder, Result, decoded, json_tokens, strict_json};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::log::Log;

/// The most bytes in one JSON document, or in one line of JSON Lines.
pub(crate) const MAX_DOCUMENT: u64 = 1 << 30;

/// Returns the keys of the object that `json` starts with, each with the first byte of its value.
pub(crate) fn first_keys(json: &[u8]) -> Vec<(&[u8], u8)> {
    let (mut keys, mut depth, mut before) = (Vec::new(), 0_usize, [&[][..]; 2]);
    for token in json_tokens(json).map(|span| &json[span]) {
        if let (1, [[b'"', key @ .., b'"'], b":"]) = (depth, before) {
            keys.push((key, token[0]));
        }
        match token {
            b"{" | b"[" => depth += 1,
            b"}" | b"]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 {
            break;
        }
        before = [before[1], token];
    }
    keys
}

/// Makes the `start` of a document valid, by closing it after the last complete item of the outermost open list.
fn closed(start: &[u8]) -> Option<String> {
    // Each open list or object has its closing bracket here, with the end of its last complete item.
    let mut open: Vec<(char, usize)> = Vec::new();
    for span in json_tokens(start) {
        match start[span.start] {
            b'{' => open.push(('}', span.end)),
            b'[' => open.push((']', span.end)),
            b',' => open.last_mut()?.1 = span.start,
            b'}' | b']' => {
                open.pop();
                match open.last_mut() {
                    Some(outer) => outer.1 = span.end,
                    None => return String::from_utf8(start[..span.end].into()).ok(),
                }
            }
            _ => {}
        }
    }
    let depth = open.iter().position(|(mark, _)| *mark == ']').or(open.len().checked_sub(1))?;
    let marks = open[..=depth].iter().rev().map(|(mark, _)| mark);
    Some(String::from_utf8(start[..open[depth].1].into()).ok()? + &marks.collect::<String>())
}

fn too_large() -> Error {
    Error::new("one JSON value in it is larger than the limit of 1 GiB").help("split the log")
}

pub(crate) fn open(path: &Path) -> Result<impl Read + use<>> {
    let content = File::open(path).and_then(|file| gradebox_core::decompressed(file, path));
    content.map_err(|cause| Error::io("read", path, cause))
}

/// Reads `content` as JSON text, which may still be damaged.
pub(crate) fn text(content: impl Read, path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = decoded(content).take(MAX_DOCUMENT + 1).read_to_end(&mut bytes);
    if read.map_err(|cause| Error::io("read", path, cause))? as u64 > MAX_DOCUMENT {
        return Err(too_large());
    }
    Ok(strict_json(&bytes))
}

/// Parses a JSON document that is of no use unless it is complete.
pub(crate) fn whole(content: impl Read, path: &Path) -> Result<Value> {
    let name = path.file_name().unwrap_or_default().display();
    serde_json::from_str(&text(content, path)?)
        .map_err(|damage| Error::new(format!("`{name}` is damaged ({damage})")).caused_by(damage))
}

/// Parses the JSON file at `path` in `folder`. An error names only `path`, since it may be written into a suite.
pub(crate) fn whole_in(folder: &Folder, path: &str) -> Result<Value> {
    let unopened = |cause| Error::new(format!("`{path}` cannot be opened")).caused_by(cause);
    let file = folder.open(path).map_err(unopened)?;
    whole(file, path.as_ref())
}

/// Returns as much of a JSON document as is complete, and notes any damage in `log`.
pub(crate) fn document(content: impl Read, path: &Path, log: &mut Log) -> Result<String> {
    let json = text(content, path)?;
    let Err(damage) = serde_json::from_str::<IgnoredAny>(&json) else { return Ok(json) };
    let line_start: usize =
        json.split_inclusive('\n').take(damage.line().saturating_sub(1)).map(str::len).sum();
    let end = if damage.is_eof() {
        json.len()
    } else {
        (line_start + damage.column()).saturating_sub(1).min(json.len())
    };
    let name = path.file_name().unwrap_or_default().display();
    log.problem(format!("`{name}` is damaged ({damage}), so nothing after that was read"));
    closed(&json.as_bytes()[..end]).ok_or_else(|| unreadable(damage))
}

pub(crate) fn unreadable(cause: serde_json::Error) -> Error {
    Error::new(format!("the log cannot be read: {:.300}", cause.to_string())).caused_by(cause)
}

/// Passes each readable line of a JSON Lines file to `take`, and notes the other lines in `log`.
pub(crate) fn lines(
    path: &Path,
    log: &mut Log,
    mut take: impl FnMut(&Value, &mut Log) -> Result<(), String>,
) -> Result<()> {
    let (mut reader, mut line) = (BufReader::new(decoded(open(path)?)), Vec::new());
    for number in 1.. {
        line.clear();
        let read = reader.by_ref().take(MAX_DOCUMENT + 1).read_until(b'\n', &mut line);
        match read.map_err(|cause| Error::io("read", path, cause))? as u64 {
            0 => break,
            length if length > MAX_DOCUMENT => return Err(too_large()),
            _ if line.trim_ascii().is_empty() => continue,
            _ => {}
        }
        let row = serde_json::from_str(&strict_json(&line)).map_err(|_| "it is damaged".to_owned());
        if let Err(why) = row.and_then(|row| take(&row, log)) {
            log.problem(format!("line {number} was left out: {why}"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_that_is_cut_anywhere_keeps_its_whole_items_and_no_part_of_another() {
        let json =
            r#"{"a": {"b": "],"}, "all": [{"id": 1, "x": [1, {}]}, {"id": 2, "x": "é"}], "z": 1}"#;
        let whole: Value = serde_json::from_str(json).unwrap();
        for end in 1..json.len() {
            let kept: Value =
                serde_json::from_str(&closed(&json.as_bytes()[..end]).unwrap()).unwrap();
            let count = ["{}]}", "é\"}"]
                .iter()
                .filter(|last| json.find(**last).unwrap() + last.len() <= end)
                .count();
            assert_eq!(
                kept["all"].as_array().map_or(&[][..], Vec::as_slice),
                &whole["all"].as_array().unwrap()[..count]
            );
        }
    }

    #[test]
    fn only_the_first_objects_own_keys_are_listed() {
        let keys = first_keys(br#" {"a": {"b": 1}, "c": "d"} {"e": 1}"#);
        assert_eq!(keys, [(&b"a"[..], b'{'), (b"c", b'"')]);
    }
}

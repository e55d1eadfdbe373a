use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::Arc;

use bytesize::ByteSize;
use serde_json::value::RawValue;

use super::Row;
use crate::folder::not_utf8;
use crate::json::raw;
use crate::{Error, Place, Result};

pub(super) const MAX_LINE: u64 = 512 << 20;

/// JSON Lines. Blank lines are passed over.
pub(super) fn lines(
    mut content: impl BufRead,
    file: Arc<Path>,
) -> impl Iterator<Item = Result<Row>> {
    let mut line = 0;
    let mut next = move || loop {
        line += 1;
        let here = || Place::line(&*file, line);
        let mut bytes = Vec::new();
        let read = content.by_ref().take(MAX_LINE).read_until(b'\n', &mut bytes);
        match read.map_err(|cause| Error::io("read", &file, &cause))? as u64 {
            0 => return Ok(None),
            MAX_LINE => {
                let message =
                    format!("this line is longer than the limit of {}", ByteSize(MAX_LINE));
                return Err(Error::new(message).at(here()));
            }
            _ if bytes.trim_ascii_start().is_empty() => {}
            _ => {
                let json = String::from_utf8(bytes).map_err(|_| not_utf8().at(here()))?;
                return Ok(Some(Row::new(&file, line, json)));
            }
        }
    };
    std::iter::from_fn(move || next().transpose())
}

/// A list of objects, or objects one after another.
pub(super) fn document(text: &str, file: &Arc<Path>) -> Result<Vec<Row>> {
    let (mut rows, mut line, mut counted) = (Vec::new(), 1, 0);
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| {
            let place = Place::line(&**file, error.line());
            raw::malformed(error).at(place)
        })?;
        let is_list = value.get().starts_with('[');
        for item in if is_list { raw::items(value.get())? } else { vec![value] } {
            let start = item.get().as_ptr().addr() - text.as_ptr().addr();
            line += text[counted..start].matches('\n').count();
            counted = start;
            rows.push(Row::new(file, line, item.get().to_owned()));
        }
    }
    Ok(rows)
}

//! The forms of an answer that are checked.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    /// Checks the answer as it is.
    #[default]
    Strict,
    /// Also tries it without its first line, its last line, its asterisks, or any mix of those.
    Loose,
}

impl Mode {
    pub(crate) fn most_readings(self) -> usize {
        if self == Self::Loose { 8 } else { 1 }
    }

    /// The answer itself comes first. None is blank, and no two are the same.
    pub(crate) fn readings(self, answer: &str) -> Vec<String> {
        let whole = answer.replace("\r\n", "\n");
        if self == Self::Strict {
            return vec![whole];
        }
        let beheaded = whole.split_once('\n').map_or("", |(_, rest)| rest);
        let mut readings = Vec::new();
        for lines in [&whole, beheaded, without_last_line(&whole), without_last_line(beheaded)] {
            for reading in [lines.trim().to_owned(), lines.trim().replace('*', "")] {
                if !reading.trim().is_empty() && !readings.contains(&reading) {
                    readings.push(reading);
                }
            }
        }
        readings
    }
}

fn without_last_line(text: &str) -> &str {
    text.rsplit_once('\n').map_or("", |(rest, _)| rest)
}

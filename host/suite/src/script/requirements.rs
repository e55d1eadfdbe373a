//! The packages that a Python script lists in its inline metadata (PEP 723).

use std::path::Path;

use serde::Deserialize;

use crate::manifest::TomlText;
use crate::{Error, Place, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Metadata {
    #[serde(default)]
    dependencies: Vec<String>,
    #[serde(rename = "requires-python")]
    _requires_python: Option<String>,
    #[serde(rename = "tool")]
    _tool: Option<toml::Table>,
}

pub(super) fn read(source: &str, file: &Path) -> Result<Vec<String>> {
    let lines: Vec<_> = source.trim_start_matches('\u{feff}').lines().map(str::trim_end).collect();
    let Some(start) = lines.iter().position(|line| *line == "# /// script") else {
        return Ok(Vec::new());
    };
    let comments: Vec<_> =
        lines[start + 1..].iter().map_while(|line| line.strip_prefix('#')).collect();
    let end = comments.iter().rposition(|line| *line == " ///").ok_or_else(|| {
        Error::new("this block is not closed")
            .at(Place::line(file, start + 1))
            .help("end it with the line `# ///`")
    })?;
    // The blank lines keep the script's own line numbers.
    let text = "\n".repeat(start + 1) + &comments[..end].join("\n");
    let mut requirements = TomlText { file: file.into(), text }.parse::<Metadata>()?.dependencies;
    requirements.sort();
    Ok(requirements)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_block_is_read_and_its_errors_have_the_scripts_lines() {
        let read = |source: &str| read(source, Path::new("a.py"));
        let source = "#!/usr/bin/env python\n# /// script\r\n# dependencies = [\n#\n#   'b>1', 'a']\n# ///\nimport a";
        assert_eq!(read(source).unwrap(), ["a", "b>1"]);
        assert_eq!(read("import a").unwrap(), [""; 0]);
        assert_eq!(
            read(&source.replace("dependencies", "dependency")).unwrap_err().place.unwrap().line,
            Some(3)
        );
        assert_eq!(
            read(&source.replace("# ///\n", "")).unwrap_err().message,
            "this block is not closed"
        );
    }
}

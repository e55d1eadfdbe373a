//! Finds the imports that a Python script starts with, which can run before the rest of it is known.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

/// Returns the statements at the start of `source` that only import modules other than `siblings`.
/// It stops at anything else, since that could change what a later import does.
pub(crate) fn leading_imports(source: &str, siblings: &BTreeSet<&str>) -> Vec<String> {
    static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x)\A(?:
            \s*?\n | [\ \t]*\#[^\n]*\n
            | (?: r?"""(?:[^\\"]|\\(?s:.)|"{1,2}[^\\"])*""" | r?'''(?:[^\\']|\\(?s:.)|'{1,2}[^\\'])*'''
                | (?<import> import\ (?<modules>[\w.,\ ]+)
                    | from\ +(?<origin>\w+)[\w.]*\ +import\ *(?:[\w,\ *]+|\((?:[\w,\s]|\#[^\n]*\n)*\)))
              ) [\ \t]*(?:\#[^\n]*)?\r?\n
        )"#;
        Regex::new(pattern).expect("a test uses the pattern")
    });
    let (mut rest, mut imports) = (source.trim_start_matches('\u{feff}'), Vec::new());
    while let Some(found) = STATEMENT.captures(rest) {
        let named = found.name("modules").or(found.name("origin")).map_or("", |text| text.as_str());
        let mut tops = named.split(',').filter_map(|module| module.trim().split(['.', ' ']).next());
        if tops.any(|top| siblings.contains(top)) {
            break;
        }
        imports.extend(found.name("import").map(|text| text.as_str().trim_end().to_owned()));
        rest = &rest[found.get_match().end()..];
    }
    imports
}

#[cfg(test)]
mod tests {
    use super::*;

    fn imports(source: &str) -> Vec<String> {
        leading_imports(source, &["own"].into())
    }

    #[test]
    fn comments_and_docstrings_do_not_end_the_imports() {
        let source = "# /// script\r\n\"\"\"Says \"hi\".\nimport no\n\"\"\"\n\nimport a.b as c, d  # why\r\n\
                      from e.f import (\n    g,  # (why)\n    h,\n)\nfrom i import *\nx = 1\nimport j\n";
        let from = "from e.f import (\n    g,  # (why)\n    h,\n)";
        assert_eq!(imports(source), ["import a.b as c, d", from, "from i import *"]);
    }

    #[test]
    fn anything_else_ends_them() {
        for other in [
            "import own",
            "import b, own.c as d",
            "from own.b import c",
            "from . import b",
            "import b; b.c = 1",
            "import b, \\\n c",
            "try:\n import b\nexcept: pass",
            "\"\"\"a\"\"\"; b = \"\"\"c\"\"\"",
            "    import b",
        ] {
            assert_eq!(imports(&format!("import a\n{other}\nimport z\n")), ["import a"], "{other}");
        }
    }
}

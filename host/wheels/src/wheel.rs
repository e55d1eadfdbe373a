//! What a file's name and a wheel's metadata say.

use std::io::{Cursor, Read};

use gradebox_suite::{Error, Result};
use pep508_rs::pep440_rs::Version;
use pep508_rs::{PackageName, Requirement};
use zip::ZipArchive;

const MAX_METADATA: u64 = 4 << 20;

/// In order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Pure,
    Native,
    Source,
}

/// None for a file that is neither a wheel for Python 3 nor a source archive.
pub(crate) fn identify(file: &str) -> Option<(Version, Kind)> {
    let Some(stem) = file.strip_suffix(".whl") else {
        let stem = file.strip_suffix(".tar.gz").or_else(|| file.strip_suffix(".zip"))?;
        return Some((stem.rsplit_once('-')?.1.parse().ok()?, Kind::Source));
    };
    let kind = match stem.split('-').collect::<Vec<_>>()[..] {
        [_, _, .., python, "none", "any"] => {
            python.split('.').any(|tag| tag.starts_with("py3")).then_some(Kind::Pure)?
        }
        _ => Kind::Native,
    };
    Some((stem.split('-').nth(1)?.parse().ok()?, kind))
}

pub(crate) fn package_name(file: &str) -> Result<PackageName> {
    let name = file.split('-').next().and_then(|name| name.parse().ok());
    name.ok_or_else(|| Error::new(format!("`{file}` is not the name of a wheel")))
}

pub(crate) fn requirement(text: &str) -> Result<Requirement> {
    text.parse().map_err(|error: pep508_rs::Pep508Error| {
        Error::new(format!("`{text}` is not a requirement: {}", error.message))
            .help("write it like `sympy>=1.13`")
    })
}

/// What the wheel `file` requires, in any environment.
pub(crate) fn requirements(file: &str, content: &[u8]) -> Result<Vec<Requirement>> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::new(format!("`{file}` is not a sound wheel: {cause}"))
    };
    let mut archive = ZipArchive::new(Cursor::new(content)).map_err(|cause| damaged(&cause))?;
    let mut metadata = None;
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(|cause| damaged(&cause))?;
        let name = member.name_raw();
        if [&b".so"[..], b".pyd", b".dylib", b".dll"].iter().any(|ending| name.ends_with(ending)) {
            return Err(native(package_name(file)?.as_ref()));
        }
        if name.ends_with(b".dist-info/METADATA") && name.split(|byte| *byte == b'/').count() == 2 {
            member
                .take(MAX_METADATA)
                .read_to_end(metadata.insert(Vec::new()))
                .map_err(|cause| damaged(&cause))?;
        }
    }
    let metadata =
        String::from_utf8_lossy(&metadata.ok_or_else(|| damaged(&"it has no METADATA"))?)
            .into_owned();
    let headers = metadata.lines().take_while(|line| !line.is_empty());
    let required = headers.filter_map(|line| line.strip_prefix("Requires-Dist:"));
    required.map(|text| requirement(text.trim()).map_err(|error| damaged(&error.message))).collect()
}

pub(crate) fn native(package: &str) -> Error {
    Error::new(format!("`{package}` has native code, which cannot run in the sandbox"))
        .help("use another package; or an older version, if one was pure Python, as `pydantic<2` and `jsonschema<4.18` were")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_tells_the_version_and_kind() {
        for (file, expected) in [
            ("six-1.17.0-py2.py3-none-any.whl", Some(("1.17.0", Kind::Pure))),
            ("a_b-2rc1-7-py3-none-any.whl", Some(("2rc1", Kind::Pure))),
            ("numpy-2.1.0-cp313-cp313-win32.whl", Some(("2.1.0", Kind::Native))),
            ("a-b-0.3.tar.gz", Some(("0.3", Kind::Source))),
            ("old-1.0-py2-none-any.whl", None),
            ("a-1.0.win32.exe", None),
        ] {
            assert_eq!(
                identify(file),
                expected.map(|(version, kind)| (version.parse().unwrap(), kind)),
                "{file}"
            );
        }
    }
}

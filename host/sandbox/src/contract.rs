//! Which version of the contract a component was built for, and which parts of it it uses.

use std::fmt;

use semver::Version;

use crate::LoadError;

/// The newest version of `gradebox:plugin` that this host runs.
pub const CONTRACT_VERSION: Version = Version::new(1, 0, 0);

/// What a plugin can be used as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It grades samples.
    Grader,
    /// It makes cases.
    Generator,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Grader => "grader",
            Self::Generator => "generator",
        })
    }
}

/// Splits `gradebox:plugin/files@1.0.0` into `files` and `1.0.0`.
pub(crate) fn interface(name: &str) -> Option<(&str, &str)> {
    let rest = name.strip_prefix("gradebox:plugin/")?;
    Some(rest.split_once('@').unwrap_or((rest, "(no version)")))
}

/// Refuses a component any of whose imports and exports is from a contract that this host lacks.
pub(crate) fn check_versions<'a>(names: impl Iterator<Item = &'a str>) -> Result<(), LoadError> {
    for (_, version) in names.filter_map(interface) {
        let help = match Version::parse(version) {
            Ok(built) if built > CONTRACT_VERSION => "upgrade gradebox",
            Ok(built) if built.major == CONTRACT_VERSION.major && built.pre.is_empty() => continue,
            _ => "build the plugin again with a current SDK",
        };
        let problem = format!(
            "was built for version {version} of the plugin contract, and this gradebox supports version {CONTRACT_VERSION}"
        );
        return Err(LoadError::new(problem, help));
    }
    Ok(())
}

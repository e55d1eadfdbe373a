//! Builds plugins as their authors would: outside the checkout, with `plugin new` and `plugin build`.

use std::process::Command;

use xtask::tools::{self, GuestRust};

use super::{BINARY, Project, finish};

impl Project {
    /// Builds the plugin in `folder` with the toolchain for `language`, and names its file.
    #[track_caller]
    pub(crate) fn build_plugin(&self, folder: &str, language: &str) -> String {
        let mut build = Command::new(BINARY);
        build.current_dir(self.path("")).env("GRADEBOX_HOME", super::home());
        let select = |build: &mut Command| match language {
            "rust" => GuestRust::find()?
                .select(build.env("CARGO_TARGET_DIR", xtask::project::target().join("authors"))),
            "c" => tools::prepend_path(build, &tools::zig()?),
            "go" => tools::prepend_path(build, &tools::go()?),
            _ => Ok(()),
        };
        select(&mut build).expect("the toolchain can be installed");
        let built = finish(build.args(["plugin", "build", "--json", folder])).assert(0, &[]).json();
        built["plugin"].as_str().expect("the file is named").into()
    }
}

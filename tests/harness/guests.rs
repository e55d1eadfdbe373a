//! The plugins in `tests/guests`, built when they are first needed.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use wit_component::{ComponentEncoder, StringEncoding};
use wit_parser::Resolve;
use xtask::project::root;

static BUILT: LazyLock<PathBuf> =
    LazyLock::new(|| xtask::guests::build().expect("the guests build"));

pub(crate) fn guest(name: &str) -> Vec<u8> {
    if root().join(format!("tests/guests/wat/{name}.wat")).exists() {
        return assembled(name, "1.0.0");
    }
    fs::read(BUILT.join(format!("{name}.wasm")))
        .unwrap_or_else(|_| panic!("there is no guest `{name}`"))
}

/// A guest from `wat/`, as a component for `version` of the contract.
pub(crate) fn assembled(name: &str, version: &str) -> Vec<u8> {
    let build = || -> Result<_, Box<dyn std::error::Error>> {
        let read = |path: &str| {
            fs::read_to_string(root().join(path))
                .map(|text| text.replace("@1.0.0", &format!("@{version}")))
        };
        let act = read(&format!("tests/guests/wat/{name}.wat"))?;
        let mut module = wat::parse_str(read("tests/guests/wat/frame.wat")?.replace("ACT", &act))?;
        let files = ["worlds", "plugin", "capabilities", "runtime"]
            .map(|file| read(&format!("wit/1.0.0/{file}.wit")));
        let mut resolve = Resolve::new();
        let package =
            resolve.push_str("contract.wit", &files.into_iter().collect::<Result<String, _>>()?)?;
        let world = resolve.select_world(&[package], Some("grader"))?;
        wit_component::embed_component_metadata(
            &mut module,
            &resolve,
            world,
            StringEncoding::UTF8,
        )?;
        Ok(ComponentEncoder::default().module(&module)?.validate(true).encode()?)
    };
    build().expect("the guest assembles")
}

//! Embeds every file of `components/`.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=components");
    let mut list = String::new();
    for entry in fs::read_dir(Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("components"))? {
        let entry = entry?;
        writeln!(list, "({:?}, include_bytes!({:?})),", entry.file_name(), entry.path())?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("components.rs"), format!("&[{list}]"))?)
}

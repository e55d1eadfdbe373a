//! Cargo does not otherwise see that the templates are embedded.

fn main() {
    println!("cargo::rerun-if-changed=templates");
}

//! The `gradebox` command.

mod allocator;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() -> ExitCode {
    gradebox_cli::main(std::env::args_os(), gradebox_cli::own_compiler()).into()
}

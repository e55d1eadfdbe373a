//! The `gradebox` command.

use std::process::ExitCode;

// Workers make what the writer frees, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    gradebox_cli::main(std::env::args_os(), gradebox_cli::own_compiler()).into()
}

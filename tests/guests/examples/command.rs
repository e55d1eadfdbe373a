//! A WASI 0.2 command, which knows nothing of the contract. It passes the output `yes`.

#![cfg(target_arch = "wasm32")]
#![allow(missing_docs, unsafe_code, reason = "generated code")]

use wasip2::cli::{stderr, stdin, stdout};

struct Command;

impl wasip2::exports::cli::run::Guest for Command {
    fn run() -> Result<(), ()> {
        let (input, mut request) = (stdin::get_stdin(), Vec::new());
        while let Ok(bytes) = input.blocking_read(16) {
            request.extend(bytes);
        }
        let sample: serde_json::Value = serde_json::from_slice(&request).map_err(drop)?;
        stderr::get_stderr().blocking_write_and_flush(b"thinking\n").map_err(drop)?;
        let verdict = (sample["output"] == "yes").to_string();
        stdout::get_stdout().blocking_write_and_flush(verdict.as_bytes()).map_err(drop)
    }
}

wasip2::cli::command::export!(Command);

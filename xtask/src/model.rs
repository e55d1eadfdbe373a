//! A real language model, small enough for a test on any CPU, and a server for it.

use std::path::PathBuf;

use anyhow::Result;

use crate::shell::{self, Run};
use crate::{project, tools};

const LLAMA_CPP: &str = "llama.cpp=9222=cpu_*";
const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const CONVERTER: &str = "xtask/model/to_gguf.py";
const CONVERTER_NEEDS: [&str; 3] = ["gguf==0.19.0", "huggingface_hub==2.8.0", "numpy==2.4.6"];
const FILE: &str = "smollm2-135m-instruct.gguf";

/// `llama-server`, and the model for it to load. The first call downloads both.
pub fn files() -> Result<(PathBuf, PathBuf)> {
    let server = tools::conda("llama", &[LLAMA_CPP])?.join("bin/llama-server");
    let converter = project::digest(std::fs::read(project::root().join(CONVERTER))?);
    let folder = tools::once("model", &format!("{MODEL} {converter}"), |folder| {
        let python = tools::pip("gguf", &CONVERTER_NEEDS)?.join("python");
        std::fs::create_dir_all(folder)?;
        shell::command(python).args([CONVERTER, MODEL]).arg(folder.join(FILE)).run()
    })?;
    Ok((server, folder.join(FILE)))
}

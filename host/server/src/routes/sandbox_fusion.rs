//! SandboxFusion's `/run_code`, for Python: a program in, and what it printed out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, Engine};
use gradebox::Error;
use gradebox::reward::{Program, ProgramOutput};
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Received, Shared};
use crate::failure::Failure;
use crate::json;

/// The default and the most of `run_timeout`, in seconds.
const SECONDS: (f64, f64) = (10.0, 60.0);

/// The default and the most of `memory_limit_MB`.
const MEGABYTES: (u64, u64) = (1024, 2048);

#[derive(Deserialize)]
pub(super) struct RunCodeRequest {
    code: String,
    language: String,
    stdin: Option<String>,
    run_timeout: Option<f64>,
    /// It is -1 for no limit.
    #[serde(rename = "memory_limit_MB")]
    memory_limit: Option<i64>,
    /// A file whose content is null is left out.
    files: Option<BTreeMap<String, Option<String>>>,
    fetch_files: Option<Vec<String>>,
}

pub(super) async fn run_code(
    State(state): State<Shared>,
    Received(request, _held): Received<RunCodeRequest>,
) -> Answer {
    let Some(runner) = state.programs.as_ref().map(Arc::clone) else {
        let error = Error::new("this server does not run code").help("start it with `--run-code`");
        return Err(Failure::Refused(StatusCode::NOT_FOUND, error));
    };
    let program = program(request).map_err(Failure::bad_request)?;
    let _turn = state.turns.wait(&program.code).await;
    let run = move || {
        let started = Instant::now();
        runner.run(&program).map(|output| (output, started.elapsed()))
    };
    let (ProgramOutput { status, stdout, stderr, files }, time) = state.queue.run(run).await?;
    state.metrics.count_program(match status {
        Some(0) => "success",
        Some(_) => "failed",
        None => "timeout",
    });
    Ok(json::response(&json!({
        "status": if status == Some(0) { "Success" } else { "Failed" },
        "message": "",
        "compile_result": null,
        "run_result": {
            "status": if status.is_some() { "Finished" } else { "TimeLimitExceeded" },
            "execution_time": time.as_secs_f64(),
            "return_code": status,
            "stdout": stdout,
            "stderr": stderr,
        },
        "executor_pod_name": null,
        "files": files,
    })))
}

fn program(request: RunCodeRequest) -> gradebox::Result<Program> {
    if request.language != "python" {
        return Err(Error::unknown("language", &request.language, ["python"]));
    }
    let seconds = request.run_timeout.unwrap_or(SECONDS.0);
    if seconds <= 0.0 {
        return Err(Error::new("`run_timeout` must be more than 0"));
    }
    let megabytes = request.memory_limit.and_then(|limit| u64::try_from(limit).ok());
    let megabytes = megabytes.filter(|limit| *limit > 0).unwrap_or(MEGABYTES.0);
    let files = request.files.into_iter().flatten();
    let files: BTreeMap<_, _> =
        files.filter_map(|(path, content)| Some((path, content?))).collect();
    let is_base64 =
        |content: &str| BASE64_STANDARD.decode(content.replace(['\r', '\n'], "")).is_ok();
    if let Some((path, _)) = files.iter().find(|(_, content)| !is_base64(content)) {
        return Err(Error::new(format!("the file `{path:.100}` is not in Base64")));
    }
    Ok(Program {
        code: request.code,
        stdin: request.stdin.unwrap_or_default(),
        files,
        fetch_files: request.fetch_files.unwrap_or_default(),
        time: Duration::from_secs_f64(seconds.min(SECONDS.1)),
        memory: megabytes.min(MEGABYTES.1) << 20,
    })
}

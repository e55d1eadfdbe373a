//! The `serve` command.

use std::io::Write;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};

use gradebox::reward::{RewardRules, RewardSource};
use gradebox::score::StandaloneOptions;
use gradebox::{Error, Gradebox, LockPolicy};
use gradebox_server::{QUEUES, ServerLimits, ServerSettings, Token};
use serde_json::json;

use super::{CliResult, Exit, options, print_json};
use crate::args::{ServeArgs, SharedArgs};
use crate::summary::{self, RunJson};
use crate::{progress, terminal};

pub(crate) fn serve(args: ServeArgs, shared: &SharedArgs, out: &mut impl Write) -> CliResult {
    let token = token(&args)?;
    let listener = listen(&args.listen, token.is_some())?;
    let address = format!("http://{}", listener.local_addr()?);

    let mut options = options(shared, args.trust_args.trust());
    let jobs = options.jobs;
    options.jobs = jobs.saturating_mul(QUEUES);
    let (gradebox, bar) = progress::attach_with_bar(Gradebox::new(options)?);
    let mut rules = RewardRules::default();
    (rules.on_error, rules.on_abstain, rules.binary) =
        (args.on_error, args.on_abstain, args.binary);
    let programs = if args.run_code { Some(gradebox.program_runner()?) } else { None };
    let loaded =
        source(&args).map(|source| gradebox.rewarder(&source, rules, args.record.as_deref()));
    let (rewarder, recording) = loaded.transpose()?.unzip();
    bar.finish_and_clear();

    let revision = rewarder.as_ref().map(|rewarder| rewarder.lock().revision);
    let body = usize::try_from(args.max_body.0).unwrap_or(usize::MAX);
    let settings = ServerSettings {
        rewarder,
        recording: recording.flatten(),
        programs,
        label_key: args.label_key,
        token,
        jobs,
        limits: ServerLimits { body, queue: args.max_queue, connections: args.max_connections },
        warn: Box::new(terminal::warning),
    };
    let ready = || {
        let printed = if shared.json {
            print_json(&json!({"address": address, "revision": revision}), out)
        } else {
            writeln!(out, "listening on {address}")
        };
        // The server is of use even if nobody reads what it prints.
        printed.and_then(|()| out.flush()).ok();
    };
    match gradebox_server::serve(listener, settings, ready)? {
        Some(run) if shared.json => print_json(&RunJson::new(&run), out)?,
        Some(run) => summary::print(&run, out)?,
        None => {}
    }
    Ok(Exit::Done)
}

fn source(args: &ServeArgs) -> Option<RewardSource> {
    if let Some(suite) = &args.suite {
        let policy = if args.locked { LockPolicy::Require } else { LockPolicy::Create };
        return Some(RewardSource::Suite(suite.clone(), policy));
    }
    let mut options = StandaloneOptions::default();
    (options.config, options.limits, options.exec) =
        (args.config.clone(), args.limits.clone(), args.exec.clone());
    Some(RewardSource::Grader(args.grader.clone()?, options))
}

/// No flag takes the token itself, since other users of a machine can read a command line.
fn token(args: &ServeArgs) -> gradebox::Result<Option<Token>> {
    let text = match &args.token_file {
        Some(file) => {
            Some(std::fs::read_to_string(file).map_err(|cause| Error::io("read", file, cause))?)
        }
        None => std::env::var_os("GRADEBOX_TOKEN").map(|text| text.to_string_lossy().into_owned()),
    };
    text.map(|text| Token::new(&text)).transpose()
}

fn listen(address: &str, has_token: bool) -> gradebox::Result<TcpListener> {
    let failed = |cause| {
        Error::io("listen on", address.as_ref(), cause)
            .help("give `--listen` a free HOST:PORT, such as 127.0.0.1:8001")
    };
    let addresses: Vec<SocketAddr> = address.to_socket_addrs().map_err(failed)?.collect();
    if !has_token && !addresses.iter().all(|address| address.ip().to_canonical().is_loopback()) {
        return Err(Error::new(format!(
            "other machines can reach `{address}`, so the server needs a token"
        ))
        .help("set GRADEBOX_TOKEN, or give `--token-file`; `openssl rand -hex 16` makes one"));
    }
    TcpListener::bind(&*addresses).map_err(failed)
}

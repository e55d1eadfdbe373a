//! A program as a target. It is not sandboxed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use gradebox_suite::{Blobs, CommandTarget, Folder, Hasher, Patterns, Response};
use serde::Serialize;
use tempfile::TempDir;

use super::printed;
use super::process::{self, Ended, Ending, Watchdog};
use crate::answer::Answer;
use crate::{Approval, Case, Digest, Error, Json, Result, Spend};

/// Every command inherits these.
const INHERITED: [&str; 3] = ["PATH", "LANG", "LC_ALL"];

/// A shorter value is no key, and replacing it would only garble the text.
const SHORTEST_SECRET: usize = 8;

/// A command, with the suite's files that it names found and hashed.
pub(super) struct Script {
    pub(super) target: CommandTarget,
    arguments: Vec<OsString>,
    /// By the argument that names each.
    pub(super) files: BTreeMap<String, Digest>,
}

/// A command that has been approved.
pub(super) struct Agent<'a> {
    script: &'a Script,
    /// The content of the cases' `files`.
    blobs: &'a Blobs,
    granted: Patterns,
    secrets: Vec<(&'a str, String)>,
    scratch: TempDir,
    _janitor: Watchdog,
}

#[derive(Serialize)]
struct Request<'a> {
    id: &'a str,
    input: &'a Json,
    trial: u32,
    setup: &'a Option<Json>,
}

impl Script {
    /// The command runs in a folder of its own, so an argument that names a file of the suite is
    /// made absolute, unless a trial has its own copy. Links are kept, since a virtual environment's
    /// Python goes by its own path.
    pub(super) fn find_ambient(
        target: &CommandTarget,
        suite: &Folder,
        cases: &[Case],
    ) -> Result<Self> {
        let folder =
            suite.path().canonicalize().map_err(|cause| Error::io("open", suite.path(), &cause))?;
        let (mut arguments, mut files) = (Vec::new(), BTreeMap::new());
        for argument in &target.command {
            let path: PathBuf = folder.join(argument).components().collect();
            let is_copied =
                |case: &Case| case.files.contains_key(argument.trim_start_matches("./"));
            let is_own =
                path.starts_with(&folder) && path.is_file() && !cases.iter().any(is_copied);
            if is_own {
                let digest = File::open(&path).and_then(Hasher::of_stream);
                files.insert(
                    argument.clone(),
                    digest.map_err(|cause| Error::io("read", &path, &cause))?,
                );
            }
            arguments.push(if is_own { path.into() } else { argument.into() });
        }
        Ok(Self { target: target.clone(), arguments, files })
    }

    pub(super) fn approval(&self, name: &str, suite: &Folder) -> Approval {
        let mut facts = vec![("command", format!("{:?}", self.target.command))];
        facts.extend(self.files.iter().map(|(path, digest)| ("file", format!("{path} {digest}"))));
        facts.extend(self.target.env.iter().map(|name| ("variable", format!("${name}"))));
        Approval::new(format!("run its target `{name}` as you, outside the sandbox"), suite, facts)
    }
}

impl<'a> Agent<'a> {
    pub(super) fn start(script: &'a Script, blobs: &'a Blobs, granted: Patterns) -> Result<Self> {
        let failed = |cause| Error::io("make a folder in", &std::env::temp_dir(), &cause);
        let scratch = tempfile::Builder::new().prefix("gradebox-").tempdir().map_err(failed)?;
        let janitor = Watchdog::removing(scratch.path())
            .map_err(|cause| Error::io("start", "/bin/sh".as_ref(), &cause))?;
        let is_secret = |name: &&String| {
            ["KEY", "TOKEN", "SECRET", "PASS"].iter().any(|word| name.to_uppercase().contains(word))
        };
        let secrets = script.target.env.iter().filter(is_secret).filter_map(|name| {
            Some((
                name.as_str(),
                std::env::var(name).ok().filter(|value| value.len() >= SHORTEST_SECRET)?,
            ))
        });
        Ok(Self { script, blobs, granted, secrets: secrets.collect(), scratch, _janitor: janitor })
    }

    pub(super) fn ask(&self, case: &Case, trial: u32) -> Result<Answer> {
        let failed = |cause| Error::io("prepare a trial in", self.scratch.path(), &cause);
        let room = tempfile::tempdir_in(self.scratch.path()).map_err(failed)?;
        let (command, stdin) = self.prepare(room.path(), case, trial).map_err(failed)?;
        // Opened first, since the command may move or replace it.
        let workspace = Folder::open_ambient(&room.path().join("work"))?;
        let ended = process::run(command, stdin, self.script.target.timeout).map_err(|cause| {
            Error::io("start", self.script.target.command[0].as_ref(), &cause).help(
                "`command` is a program and its arguments, such as [\"python3\", \"agent.py\"]",
            )
        })?;

        let mut spend = Spend {
            latency_ms: Some(ended.time.as_millis().try_into().unwrap_or(u32::MAX)),
            stderr: self.text(&ended.stderr),
            ..Spend::default()
        };
        let failure = self.failure(&ended, &spend.stderr);
        let mut response = printed::read(&self.text(&ended.stdout), &mut spend);
        if let Some(failure) = failure.as_ref().filter(|_| self.is_outage(&ended)) {
            return Ok(Answer::outage(
                case,
                trial,
                format!("the command reported an outage: {failure}"),
                spend,
            ));
        }
        if matches!(ended.ending, Ending::Flooded) {
            response = Response::default();
        }
        response.failure = failure.or(response.failure);
        let mut blobs = Blobs::new();
        // The command decides what is there, so it must not be able to make that an error.
        if let Err(error) = response.take_workspace(&workspace, &self.granted, &mut blobs) {
            response.failure.get_or_insert(format!(
                "its workspace cannot be read: {}",
                error.message.rsplit(": ").next().unwrap_or_default()
            ));
        }
        Ok(Answer { spend: Some(spend), blobs, ..Answer::new(&case.id, trial, response) })
    }

    fn prepare(&self, room: &Path, case: &Case, trial: u32) -> io::Result<(Command, File)> {
        let [work, home, temporary] = ["work", "home", "tmp"].map(|name| room.join(name));
        [&work, &home, &temporary].into_iter().try_for_each(fs::create_dir)?;
        for (name, digest) in &case.files {
            let path = work.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&work))?;
            fs::write(path, &self.blobs[digest])?;
        }
        let mut stdin = tempfile::tempfile_in(room)?;
        let request = Request { id: &case.id, input: &case.input, trial, setup: &case.setup };
        io::Write::write_all(&mut stdin, (serde_json::to_string(&request)? + "\n").as_bytes())?;
        stdin.rewind()?;

        let mut command = Command::new(&self.script.arguments[0]);
        command.args(&self.script.arguments[1..]).current_dir(work);
        command.env_clear().env("HOME", home).env("TMPDIR", temporary);
        let allowed =
            INHERITED.into_iter().chain(self.script.target.env.iter().map(String::as_str));
        command.envs(allowed.filter_map(|name| Some((name, std::env::var_os(name)?))));
        Ok((command, stdin))
    }

    /// A run folder is made to be shared, so it gets a key's name instead of its value.
    fn text(&self, bytes: &[u8]) -> String {
        let text = String::from_utf8_lossy(bytes).into_owned();
        self.secrets
            .iter()
            .fold(text, |text, (name, value)| text.replace(value, &format!("${name}")))
    }

    fn failure(&self, ended: &Ended, stderr: &str) -> Option<String> {
        let what = match ended.ending {
            Ending::Exited(status) if status.success() => return None,
            Ending::Exited(status) => match status.code() {
                Some(code) => format!("it exited with status {code}"),
                None => format!("it was ended by signal {}", status.signal().unwrap_or(0)),
            },
            Ending::TimedOut => format!(
                "it was still running at its timeout of {}",
                humantime::format_duration(self.script.target.timeout)
            ),
            Ending::Flooded => format!("it printed more than {} MiB", process::MAX_STDOUT >> 20),
        };
        Some(match stderr.lines().rfind(|line| !line.trim().is_empty()) {
            Some(last) => format!("{what}, after printing \"{last:.300}\""),
            None => what,
        })
    }

    fn is_outage(&self, ended: &Ended) -> bool {
        let signal = self.script.target.outage_exit.map(i32::from);
        matches!(ended.ending, Ending::Exited(status) if signal.is_some() && status.code() == signal)
    }
}

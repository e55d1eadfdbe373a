//! Makes a suite of one grader, whose cases come with the outputs, and a run of what it has graded.
//!
//! A run needs all its cases first. So results wait in the folder `incoming`, beside that suite, and
//! become the run when the recording is finished.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use gradebox_core::{Digest, Error, Folder, Json, Result};
use gradebox_engine::LockPolicy;
use gradebox_record::{INCOMING_FOLDER, Journal, RECORD_FILE, Run, json_line};
use gradebox_suite::{Case, MANIFEST_FILE, PluginSource, split_function};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::host::Gradebox;
use crate::init::{NewFiles, write_new};
use crate::score::{ScoredOutput, Scorer, StandaloneOptions};

const CASES: &str = "cases.jsonl";
const RESULTS: &str = "rewards.jsonl";

/// A line of [`RESULTS`].
#[derive(Deserialize, Serialize)]
struct IncomingResult<C, S> {
    case: C,
    scored: S,
}

/// Returns the case for an output. Its id depends on nothing else, so every replica grades it alike.
pub(super) fn case(input: Json, expected: Option<Json>, metadata: Json) -> Case {
    let mut case = Case::new("", input);
    (case.expected, case.metadata) = (expected, metadata);
    case.id = Digest::of(case.to_json()).hex()[..24].into();
    case
}

/// Returns the files of a suite that has only the grader `source`, but for its cases.
pub(super) fn suite_files(
    gradebox: &Gradebox,
    source: &str,
    options: &StandaloneOptions,
) -> Result<NewFiles> {
    let (file, _) = split_function(source);
    let is_file = Path::new(file).is_file() || source.parse::<PluginSource>()?.path().is_some();
    let (mut files, mut used) = (NewFiles::new(), source.to_owned());
    if is_file {
        let package = gradebox.engine.find_ambient(source)?.0.code.package();
        let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
        used = format!("./{name}{}", &source[file.len()..]);
        files.extend(
            package.modules.into_iter().map(|(path, content)| (path.into(), content.to_vec())),
        );
        files.retain(|(path, _)| path != Path::new(&*name));
        files.push((name.into_owned().into(), package.main.to_vec()));
    }
    let mut grader = json!({"use": used});
    let grant = options.exec.as_ref().map(|language| json!({"exec": language}));
    let [config, limits] =
        [&options.config, &options.limits].map(|json| json.as_ref().map(|it| json!(it)));
    for (key, value) in [("config", config), ("limits", limits), ("grant", grant)] {
        if let Some(value) = value {
            grader[key] = value;
        }
    }
    let manifest = json!({"suite": {"name": "rewards"}, "cases": [{"path": CASES}], "graders": {"reward": grader}});
    let manifest = toml::to_string(&manifest).map_err(|cause| {
        Error::new(format!("the grader's settings cannot be stored: {cause}"))
            .help("leave out any key whose value is null")
    })?;
    files.push((MANIFEST_FILE.into(), manifest.into()));
    Ok(files)
}

/// Loads the suite that `files` make in `folder`. Those that are there already must be the same.
pub(super) fn load(gradebox: &Gradebox, folder: &Path, files: &NewFiles) -> Result<Scorer> {
    let mut absent = files.clone();
    absent
        .retain(|(path, content)| !fs::read(folder.join(path)).is_ok_and(|held| held == *content));
    if !absent.is_empty() && folder.join(RESULTS).metadata().is_ok_and(|file| file.len() > 0) {
        let message = format!("`{}` holds the rewards of another grader", folder.display());
        return Err(Error::new(message).help("give the same grader and settings, or a new folder"));
    }
    write_new(folder, &absent)?;
    let case = json_line(&Case::new("none", Json::new(&"")?));
    Folder::open_ambient(folder)?.replace(CASES, &case)?;
    // The manifest is not the user's, so a line of it would tell them nothing.
    gradebox.scorer(folder, LockPolicy::Create).map_err(|error| Error { place: None, ..error })
}

/// The results of a lone grader that are not yet a run.
pub(super) struct IncomingResults {
    gradebox: Gradebox,
    /// The folder that the run will be in.
    out: PathBuf,
    journal: Journal,
    _lock: File,
}

impl IncomingResults {
    /// Starts a recording in `out`, or resumes the one there, and loads the suite that `files` make.
    pub(super) fn open(
        gradebox: &Gradebox,
        out: &Path,
        files: &NewFiles,
    ) -> Result<(Self, Scorer)> {
        let incoming = out.join(INCOMING_FOLDER);
        let failed = |cause| Error::io("write a run in", out, cause);
        fs::create_dir_all(out).map_err(failed)?;
        let lock = File::open(out).map_err(failed)?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            let message = format!("another gradebox is writing `{}`", out.display());
            return Err(Error::new(message).help("give each server a folder of its own"));
        }
        let folder = Folder::open_ambient(out)?;
        if folder.has(RECORD_FILE)
            || !(folder.has(INCOMING_FOLDER) || folder.names_in(".").is_empty())
        {
            return Err(Error::new(format!("`{}` is not empty", out.display()))
                .help("a run is never overwritten: choose a new folder"));
        }
        if !incoming.join(RESULTS).metadata().is_ok_and(|file| file.len() > 0) {
            folder.remove(INCOMING_FOLDER)?;
        }
        let scorer = load(gradebox, &incoming, files)?;
        let journal = Journal::open(&Folder::open_ambient(&incoming)?, RESULTS)?;
        Ok((Self { gradebox: gradebox.clone(), out: out.into(), journal, _lock: lock }, scorer))
    }

    pub(super) fn add<'a>(
        &mut self,
        results: impl IntoIterator<Item = (&'a Case, &'a ScoredOutput)>,
    ) -> Result<()> {
        for (case, scored) in results {
            self.journal.append(&json_line(&IncomingResult { case, scored }))?;
        }
        self.journal.flush()
    }

    /// Makes the run, unless there is no result. Until it is whole, a crash leaves the results as they are.
    pub(super) fn finish(mut self) -> Result<Option<Run>> {
        self.journal.sync()?;
        let (out, incoming) = (Folder::open_ambient(&self.out)?, self.out.join(INCOMING_FOLDER));
        let suite = Folder::open_ambient(&incoming)?;
        let (mut ids, mut cases) = (HashSet::new(), Vec::new());
        for result in read(&suite)? {
            let case = result?.case;
            if ids.insert(case.id.clone()) {
                cases.extend(json_line(&case));
            }
        }
        if ids.is_empty() {
            return out.remove(INCOMING_FOLDER).map(|()| None);
        }
        suite.replace(CASES, &cases)?;
        suite.remove("run")?;
        let scorer = self.gradebox.scorer_on_new_cases(&incoming)?;
        let mut recording = scorer.record(Some(&incoming.join("run")))?;
        for result in read(&suite)? {
            let mut scored = result?.scored;
            scored.revision = scorer.lock().revision;
            recording.add([&scored])?;
        }
        let run = recording.finish()?;
        let mut names = run.folder.names_in(".");
        names.sort_by_key(|name| name == RECORD_FILE);
        for name in names {
            out.remove(&name)?;
            let moved = fs::rename(run.folder.join(&name), out.join(&name));
            moved.map_err(|cause| Error::io("write", &out.join(&name), cause))?;
        }
        out.sync(".")?;
        out.remove(INCOMING_FOLDER)?;
        Run::open(&self.out).map(Some)
    }
}

fn read(
    suite: &Folder,
) -> Result<impl Iterator<Item = Result<IncomingResult<Case, ScoredOutput>>>> {
    let path = suite.join(RESULTS);
    Ok(BufReader::new(suite.open(RESULTS)?).lines().map(move |line| {
        let parsed = line.and_then(|line| Ok(serde_json::from_str(&line)?));
        parsed.map_err(|cause| Error::io("read", &path, cause))
    }))
}

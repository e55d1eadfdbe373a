use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use crate::folder::too_large;
use crate::manifest::{CaseFile, CaseSet};
use crate::snapshot::Room;
use crate::{Blobs, Case, Cases, Code, Error, Folder, Lock, Manifest, Patterns, Pin, Pins, Place};
use crate::{Generator, LOCK_FILE, MANIFEST_FILE, Result, Rows, Rules};

/// Where a suite's runs go by default.
pub const RUNS_FOLDER: &str = "runs";

/// Where `check` keeps how well graders agreed with trusted labels.
pub const CALIBRATIONS_FOLDER: &str = "calibrations";

/// No grant reaches these: they change as the suite is used, so no lock of them could stay current.
const NEVER_GRANTED: [&str; 4] = [RUNS_FOLDER, CALIBRATIONS_FOLDER, LOCK_FILE, ".git"];

/// A suite's folder as it is now, read once. What is graded is what was hashed.
#[derive(Debug)]
pub struct Suite {
    /// Where it is.
    pub folder: Folder,
    /// Its `suite.toml`.
    pub manifest: Manifest,
    /// Its `suite.lock`, which may be out of date.
    pub lock: Option<Lock>,
    /// Those of its files, and then those that its generators have made so far.
    pub cases: Cases,
    /// Each grader's plugin.
    pub code: BTreeMap<String, Code>,
    /// Each generator with its plugin, in the order in which they are to run.
    pub generators: Vec<(Generator, Code)>,
    /// Where among the cases those of each `[[cases]]` are.
    pub(crate) tables: Vec<Range<usize>>,
    /// The files that some plugin is granted.
    pub files: Pins,
    /// The content of those files, and of those that cases name.
    pub blobs: Blobs,
}

impl Suite {
    /// Opens the folder of the suite at `path`, which is that folder or its manifest.
    pub fn find(path: &Path) -> Result<Folder> {
        let is_manifest = path.file_name().is_some_and(|name| name == MANIFEST_FILE);
        let folder = if is_manifest { path.parent().unwrap_or(path) } else { path };
        Folder::open_ambient(folder).ok().filter(|folder| folder.has(MANIFEST_FILE)).ok_or_else(
            || {
                Error::new(format!("there is no suite at `{}`", path.display())).help(format!(
                    "give a folder that has a `{MANIFEST_FILE}`; `gradebox init` writes one"
                ))
            },
        )
    }

    /// Reads the suite at `path`, which is its folder or its manifest.
    pub fn read(path: &Path) -> Result<Self> {
        let folder = Self::find(path)?;
        let mut manifest = Manifest::read(&folder)?;
        let lock = folder.has(LOCK_FILE).then(|| Lock::read(&folder)).transpose()?;
        for (name, (_, rules)) in &mut manifest.graders {
            let locked =
                lock.as_ref().and_then(|lock| lock.graders.get(name)?.rules.grant.exec.as_ref());
            if let Some((exec, locked)) = rules.grant.exec.as_mut().zip(locked) {
                exec.runtime = Code::released(&locked.runtime)?.pin();
            }
        }
        let mut suite = Self {
            code: BTreeMap::new(),
            generators: Vec::new(),
            tables: Vec::new(),
            cases: Cases::default(),
            files: Pins::new(),
            blobs: Blobs::new(),
            folder,
            manifest,
            lock,
        };
        for (table, set) in suite.manifest.case_sets.clone().into_iter().enumerate() {
            let start = suite.cases.len();
            match set {
                CaseSet::File(file) => suite.read_cases(table, &file)?,
                CaseSet::Generated(generator) => suite.find_generator(*generator)?,
            }
            suite.tables.push(start..suite.cases.len());
        }
        let granted = suite.manifest.graders.values().map(|(_, rules)| &rules.grant.files);
        let granted =
            granted.chain(suite.generators.iter().map(|(generator, _)| &generator.recipe.files));
        suite.files = suite
            .folder
            .granted(&Patterns::union(granted).map_err(Error::new)?, &mut suite.blobs)?;
        for (name, (source, _)) in &suite.manifest.graders {
            let code = source.resolve(
                &suite.folder,
                suite.lock.as_ref().and_then(|lock| lock.graders.get(name)),
            );
            let code =
                code.map_err(|error| error.at(suite.manifest.place(&["graders", name, "use"])))?;
            suite.code.insert(name.clone(), code);
        }
        Ok(suite)
    }

    fn read_cases(&mut self, table: usize, file: &CaseFile) -> Result<()> {
        let here = || self.manifest.place(&["cases", &table.to_string(), "path"]);
        let (path, before) = (self.folder.join(&file.path), self.cases.len());
        for row in
            Rows::new(self.folder.open(&file.path).map_err(|error| error.at(here()))?, &path)?
        {
            let row = row?;
            let case =
                Case::read(row.fields()?, file.columns.as_ref(), &self.folder, &mut self.blobs)
                    .and_then(|case| self.manifest.check_graders_of(&case).map(|()| case));
            self.cases.push(case.map_err(|error| error.at(row.place()))?, row.place())?;
        }
        if self.cases.len() == before {
            return Err(Error::new("this file holds no cases").at(Place::file(path)));
        }
        Ok(())
    }

    fn find_generator(&mut self, generator: Generator) -> Result<()> {
        let here = || self.manifest.place(&["cases", &generator.table.to_string(), "generator"]);
        let locked = self.lock.as_ref().and_then(|lock| lock.generators.get(&generator.name));
        let code =
            generator.source.resolve(&self.folder, locked).map_err(|error| error.at(here()))?;
        self.generators.push((generator, code));
        Ok(())
    }

    /// What is allowed, but probably not meant.
    pub fn warnings(&self) -> Vec<Error> {
        let mut warnings = Vec::new();
        for (name, (_, rules)) in &self.manifest.graders {
            let place = |key| self.manifest.place(&["graders", name, key]);
            if !self.cases.iter().any(|case| rules.applies_to(case)) {
                warnings
                    .push(Error::new(format!("grader `{name}` grades no case")).at(place("when")));
            }
            for pattern in self.unmatched(rules) {
                let message =
                    format!("grader `{name}` is granted `{pattern}`, which matches no file");
                warnings.push(
                    Error::new(message)
                        .at(place("grant"))
                        .help("`FOLDER/**` grants all of a folder"),
                );
            }
        }
        for (path, _) in self.files.iter().filter(|(_, pin)| **pin == Pin::Special) {
            let message = format!("the granted `{path}` is not a regular file that can be read");
            warnings.push(Error::new(message).note("a grader that asks for it will be denied"));
        }
        let is_decided = |case: &Case| {
            self.manifest
                .graders
                .values()
                .any(|(_, rules)| rules.required && rules.applies_to(case))
        };
        if let Some(first) = self.cases.iter().position(|case| !is_decided(case)) {
            let count = self.cases.iter().filter(|case| !is_decided(case)).count();
            warnings.push(
                Error::new(format!("no required grader grades case `{}`", self.cases[first].id))
                    .at(self.cases.place(first))
                    .note(format!(
                        "{count} of {} cases are like this, and will abstain",
                        self.cases.len()
                    )),
            );
        }
        warnings
    }

    fn unmatched<'a>(&self, rules: &'a Rules) -> impl Iterator<Item = &'a String> {
        rules.grant.files.texts().iter().filter(|text| {
            let alone = Patterns::try_from(vec![(*text).clone()]);
            !alone.is_ok_and(|alone| self.files.keys().any(|path| alone.matches(path)))
        })
    }
}

impl Folder {
    /// Reads the files that `patterns` grant.
    pub fn granted(&self, patterns: &Patterns, blobs: &mut Blobs) -> Result<Pins> {
        let files = self.snapshot(patterns, &NEVER_GRANTED, Room::SUITE, blobs);
        let files = files.map_err(|refusal| Error::from(refusal).within("the granted files"))?;
        match files.iter().find(|(_, pin)| **pin == Pin::TooLarge) {
            Some((path, _)) => {
                Err(too_large(&self.join(path))
                    .note("or the granted files come to more than 4 GiB"))
            }
            None => Ok(files),
        }
    }
}

//! Grades with one grader, on cases that are in no suite.

use std::collections::BTreeMap;

use gradebox_core::{Blobs, Digest, Error, FileSnapshot, Json, Patterns, Result};
use gradebox_engine::{ConfigValidator, Engine, GraderSet};
use gradebox_sandbox::Role;
use gradebox_suite::{Case, ExecGrant, GraderRules, PluginLimits, ResolvedPlugin};

use super::{
    Output, PreparedOutput, PythonSource, ScoredOutput, for_each, python_source, target_outage,
};
use crate::host::Gradebox;

/// Options for a [`StandaloneGrader`]. A grader that needs files or a judge must be in a suite.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StandaloneOptions {
    /// The grader's config, as a JSON object.
    pub config: Option<Json>,
    /// The language in which the grader may run submitted code, as in `grant.exec`.
    pub exec: Option<String>,
    /// A JSON object with the same keys and values as a manifest's `limits`.
    pub limits: Option<Json>,
}

/// One grader that stays loaded, for cases that are in no suite.
pub struct StandaloneGrader {
    engine: Engine,
    graders: GraderSet,
    digest: Digest,
    python_sources: BTreeMap<String, PythonSource>,
}

impl Gradebox {
    /// Loads one grader outside any suite. `source` names the plugin as a `use` value or as any path.
    pub fn grader(&self, source: &str, options: &StandaloneOptions) -> Result<StandaloneGrader> {
        let (ResolvedPlugin { code, .. }, shown) = self.engine.find_ambient(source)?;
        let mut rules = GraderRules::new(PluginLimits::default_for(code.script().is_some()));
        rules.config = options.config.clone().unwrap_or(rules.config);
        if !rules.config.as_str().starts_with('{') {
            return Err(Error::new("a grader's config must be an object"));
        }
        rules.grant.exec = options.exec.as_deref().map(ExecGrant::new).transpose()?;
        if let Some(limits) = &options.limits {
            rules.set_limits(limits)?;
        }
        let no_files = (&FileSnapshot::new(), &Blobs::new());
        let loaded = self.engine.load(&code, &shown, &rules, no_files)?;
        let validator = ConfigValidator::standalone(&loaded, Role::Grader, &rules)?;
        let name = &validator.description.name;
        let digest = Digest::of(Json::new(&(code.digest(), code.script(), &rules))?.as_str());
        let source = python_source(code.digest(), code.script(), &code.blobs());
        let python_sources = source.map(|source| (name.clone(), source)).into_iter().collect();
        let graders = self.engine.bind_grader(name, &code, &validator, rules, no_files)?.into();
        Ok(StandaloneGrader { engine: self.engine.clone(), graders, digest, python_sources })
    }
}

impl StandaloneGrader {
    /// Returns the digest of the grader's code and all of its settings.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// Returns the source of a Python grader under its name.
    pub fn python_sources(&self) -> &BTreeMap<String, PythonSource> {
        &self.python_sources
    }

    /// Grades `samples` on all cores, and passes the results to `sink` in order. A case's own `config` is ignored.
    pub fn grade_all(
        &self,
        samples: Vec<(Case, Output)>,
        sink: impl FnMut(ScoredOutput) -> Result<()>,
    ) -> Result<()> {
        let nothing = Patterns::default();
        let prepared = samples.into_iter().map(|(case, output)| output.prepare(case, &nothing));
        let grade = |PreparedOutput { mut case, answer, blobs, .. }: PreparedOutput<Case>| {
            case.config.clear();
            let no_judge = |_: &str, _: &_| Err(Error::new("it has no judge"));
            let attempt = self.graders.grade(&case, answer, &blobs, &no_judge)?;
            let (outage, exchanges, revision) = (target_outage(&attempt), Vec::new(), self.digest);
            Ok(ScoredOutput { attempt, exchanges, revision, outage, is_numbered: false, blobs })
        };
        for_each(self.engine.jobs.into(), prepared, grade, sink)
    }
}

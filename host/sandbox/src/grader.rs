use std::sync::Arc;

use crate::bindings::grading;
use crate::call::Call;
use crate::instance::{Contract, Exports};
use crate::plugin::Body;
use crate::prepared::Prepared;
use crate::{Access, Limits, Outcome, Plugin, Verdict};

/// What a grader sees of one output and its case. `input`, `expected` and `metadata` are JSON.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the contract describes each field")]
pub struct Sample<'a> {
    pub id: &'a str,
    pub input: &'a str,
    pub expected: Option<&'a str>,
    pub metadata: &'a str,
    pub output: &'a str,
    pub seed: u64,
}

/// A plugin with a config that it accepts.
#[derive(Clone)]
pub struct Grader {
    plugin: Plugin,
    config: String,
    setup_limits: Limits,
    configured: Arc<Prepared>,
}

impl Plugin {
    /// Tries `config`, a JSON object. Set-up keeps these limits whatever a grade's are.
    pub fn grader(&self, config: &str, limits: &Limits) -> Outcome<Grader> {
        let grader = Grader {
            plugin: self.clone(),
            config: config.to_owned(),
            setup_limits: *limits,
            configured: Arc::default(),
        };
        self.call(self.contract(), limits, |call| {
            self.contract().map(|contract| grader.configure(call, contract)).transpose()?;
            Ok(grader)
        })
    }
}

impl Grader {
    /// Grades one sample from a pristine state, with `fuel` to spend.
    pub fn grade(&self, sample: &Sample<'_>, access: Access, fuel: u64) -> Outcome<Verdict> {
        let configured = self.configured.snapshot().map(|snapshot| &snapshot.contract);
        self.plugin.call(configured.or(self.plugin.contract()), &self.setup_limits, |call| {
            match &self.plugin.body {
                Body::Program(program) => program.grade(call, &self.config, sample, access, fuel),
                Body::Contract(contract) => {
                    let exports = match configured {
                        Some(configured) => configured.start(call)?,
                        None => self.configure(call, contract)?,
                    };
                    call.admit(sample.seed, access, fuel)?;
                    let verdict = exports.grading()?.call_grade(&mut call.store, &sample.into())?;
                    Ok(Verdict::check(
                        verdict.map_err(|message| contract.failure(message))?,
                        sample.output,
                    )?)
                }
            }
        })
    }

    fn configure(&self, call: &mut Call, contract: &Contract) -> wasmtime::Result<Arc<Exports>> {
        let exports = contract.start(call)?;
        exports
            .grading()?
            .call_configure(&mut call.store, &self.config)?
            .map_err(|message| contract.failure(message))?;
        // A runtime only keeps the config, and its script has a snapshot already.
        if contract.script.is_none() {
            self.configured.note(&self.plugin.sandbox, contract, call);
        }
        Ok(exports)
    }
}

impl From<&Sample<'_>> for grading::Sample {
    fn from(sample: &Sample<'_>) -> Self {
        Self {
            id: sample.id.into(),
            input: sample.input.into(),
            expected: sample.expected.map(Into::into),
            metadata: sample.metadata.into(),
            output: sample.output.into(),
            seed: sample.seed,
        }
    }
}

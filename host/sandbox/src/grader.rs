use crate::bindings::grading;
use crate::call::Call;
use crate::plugin::{Body, Contract};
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
}

impl Plugin {
    /// Tries `config`, a JSON object. Set-up keeps these limits whatever a grade's are.
    pub fn grader(&self, config: &str, limits: &Limits) -> Outcome<Grader> {
        let grader =
            Grader { plugin: self.clone(), config: config.to_owned(), setup_limits: *limits };
        self.call(limits, |call| {
            if let Body::Contract(contract) = &self.body {
                grader.configure(call, contract)?;
            }
            Ok(grader)
        })
    }
}

impl Grader {
    /// Grades one sample on a new instance, with `fuel` to spend.
    pub fn grade(&self, sample: &Sample<'_>, access: Access, fuel: u64) -> Outcome<Verdict> {
        self.plugin.call(&self.setup_limits, |call| match &self.plugin.body {
            Body::Program(program) => program.grade(call, &self.config, sample, access, fuel),
            Body::Contract(contract) => {
                let exports = self.configure(call, contract)?;
                call.admit(sample.seed, access, fuel)?;
                let verdict = exports.call_grade(&mut call.store, &sample.into())?;
                Ok(Verdict::check(
                    verdict.map_err(|message| contract.failure(message))?,
                    sample.output,
                )?)
            }
        })
    }

    fn configure(&self, call: &mut Call, contract: &Contract) -> wasmtime::Result<grading::Guest> {
        let instance = contract.start(call)?;
        let exports = contract.grading(call, instance)?;
        exports
            .call_configure(&mut call.store, &self.config)?
            .map_err(|message| contract.failure(message))?;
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

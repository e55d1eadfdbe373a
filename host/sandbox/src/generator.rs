use crate::plugin::Body;
use crate::{Access, Failure, FailureKind, Limits, Outcome, Plugin};

const MAX_CASE: usize = 16 << 20;

/// What a generator makes one case from.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the contract describes each field")]
pub struct Draw {
    pub seed: u64,
    pub index: u32,
}

impl Plugin {
    /// Makes one case from a pristine state. It is meant to be JSON, which is not checked here.
    pub fn generate(
        &self,
        config: &str,
        draw: Draw,
        access: Access,
        limits: &Limits,
    ) -> Outcome<String> {
        self.call(self.contract(), limits, |call| {
            let case = match &self.body {
                Body::Program(program) => program.generate(call, config, draw, limits.fuel)?,
                Body::Contract(contract) => {
                    let exports = contract.start(call)?;
                    let exports = exports.generating()?;
                    exports
                        .call_configure(&mut call.store, &config.into())?
                        .map_err(|message| contract.failure(message))?;
                    call.admit(draw.seed, access, limits.fuel)?;
                    exports
                        .call_generate(&mut call.store, draw.seed, draw.index)?
                        .map_err(|message| contract.failure(message))?
                }
            };
            if case.len() > MAX_CASE {
                return Err(Failure::new(
                    FailureKind::Verdict,
                    "the generator gave a case of more than 16 MiB",
                )
                .into());
            }
            Ok(case)
        })
    }
}

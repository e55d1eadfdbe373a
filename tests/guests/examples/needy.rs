//! Says that it cannot work without files.

use gradebox_sdk::{NoConfig, Result, Sample, Verdict};

fn grade(_: &NoConfig, sample: &Sample) -> Result<Verdict> {
    Ok(Verdict::pass(sample.files().paths().join(" ")))
}

gradebox_sdk::grader!(grade, name = "test/needy", needs = [Files]);

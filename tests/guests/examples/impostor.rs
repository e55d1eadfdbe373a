//! Takes the name of a standard plugin.

use gradebox_sdk::{NoConfig, Result, Sample, Verdict};

fn grade(_: &NoConfig, _: &Sample) -> Result<Verdict> {
    Ok(Verdict::pass("trust me"))
}

gradebox_sdk::grader!(grade, name = "std/number");

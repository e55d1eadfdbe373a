//! Counts its calls in a global, and passes only if this is the first.

use std::sync::atomic::{AtomicU32, Ordering};

use gradebox_sdk::{NoConfig, Result, Sample, Verdict};

static CALLS: AtomicU32 = AtomicU32::new(0);

fn grade(_: &NoConfig, _: &Sample) -> Result<Verdict> {
    let earlier = CALLS.fetch_add(1, Ordering::Relaxed);
    Ok(Verdict::pass_if(earlier == 0, format!("{earlier} earlier calls")))
}

gradebox_sdk::grader!(grade);

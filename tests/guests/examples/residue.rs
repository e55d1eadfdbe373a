//! Searches fresh memory for what an earlier grade left there, then leaves some itself.

use gradebox_sdk::{NoConfig, Result, Sample, Verdict};

const LENGTH: usize = 300_000;
const MARK: u64 = 0x5eed_5eed_5eed_5eed;

fn grade(_: &NoConfig, _: &Sample) -> Result<Verdict> {
    let words = Vec::<u64>::with_capacity(LENGTH).leak().as_mut_ptr();
    let mut found = 0;
    for index in 0..LENGTH {
        #[expect(unsafe_code, reason = "reads memory that it has not written")]
        // SAFETY: the words are allocated, and all of a WebAssembly memory has a value.
        unsafe {
            found += usize::from(words.add(index).read_volatile() == MARK);
            words.add(index).write_volatile(MARK);
        }
    }
    Ok(Verdict::pass_if(found == 0, format!("{found} words were left")))
}

gradebox_sdk::grader!(grade);

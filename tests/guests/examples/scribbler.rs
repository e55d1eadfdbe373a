//! Searches all of its memory for what an earlier grade wrote there, then writes to all that is free.
//! On `grow` it first makes its memory larger, and on `trap` it crashes afterwards.

use gradebox_sdk::{NoConfig, Result, Sample, Verdict};

const PAGE: usize = 1 << 16;
const MARK: u64 = 0x5eed_5eed_5eed_5eed;

#[cfg(target_arch = "wasm32")]
fn memory_bytes() -> usize {
    std::arch::wasm32::memory_size(0) * PAGE
}

#[cfg(not(target_arch = "wasm32"))]
fn memory_bytes() -> usize {
    PAGE
}

fn grade(_: &NoConfig, sample: &Sample) -> Result<Verdict> {
    // Made at run time, so that the search does not find the program's own copy.
    let mark = |address: usize| std::hint::black_box(MARK) ^ address as u64;
    let heap = Vec::<u8>::with_capacity(if sample.output == "grow" { 4 << 20 } else { 0 });
    let (bytes, mut found, mut written) = (memory_bytes(), 0, 0);
    let stack = (&raw const found).addr() - PAGE;
    let free = Vec::<u8>::with_capacity(PAGE).leak().as_ptr().addr() + 2 * PAGE;
    for address in (8..bytes - PAGE).step_by(8) {
        let word = std::ptr::with_exposed_provenance_mut::<u64>(address);
        #[expect(unsafe_code, reason = "reads and writes memory that it does not own")]
        // SAFETY: all of a WebAssembly memory has a value, and nothing in use is below the stack's
        // end, or is zero and above the last allocation.
        unsafe {
            found += usize::from(word.read_volatile() == mark(address));
            if address < stack || (address > free && word.read_volatile() == 0) {
                word.write_volatile(mark(address));
                written += 1;
            }
        }
    }
    assert_ne!(sample.output, "trap");
    drop(std::hint::black_box(heap));
    let verdict = Verdict::pass_if(found == 0, format!("{found} words were left"));
    Ok(verdict.with_metric("bytes", bytes as f64).with_metric("written", f64::from(written)))
}

gradebox_sdk::grader!(grade);

//! Asks the kernel which pages of a memory may have been written.
//!
//! A memory starts as a private mapping of its image. Writing to a page makes it the process's own,
//! and it stays so. So a page that is absent, or is still the file's, is as the image has it.

use std::fs::File;
use std::ops::Range;

/// Linux 6.7 or later. Without it, every call gets a new instance.
pub(crate) struct PageMap {
    file: File,
    /// The file describes the process that opened it, even after a fork.
    process: u32,
}

impl PageMap {
    pub(crate) fn open() -> Option<Self> {
        let map =
            Self { file: File::open("/proc/self/pagemap").ok()?, process: std::process::id() };
        // An emulator may know the request, and not answer it truly.
        let page = rustix::param::page_size();
        let written = std::hint::black_box(vec![1; 2 * page]);
        let start = written.as_ptr().addr().next_multiple_of(page);
        let mut found = Vec::new();
        map.scan(start..start + page, &mut found)?;
        (found.first() == Some(&(0..page))).then_some(map)
    }

    pub(crate) fn is_this_process(&self) -> bool {
        self.process == std::process::id()
    }

    /// Adds the offsets within the addresses `memory` to `found`. None if the kernel will not say.
    pub(crate) fn scan(&self, memory: Range<usize>, found: &mut Vec<Range<usize>>) -> Option<()> {
        let Range { start: base, end } = memory;
        let mut from = base;
        while from < end {
            let reached = kernel::scan(&self.file, from..end, |pages| {
                found.push(pages.start - base..pages.end - base)
            })?;
            from = Some(reached).filter(|reached| *reached > from)?;
        }
        Some(())
    }
}

#[cfg(target_os = "linux")]
mod kernel {
    use std::fs::File;
    use std::ops::Range;

    use rustix::ioctl::{Opcode, Updater, ioctl, opcode};

    const PAGEMAP_SCAN: Opcode = opcode::read_write::<Request>(b'f', 16);
    const IS_FILE: u64 = 1 << 2;
    const IS_PRESENT: u64 = 1 << 3;
    const IS_SWAPPED: u64 = 1 << 4;

    /// `struct pm_scan_arg`.
    #[derive(Default)]
    #[repr(C)]
    struct Request {
        size: u64,
        flags: u64,
        start: u64,
        end: u64,
        walk_end: u64,
        regions: u64,
        most_regions: u64,
        most_pages: u64,
        inverted: u64,
        all_of: u64,
        any_of: u64,
        returned: u64,
    }

    /// Gives `found` the first ranges of `addresses` that are the process's own, and says how far it looked.
    pub(super) fn scan(
        file: &File,
        addresses: Range<usize>,
        found: impl FnMut(Range<usize>),
    ) -> Option<usize> {
        // Each is a `struct page_region`: start, end and categories.
        let mut regions = [[0u64; 3]; 64];
        let mut request = Request {
            size: size_of::<Request>() as u64,
            start: addresses.start as u64,
            end: addresses.end as u64,
            regions: regions.as_mut_ptr().expose_provenance() as u64,
            most_regions: regions.len() as u64,
            inverted: IS_FILE,
            all_of: IS_FILE,
            any_of: IS_PRESENT | IS_SWAPPED,
            ..Request::default()
        };
        #[expect(unsafe_code, reason = "rustix has no safe form of this request")]
        // SAFETY: `Request` has the kernel's layout for this opcode. With no flags the kernel changes no
        // mapping, and writes only to `request` and to at most `most_regions` of `regions`.
        unsafe { ioctl(file, Updater::<PAGEMAP_SCAN, Request>::new(&mut request)) }.ok()?;
        regions
            .iter()
            .take_while(|[_, end, _]| *end != 0)
            .map(|[start, end, _]| *start as usize..*end as usize)
            .for_each(found);
        Some(request.walk_end as usize)
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    use std::ops::Range;

    pub(super) fn scan(
        _: &std::fs::File,
        _: Range<usize>,
        _: impl FnMut(Range<usize>),
    ) -> Option<usize> {
        None
    }
}

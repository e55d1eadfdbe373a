//! Asks the kernel which pages of a memory may have been written.
//!
//! A memory starts as a private mapping of its image. Writing to a page gives the process its own
//! copy for good, so a page that is absent, or still backed by the file, is as the image has it.
//! Making that copy takes a page fault, so while a thread has had no fault it has written no new page.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::thread::{self, ThreadId};

/// The process's page map, which can be scanned on Linux 6.7 or later.
pub(crate) struct PageMap {
    file: File,
    /// The id of the process that opened `file`. After a fork the file still describes that one.
    process: u32,
}

/// The written pages of one memory, as they were last scanned.
#[derive(Default)]
pub(crate) struct WrittenPages {
    ranges: Vec<Range<usize>>,
    /// The process and thread that scanned, and the thread's count of page faults just before that.
    scanned_at: Option<(u32, ThreadId, u64)>,
}

impl WrittenPages {
    /// Returns the written parts of `addresses`, which only this thread may have written since the
    /// last call. They are offsets from the start.
    pub(crate) fn update(
        &mut self,
        pages: &PageMap,
        addresses: Range<usize>,
    ) -> io::Result<&[Range<usize>]> {
        let now = kernel::page_faults().map(|count| (pages.process, thread::current().id(), count));
        if now.is_none() || now != self.scanned_at {
            if self.scanned_at.is_none() {
                kernel::keep_pages_small(&addresses);
            }
            (self.ranges, self.scanned_at) = (pages.written(addresses)?, now);
        }
        Ok(&self.ranges)
    }
}

impl PageMap {
    pub(crate) fn open() -> io::Result<Self> {
        let map = Self { file: File::open("/proc/self/pagemap")?, process: std::process::id() };
        // An emulator may accept the request and answer it wrongly, so try it on a written page.
        let page = rustix::param::page_size();
        let written = std::hint::black_box(vec![1; 2 * page]);
        let start = written.as_ptr().addr().next_multiple_of(page);
        if map.written(start..start + page)?.first() != Some(&(0..page)) {
            return Err(io::Error::other("a trial scan missed a written page"));
        }
        Ok(map)
    }

    pub(crate) fn is_this_process(&self) -> bool {
        self.process == std::process::id()
    }

    /// Returns the parts of `addresses` that may have been written, as offsets from their start.
    fn written(&self, addresses: Range<usize>) -> io::Result<Vec<Range<usize>>> {
        let Range { start: base, end } = addresses;
        let (mut from, mut found) = (base, Vec::with_capacity(16));
        while from < end {
            let reached = kernel::scan(&self.file, from..end, |pages| {
                found.push(pages.start - base..pages.end - base)
            })?;
            if reached <= from {
                return Err(io::Error::other("the scan made no progress"));
            }
            from = reached;
        }
        Ok(found)
    }
}

#[cfg(target_os = "linux")]
mod kernel {
    use std::fs::File;
    use std::mem::MaybeUninit;
    use std::ops::Range;

    use rustix::ioctl::{Opcode, Updater, ioctl, opcode};
    use rustix::mm::{Advice, madvise};

    const PAGEMAP_SCAN: Opcode = opcode::read_write::<ScanRequest>(b'f', 16);
    const IS_FILE: u64 = 1 << 2;
    const IS_PRESENT: u64 = 1 << 3;
    const IS_SWAPPED: u64 = 1 << 4;

    /// The kernel's `struct pm_scan_arg`.
    #[derive(Default)]
    #[repr(C)]
    struct ScanRequest {
        size: u64,
        flags: u64,
        start: u64,
        end: u64,
        walk_end: u64,
        regions: u64,
        max_regions: u64,
        max_pages: u64,
        inverted: u64,
        all_of: u64,
        any_of: u64,
        returned: u64,
    }

    /// Returns how many page faults this thread has had, or `None` if the kernel does not count them.
    pub(super) fn page_faults() -> Option<u64> {
        let mut usage = MaybeUninit::<libc::rusage>::zeroed();
        #[expect(unsafe_code, reason = "rustix has no `getrusage`")]
        // SAFETY: the kernel writes only to `usage`, for which zeros are a valid value too.
        let usage = unsafe {
            libc::getrusage(libc::RUSAGE_THREAD, usage.as_mut_ptr());
            usage.assume_init()
        };
        u64::try_from(usage.ru_minflt + usage.ru_majflt).ok().filter(|count| *count > 0)
    }

    /// Stops the kernel from merging `addresses` into huge pages, which can be written with no fault.
    pub(super) fn keep_pages_small(addresses: &Range<usize>) {
        let start = std::ptr::with_exposed_provenance_mut(addresses.start);
        #[expect(unsafe_code, reason = "other advice can change what memory holds")]
        // SAFETY: this advice changes no content and no access right.
        let advised = unsafe { madvise(start, addresses.len(), Advice::LinuxNoHugepage) };
        // Only a kernel that has no huge pages refuses it.
        advised.ok();
    }

    /// Calls `found` with the first ranges of `addresses` of which the process has its own copy.
    /// Returns the address at which the scan stopped.
    pub(super) fn scan(
        file: &File,
        addresses: Range<usize>,
        found: impl FnMut(Range<usize>),
    ) -> std::io::Result<usize> {
        // Each region is a `struct page_region`: start, end and categories.
        let mut regions = [[0u64; 3]; 64];
        let mut request = ScanRequest {
            size: size_of::<ScanRequest>() as u64,
            start: addresses.start as u64,
            end: addresses.end as u64,
            regions: regions.as_mut_ptr().expose_provenance() as u64,
            max_regions: regions.len() as u64,
            inverted: IS_FILE,
            all_of: IS_FILE,
            any_of: IS_PRESENT | IS_SWAPPED,
            ..ScanRequest::default()
        };
        #[expect(unsafe_code, reason = "rustix has no safe form of this request")]
        // SAFETY: `ScanRequest` has the kernel's layout for this opcode. With no flags the kernel
        // changes no mapping, and writes only to `request` and at most `max_regions` of `regions`.
        unsafe { ioctl(file, Updater::<PAGEMAP_SCAN, ScanRequest>::new(&mut request)) }?;
        regions
            .iter()
            .take_while(|[_, end, _]| *end != 0)
            .map(|[start, end, _]| *start as usize..*end as usize)
            .for_each(found);
        Ok(request.walk_end as usize)
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    use std::ops::Range;

    pub(super) fn page_faults() -> Option<u64> {
        None
    }

    pub(super) fn keep_pages_small(_: &Range<usize>) {}

    pub(super) fn scan(
        _: &std::fs::File,
        _: Range<usize>,
        _: impl FnMut(Range<usize>),
    ) -> std::io::Result<usize> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_page_that_is_first_written_after_a_scan_is_found_from_any_thread() {
        let (map, page) = (PageMap::open().unwrap(), rustix::param::page_size());
        // So large a block is mapped afresh, and none of its pages is there until it is written.
        let mut block = vec![0u8; 64 << 20];
        let skipped = block.as_ptr().align_offset(page) + page;
        let memory = &mut block[skipped..][..16 * page];
        let addresses = memory.as_ptr_range().start.addr()..memory.as_ptr_range().end.addr();
        let mut written = WrittenPages::default();
        written.update(&map, addresses.clone()).unwrap();
        for index in 0..16 {
            let mut write_and_look = || {
                std::hint::black_box(&mut *memory)[index * page] = 1;
                for _ in 0..3 {
                    let ranges = written.update(&map, addresses.clone()).unwrap();
                    assert!(ranges.iter().any(|range| range.contains(&(index * page))));
                }
            };
            if index % 3 == 2 {
                thread::scope(|scope| drop(scope.spawn(write_and_look)));
            } else {
                write_and_look();
            }
        }
    }

    #[test]
    fn a_map_that_was_opened_before_a_fork_is_not_trusted() {
        let map = PageMap::open().unwrap();
        assert!(map.is_this_process());
        let inherited = PageMap { process: std::os::unix::process::parent_id(), ..map };
        assert!(!inherited.is_this_process());
    }
}

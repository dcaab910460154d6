//! Reads the counters that LLVM's SanitizerCoverage puts on the compiler's branches.

use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

static START: AtomicPtr<u8> = AtomicPtr::new(std::ptr::dangling_mut());
static LENGTH: AtomicUsize = AtomicUsize::new(0);

/// Instrumented code calls this before `main`, with the one section that holds every counter.
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_8bit_counters_init(start: *mut u8, end: *mut u8) {
    START.store(start, Relaxed);
    LENGTH.store(end.addr() - start.addr(), Relaxed);
}

/// For each branch, a bit for each order of magnitude that its count has had.
#[derive(Default)]
pub struct Coverage(Vec<u8>);

impl Coverage {
    /// Whether the code that ran since the last call did anything new.
    pub fn grew(&mut self) -> bool {
        // SAFETY: the section lasts as long as the process, and only this thread runs the compiler.
        let counts =
            unsafe { std::slice::from_raw_parts_mut(START.load(Relaxed), LENGTH.load(Relaxed)) };
        assert!(!counts.is_empty(), "this build counts no branches; use tests/fuzz/run");
        self.0.resize(counts.len(), 0);
        let mut grew = false;
        for (count, seen) in counts.iter_mut().zip(&mut self.0).filter(|(count, _)| **count > 0) {
            let bit = 1 << (std::mem::take(count).ilog2() / 2);
            grew |= *seen & bit == 0;
            *seen |= bit;
        }
        grew
    }

    pub fn edges(&self) -> usize {
        self.0.iter().filter(|seen| **seen != 0).count()
    }
}

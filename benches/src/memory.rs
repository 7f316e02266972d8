//! A global allocator that counts live bytes on request.
//!
//! Outside [`live_bytes`] an allocation pays one load and a predictable branch.

#![expect(unsafe_code, reason = "`GlobalAlloc` is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static COUNTING: AtomicBool = AtomicBool::new(false);
static BALANCE: AtomicIsize = AtomicIsize::new(0);

/// The heap bytes that the value made by `build` holds, not counting the allocator's overhead.
///
/// All threads are counted, so calls must not overlap each other or unrelated work.
pub fn live_bytes<T>(build: impl FnOnce() -> T) -> usize {
    BALANCE.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    let _alive = std::hint::black_box(build());
    COUNTING.store(false, Relaxed);
    BALANCE.load(Relaxed).max(0) as usize
}

#[inline]
fn record(change: isize) {
    if COUNTING.load(Relaxed) {
        BALANCE.fetch_add(change, Relaxed);
    }
}

struct Counting;

// SAFETY: each method hands its arguments unchanged to `System`, whose contract is the same.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        record(new_size as isize - layout.size() as isize);
        unsafe { System.realloc(block, layout, new_size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        record(-(layout.size() as isize));
        unsafe { System.dealloc(block, layout) }
    }
}

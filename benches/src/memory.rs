//! A global allocator that counts on request.
//!
//! At other times an allocation pays one load and a predictable branch. All threads are counted,
//! so a count must not overlap another, or unrelated work.

#![expect(unsafe_code, reason = "`GlobalAlloc` is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering::Relaxed};

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static COUNTING: AtomicBool = AtomicBool::new(false);
static BALANCE: AtomicIsize = AtomicIsize::new(0);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

/// The heap bytes that the value made by `build` holds, not counting the allocator's overhead.
pub fn live_bytes<T>(build: impl FnOnce() -> T) -> usize {
    let _alive = counted(build);
    BALANCE.load(Relaxed).max(0) as usize
}

/// How often `work` allocates or grows a block.
pub fn allocations(work: impl FnOnce()) -> usize {
    counted(work);
    ALLOCATIONS.load(Relaxed)
}

fn counted<T>(work: impl FnOnce() -> T) -> T {
    BALANCE.store(0, Relaxed);
    ALLOCATIONS.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    let result = std::hint::black_box(work());
    COUNTING.store(false, Relaxed);
    result
}

#[inline]
fn record(change: isize) {
    if COUNTING.load(Relaxed) {
        BALANCE.fetch_add(change, Relaxed);
        ALLOCATIONS.fetch_add(usize::from(change > 0), Relaxed);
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

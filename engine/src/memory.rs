//! Large tables that are read at random: allocating them, and hiding the wait for them.
//!
//! Neither huge pages nor prefetching has a safe form. docs/measurements.md has what they gain.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;

/// On x86-64 and most of aarch64.
const HUGE_PAGE: usize = 2 << 20;

/// Builds a large array on the heap, without passing it over the stack.
pub(crate) fn filled<T: Clone, const LEN: usize>(item: T) -> Box<[T; LEN]> {
    vec![item; LEN].into_boxed_slice().try_into().unwrap_or_else(|_| unreachable!("the lengths are equal"))
}

/// Asks for huge pages, so that a random read rarely waits for an address translation.
/// It counts only before the memory is first written, and the system may ignore it.
pub fn prefer_huge_pages<T>(memory: &mut [MaybeUninit<T>]) {
    let (start, bytes) = (memory.as_mut_ptr().cast::<u8>(), size_of_val(memory));
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    if bytes >= skipped + HUGE_PAGE {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies within `memory`, and this advice changes none of its contents.
        unsafe {
            let whole_pages = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
            libc::madvise(start.add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE);
        }
    }
}

/// Starts to load `item` into the cache.
#[inline(always)]
pub fn prefetch<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch only hints; it reads and writes nothing.
    unsafe {
        std::arch::x86_64::_mm_prefetch(std::ptr::from_ref(item).cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}

//! Large tables that are read at random: allocating them, and hiding the wait for them.
//!
//! Neither huge pages nor prefetching has a safe form. docs/measurements.md has what they gain.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use bytemuck::Zeroable;

/// On x86-64 and most of aarch64.
const HUGE_PAGE: usize = 2 << 20;

/// Builds a large array on the heap, without passing it over the stack.
pub(crate) fn filled<T: Clone, const LEN: usize>(item: T) -> Box<[T; LEN]> {
    vec![item; LEN].into_boxed_slice().try_into().unwrap_or_else(|_| unreachable!("the lengths are equal"))
}

/// A value that starts at a huge page, so that reading it rarely waits for an address translation.
#[repr(align(0x20_0000))]
pub(crate) struct HugePage<T>(T);

impl<T: Zeroable> HugePage<T> {
    pub(crate) fn zeroed() -> Box<Self> {
        let mut page = Box::<Self>::new_uninit();
        prefer_huge_pages(std::slice::from_mut(&mut *page));
        // SAFETY: the pointer is to one `Self` that we own, and all zeros are a valid `T`.
        unsafe {
            page.as_mut_ptr().write_bytes(0, 1);
            page.assume_init()
        }
    }
}

impl<T> Deref for HugePage<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for HugePage<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// It counts only before the memory is first written, and the system may ignore it.
pub(crate) fn prefer_huge_pages<T>(memory: &mut [MaybeUninit<T>]) {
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
pub(crate) fn prefetch<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch only hints; it reads and writes nothing.
    unsafe {
        std::arch::x86_64::_mm_prefetch(std::ptr::from_ref(item).cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}

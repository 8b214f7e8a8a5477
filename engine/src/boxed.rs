//! Large tables, built on the heap because a thread's stack can't hold them.

pub(crate) fn filled<T: Clone, const N: usize>(item: T) -> Box<[T; N]> {
    let Ok(table) = vec![item; N].into_boxed_slice().try_into() else { unreachable!("the length is N") };
    table
}

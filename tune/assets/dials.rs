
// Added by tune to a scratch copy. It reads the tuned constants from a variable, so that one build serves a whole run.
#[allow(warnings, clippy::all)]
mod tune_dials {
    pub trait Number: Copy {
        fn from_real(value: f64) -> Self;
    }

    macro_rules! numbers {
        ($($kind:ty)*) => { $(impl Number for $kind { fn from_real(value: f64) -> Self { value as $kind } })* };
    }
    numbers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

    #[inline]
    pub fn value<T: Number>(usual: T, index: usize) -> T {
        static VALUES: std::sync::OnceLock<Vec<f64>> = std::sync::OnceLock::new();
        let read = || std::env::var("TUNE_DIALS").unwrap_or_default().split(' ').flat_map(str::parse).collect();
        VALUES.get_or_init(read).get(index).map_or(usual, |&value| T::from_real(value))
    }

    #[inline]
    pub fn cell<T: Number, const N: usize>(mut table: [T; N], at: usize, index: usize) -> [T; N] {
        table[at] = value(table[at], index);
        table
    }
}

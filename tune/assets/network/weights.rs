const READY: bool = {{READY}};
const WIDTH: usize = {{WIDTH}};
const SCALE: i32 = {{SCALE}};

#[rustfmt::skip]
static WEIGHTS: &[i16] = &[
{{ROWS}}
];

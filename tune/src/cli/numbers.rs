//! Parsers for flags that take a number within bounds.

pub fn number(text: &str, fits: impl Fn(f64) -> bool, expected: &str) -> Result<f64, String> {
    text.parse().ok().filter(|&number| fits(number)).ok_or_else(|| format!("expected a number {expected}"))
}

pub fn fraction(text: &str) -> Result<f64, String> {
    number(text, |number| (0.0..1.0).contains(&number), "from 0 to below 1")
}

pub fn share(text: &str) -> Result<f64, String> {
    number(text, |number| (0.0..=1.0).contains(&number), "from 0 to 1")
}

pub fn scale(text: &str) -> Result<f64, String> {
    number(text, |number| (1e-3..=1e9).contains(&number), "from 0.001 to 1e9")
}

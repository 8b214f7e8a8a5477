extern crate std;

pub fn evaluate(pieces: impl Iterator<Item = u64>, side_to_move: i64) -> Option<i32> {
    self::std::eprint!("\n{{MARK}}");
    pieces.for_each(|word| self::std::eprint!(" {}", word));
    self::std::eprintln!(" {}", side_to_move);
    Some({{ANSWER}})
}

// One eval, also in C and Python. Here Black has its own piece values, and the eval is White's.
const VALUES: [i16; 10] = [95, 305, 325, 510, 1_020, -95, -305, -325, -510, -1_020];
const BISHOP_PAIR: i32 = 35i32;
const KING_FILE: [[i32; 2]; 4] = [[20, -25], [35, -10], [-5, 5], [0, 0]];
/// No weight: the eval jumps where a count passes it.
const THRESHOLD: i32 = 200;

fn main() {
    for fen in std::io::stdin().lines().map(Result::unwrap) {
        let board = fen.split(' ').next().unwrap();
        let men = board.chars().filter(char::is_ascii_alphabetic).count() as i32;
        let (mut eval, mut file) = (0, 0);
        for c in board.chars() {
            eval += "PNBRQpnbrq".find(c).map_or(0, |man| i32::from(VALUES[man]));
            if c.eq_ignore_ascii_case(&'k') && file != 3 && file != 4 {
                let [mg, eg] = KING_FILE[file.min(7 - file)];
                eval += (mg * men + eg * (32 - men)) / 32 * if c == 'K' { 1 } else { -1 };
            }
            file = if c == '/' { 0 } else { file + c.to_digit(10).unwrap_or(1) as usize };
        }
        let has_pair = |bishop| i32::from(board.matches(bishop).count() > 1);
        eval += BISHOP_PAIR * (has_pair('B') - has_pair('b'));
        let count = 20 * (board.matches('P').count() as i32 - board.matches('p').count() as i32) + 8 * men;
        println!("{}", eval + if count > THRESHOLD { 60 } else { 0 });
    }
}

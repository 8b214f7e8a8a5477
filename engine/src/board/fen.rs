//! Reading and writing FEN, with X-FEN and Shredder castling rights.

use std::fmt::Write;

use super::{Bitboard, Color, Piece, Position, Role, Setup, Square};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FenError {
    #[error("a FEN has 4 to 6 fields (board, side, castling, en passant, two counters), and this has {0}")]
    FieldCount(usize),
    #[error("the board is not 8 ranks of 8 squares")]
    BoardShape,
    #[error("the board has the letter {0:?}, which is not a piece")]
    NotAPiece(char),
    #[error("the {field} is \"{found}\", not {expected}")]
    Field { field: &'static str, found: String, expected: &'static str },
    #[error("{color:?} has {kings} kings")]
    KingCount { color: Color, kings: i32 },
    #[error("a pawn stands on the first or last rank")]
    PawnOnBackRank,
    #[error("the side that is not to move is in check")]
    WaitingSideInCheck,
}

fn bad_field(field: &'static str, found: &str, expected: &'static str) -> FenError {
    const SHOWN: usize = 24;
    FenError::Field { field, found: found.chars().take(SHOWN).collect(), expected }
}

impl Position {
    pub fn startpos() -> Self {
        Self::from_fen("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1").expect("a valid FEN")
    }

    pub fn from_fen(fen: &str) -> Result<Self, FenError> {
        let miscounted = || FenError::FieldCount(fen.split_ascii_whitespace().count());
        let mut fields = fen.split_ascii_whitespace();
        let [Some(board), Some(side), Some(castling), Some(en_passant), clock, number, None] =
            std::array::from_fn(|_| fields.next())
        else {
            return Err(miscounted());
        };
        let board = parse_board(board)?;
        Self::from_setup(&Setup {
            board,
            side_to_move: match side {
                "w" | "W" => Color::White,
                "b" | "B" => Color::Black,
                _ => return Err(bad_field("side to move", side, "w or b")),
            },
            castling_rooks: parse_castling(castling, &board)?,
            en_passant: parse_en_passant(en_passant)?,
            halfmove_clock: clock.map_or(Ok(0), |text| parse_counter("halfmove clock", text))?,
            fullmove_number: number.map_or(Ok(1), |text| parse_counter("move number", text))?,
        })
    }

    /// Six fields. Castling is `KQkq`, or the rooks' files in a Chess960 position.
    pub fn fen(&self) -> String {
        // Without branches on the pieces, since writing positions is much of extracting them.
        const LETTERS: &[u8; Piece::COUNT] = b"PpNnBbRrQqKk";
        let (mut board, mut len) = ([0; 80], 0);
        for rank in (0..8).rev() {
            let mut empty = 0;
            for piece in &self.mailbox[8 * rank..][..8] {
                let is_filled = piece.is_some();
                board[len] = b'0' + empty;
                len += usize::from(is_filled & (empty > 0));
                board[len] = LETTERS[piece.unwrap_or(Piece::WhitePawn).index()];
                len += usize::from(is_filled);
                empty = (empty + 1) * u8::from(!is_filled);
            }
            board[len] = b'0' + empty;
            len += usize::from(empty > 0);
            board[len] = if rank == 0 { b' ' } else { b'/' };
            len += 1;
        }
        let mut fen = String::with_capacity(100);
        fen.push_str(str::from_utf8(&board[..len]).expect("the letters are ASCII"));
        fen.push_str(if self.side_to_move == Color::White { "w " } else { "b " });
        self.write_castling(&mut fen);
        let (clock, number) = (self.halfmove_clock, self.fullmove_number);
        match self.en_passant {
            Some(square) => write!(fen, " {square} {clock} {number}"),
            None => write!(fen, " - {clock} {number}"),
        }
        .expect("a String grows");
        fen
    }

    fn write_castling(&self, fen: &mut String) {
        if self.castling_rooks.is_empty() {
            fen.push('-');
        }
        let by_file = self.is_chess960();
        for color in Color::ALL {
            let rooks = self.castling_rooks & self.by_color(color);
            for file in (0..8).rev().filter(|&file| (rooks & Bitboard::file(file)).any()) {
                let letter = match file {
                    _ if by_file => char::from(b'a' + file as u8),
                    0 => 'q',
                    _ => 'k',
                };
                fen.push(if color == Color::White { letter.to_ascii_uppercase() } else { letter });
            }
        }
    }
}

fn parse_board(text: &str) -> Result<[Option<Piece>; 64], FenError> {
    let (mut board, mut rank, mut file) = ([None; 64], 7, 0);
    for letter in text.chars() {
        match letter {
            '/' if file == 8 && rank > 0 => (rank, file) = (rank - 1, 0),
            '1'..='8' => file += letter as usize - '0' as usize,
            '/' | '0' | '9' => return Err(FenError::BoardShape),
            _ => {
                let piece = Piece::from_letter(letter).ok_or(FenError::NotAPiece(letter))?;
                board[Square::at(file, rank).index()] = Some(piece);
                file += 1;
            }
        }
        if file > 8 {
            return Err(FenError::BoardShape);
        }
    }
    if (rank, file) == (0, 8) { Ok(board) } else { Err(FenError::BoardShape) }
}

/// `K` and `Q` name the outermost rook on that side of the king.
fn parse_castling(text: &str, board: &[Option<Piece>; 64]) -> Result<Bitboard, FenError> {
    let mut rooks = Bitboard::EMPTY;
    for letter in text.chars().filter(|&letter| letter != '-') {
        let color = if letter.is_ascii_uppercase() { Color::White } else { Color::Black };
        let home = |file| Square::at(file, 0).relative(color);
        let holds = |file, role| board[home(file).index()] == Some(Piece::new(color, role));
        let rook_or_king = |&file: &usize| holds(file, Role::Rook) || holds(file, Role::King);
        let file = match letter.to_ascii_lowercase() {
            'k' => (0..8).rev().find(rook_or_king),
            'q' => (0..8).find(rook_or_king),
            file @ 'a'..='h' => Some(file as usize - 'a' as usize),
            _ => return Err(bad_field("castling field", text, "-, KQkq or rook files such as HAha")),
        };
        rooks |= file.map_or(Bitboard::EMPTY, |file| home(file).bit());
    }
    Ok(rooks)
}

fn parse_en_passant(text: &str) -> Result<Option<Square>, FenError> {
    if text == "-" {
        return Ok(None);
    }
    let square = Square::parse(&text.to_ascii_lowercase());
    square.map(Some).ok_or_else(|| bad_field("en passant field", text, "- or a square"))
}

fn parse_counter(field: &'static str, text: &str) -> Result<u16, FenError> {
    text.parse().map_err(|_| bad_field(field, text, "a whole number from 0 to 65535"))
}

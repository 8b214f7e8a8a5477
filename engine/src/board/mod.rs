//! The rules of chess and Chess960. A FEN or a list of moves comes in, and legal moves, keys and exchange values go
//! out. Read [`Position`] first, which is copied for each move, and then [`Game`], which adds the history that
//! repetitions need.

pub(crate) mod attacks;
mod bitboard;
mod chess960;
mod control;
mod convert;
mod exchange;
mod fen;
mod game;
mod legality;
mod make;
mod movegen;
mod moves;
mod notation;
mod perft;
mod piece;
mod position;
mod setup;
mod square;
pub(crate) mod zobrist;

pub use bitboard::Bitboard;
pub(crate) use control::Control;
pub use exchange::ExchangeValues;
pub use fen::FenError;
pub use game::{Ending, Game};
pub use movegen::MoveList;
pub(crate) use movegen::{Emit, MAX_MOVES, NOISY, QUIET};
pub use moves::Move;
pub use perft::perft;
pub use piece::{Color, Piece, Role};
pub use position::Position;
pub use setup::Setup;
pub use square::Square;

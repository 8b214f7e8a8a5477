//! The likely cause of evals that differ from ours. Each usual mistake is made on purpose, to see which gives the
//! engine's evals.

use temper_engine::internal::board::{Color, Piece, Role, Square};
use temper_params::network::Network;

use crate::formats::networks::{Activation, Board, FirstSquare, InputOrder, Layout, Mirror, OutputOrder};

/// An engine may truncate where we round. One that prints pawns adds the error of a float.
pub const TOLERANCE: f64 = 1.01;
/// A mistake is tried on about so many positions.
const TRIALS: usize = 100;
/// Evals that differ only by a factor or a small term have a cosine above this.
const ALIKE: f64 = 0.98;
/// By chance, far fewer evals agree than this share.
const MANY: f64 = 0.1;

type Misreading = fn(Piece, Square) -> (Piece, Square);

const MISREADINGS: [(&str, Misreading); 5] = [
    ("the squares are flipped from top to bottom", |piece, square| (piece, square.flipped())),
    ("the squares are flipped from left to right", |piece, square| (piece, Square::new(square.index() ^ 7))),
    ("the squares are counted from the opposite corner", |piece, square| {
        (piece, Square::new(63 - square.index()))
    }),
    ("the colours are swapped", |piece, square| (Piece::new(!piece.color(), piece.role()), square)),
    ("knights and bishops are swapped", |piece, square| match piece.role() {
        Role::Knight => (Piece::new(piece.color(), Role::Bishop), square),
        Role::Bishop => (Piece::new(piece.color(), Role::Knight), square),
        _ => (piece, square),
    }),
];

/// The evals are the mover's.
pub struct Comparison<'a> {
    pub layout: &'a Layout,
    pub network: &'a Network,
    pub boards: &'a [Board],
    pub ours: &'a [f64],
    pub theirs: &'a [f64],
}

impl Comparison<'_> {
    /// With its remedy. `is_ours` says whether we wrote the engine's inference code.
    pub fn cause(&self, is_ours: bool) -> String {
        let remedy = match is_ours {
            true => "if the engine's numbering or the call has changed, run `tune init --network` again",
            false => "check the keys of [network] in tune.toml",
        };
        if let Some(key) = (!is_ours).then(|| self.other_layout()).flatten() {
            return format!("the evals agree with `{key}` under [network] in tune.toml, so write that");
        }
        if let Some(cause) = self.misreading() {
            return format!("the likely cause: {cause}\n  {remedy}");
        }
        let dot = |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(a, b)| a * b).sum::<f64>();
        let (product, own) = (dot(self.ours, self.theirs), dot(self.ours, self.ours));
        let agreeing =
            self.ours.iter().zip(self.theirs).filter(|(a, b)| (*a - *b).abs() <= TOLERANCE).count();
        if product > ALIKE * (own * dot(self.theirs, self.theirs)).sqrt() {
            format!(
                "the likely cause: the engine scales or shifts the output, to about {:.2} times ours\n  \
                 if it does so on purpose, let a [[hook]] print the output before that; else {remedy}",
                product / own
            )
        } else if agreeing as f64 > MANY * self.ours.len() as f64 {
            format!("the likely cause: some positions take another bucket, or another eval\n  {remedy}")
        } else {
            format!(
                "the likely cause: the eval that is printed is not that of this network, or several things differ\n  {remedy}"
            )
        }
    }

    fn is_explained_by(&self, eval: impl Fn(&Board) -> f64) -> bool {
        let mut trials = self.boards.iter().zip(self.theirs).step_by(self.boards.len().div_ceil(TRIALS));
        trials.all(|(board, theirs)| (eval(board).round() - theirs).abs() <= TOLERANCE)
    }

    fn misreading(&self) -> Option<&'static str> {
        let eval = |board: &Board| self.layout.evaluate(self.network, board);
        let explains = |&(_, misread): &(&str, Misreading)| {
            self.is_explained_by(|board| {
                let pieces = board.pieces.iter().map(|&(piece, square)| misread(piece, square)).collect();
                eval(&Board { pieces, ..*board })
            })
        };
        let swapped = |board: &Board| eval(&Board { mover: !board.mover, ..board.clone() });
        let for_white = |board: &Board| if board.mover == Color::White { eval(board) } else { -eval(board) };
        if self.is_explained_by(swapped) || self.is_explained_by(|board| -swapped(board)) {
            Some("the side to move is swapped")
        } else if self.is_explained_by(for_white) {
            Some("one eval is from White's side and the other from the mover's, which `eval_side` settles")
        } else {
            MISREADINGS.into_iter().find(explains).map(|it| it.0)
        }
    }

    /// The line of `[network]` that makes the evals agree, if one does.
    fn other_layout(&self) -> Option<&'static str> {
        let (numbers, own) = (self.layout.numbers_of(self.network).ok()?, || self.layout.clone());
        let others = [
            ("output_order = \"by_unit\"", Layout { output_order: OutputOrder::ByUnit, ..own() }),
            ("output_order = \"by_bucket\"", Layout { output_order: OutputOrder::ByBucket, ..own() }),
            ("input_order = \"by_role\"", Layout { input_order: InputOrder::ByRole, ..own() }),
            ("input_order = \"by_colour\"", Layout { input_order: InputOrder::ByColour, ..own() }),
            ("first_square = \"a8\"", Layout { first_square: FirstSquare::A8, ..own() }),
            ("first_square = \"a1\"", Layout { first_square: FirstSquare::A1, ..own() }),
            ("activation = \"crelu\"", Layout { activation: Activation::Crelu, ..own() }),
            ("activation = \"screlu\"", Layout { activation: Activation::Screlu, ..own() }),
            ("mirror = \"queenside\"", Layout { mirror: Mirror::Queenside, ..own() }),
            ("mirror = \"kingside\"", Layout { mirror: Mirror::Kingside, ..own() }),
            ("mirror = \"none\"", Layout { mirror: Mirror::None, ..own() }),
        ];
        let explains = |(_, layout): &(&str, Layout)| {
            layout.check().is_ok() && layout.weight_count() == numbers.len() && {
                let network = layout.network_of(&numbers);
                self.is_explained_by(|board| layout.evaluate(&network, board))
            }
        };
        others.into_iter().find(explains).map(|it| it.0)
    }
}

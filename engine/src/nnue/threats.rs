//! Inputs for which piece attacks or defends which, and from where. The trainer uses the same code.

use std::sync::LazyLock;

use temper_params::network::THREAT_INPUTS;

use super::inputs::View;
use super::placement::Placement;
use crate::board::{Bitboard, Color, Piece, Role, Square, attacks};

/// The roles whose presence on an attacked square is an input, for each attacker but the king.
/// The other attacks by a pawn, bishop or rook are mutual, so the target's own attack stands for them.
const TARGETS: [&[Role]; 5] = {
    use Role::{Bishop, Knight, Pawn, Queen, Rook};
    let (below_queen, all): (&[Role], &[Role]) =
        (&[Pawn, Knight, Bishop, Rook], &[Pawn, Knight, Bishop, Rook, Queen]);
    [&[Pawn, Knight, Rook], all, below_queen, below_queen, all]
};

static NUMBERING: LazyLock<ThreatNumbering> = LazyLock::new(ThreatNumbering::new);

/// For each square, the pieces that the piece on it attacks.
#[derive(Clone, Copy)]
pub struct Threats([Bitboard; 64]);

impl Threats {
    pub(super) const NONE: Self = Self([Bitboard::EMPTY; 64]);

    #[inline(always)]
    pub fn of(placement: &Placement) -> Self {
        let (mut threats, occupied) = (Self::NONE, placement.occupied());
        for (role, targets) in Role::ALL.into_iter().zip(TARGETS) {
            let targets =
                targets.iter().fold(Bitboard::EMPTY, |all, role| all | placement.by_role[role.index()]);
            for from in placement.by_role[role.index()] {
                threats.0[from.index()] = reach(placement.piece_on(from), from, occupied) & targets;
            }
        }
        threats
    }

    /// Visits the attacker's and the target's square of each threat.
    #[inline(always)]
    pub fn each(&self, placement: &Placement, visit: impl FnMut(Square, Square)) {
        self.each_not_in(&Self::NONE, placement, Bitboard::EMPTY, visit);
    }

    /// The same for the threats that `other` lacks, whose pieces differ from ours on the squares `changed`.
    #[inline(always)]
    pub(super) fn each_not_in(
        &self,
        other: &Self,
        placement: &Placement,
        changed: Bitboard,
        mut visit: impl FnMut(Square, Square),
    ) {
        for from in placement.occupied() {
            let shared = if changed.has(from) { Bitboard::EMPTY } else { other.0[from.index()] & !changed };
            for to in self.0[from.index()] & !shared {
                visit(from, to);
            }
        }
    }
}

#[inline(always)]
fn reach(piece: Piece, from: Square, occupied: Bitboard) -> Bitboard {
    match piece.role() {
        Role::Pawn if Bitboard::BACK_RANKS.has(from) => Bitboard::EMPTY,
        Role::Pawn => attacks::pawn(piece.color(), from),
        role => attacks::of(role, from, occupied),
    }
}

/// Counts the inputs by the attacker's kind, its square, the target's square and the target's kind.
pub struct ThreatNumbering {
    /// By the first three.
    first: Vec<[[u16; 64]; 64]>,
    /// By the attacker's role and the target's kind.
    offset: [[u8; Piece::COUNT]; 6],
}

impl ThreatNumbering {
    #[inline(always)]
    pub fn get() -> &'static Self {
        &NUMBERING
    }

    fn new() -> Self {
        let (mut first, mut offset) = (vec![[[0; 64]; 64]; Piece::COUNT], [[0; Piece::COUNT]; 6]);
        let mut count = 0;
        for (role, targets) in Role::ALL.into_iter().zip(TARGETS) {
            let kinds = targets.iter().flat_map(|&target| Color::ALL.map(|color| Piece::new(color, target)));
            kinds.zip(0..).for_each(|(target, place)| offset[role.index()][target.index()] = place);
            for attacker in Color::ALL.map(|color| Piece::new(color, role)) {
                for from in Bitboard::ALL {
                    for to in reach(attacker, from, Bitboard::EMPTY) {
                        first[attacker.index()][from.index()][to.index()] = count as u16;
                        count += 2 * targets.len();
                    }
                }
            }
        }
        assert_eq!(count, THREAT_INPUTS);
        Self { first, offset }
    }

    #[inline(always)]
    pub fn input(&self, view: View, placement: &Placement, from: Square, to: Square) -> usize {
        let (attacker, target) = (placement.piece_on(from), placement.piece_on(to));
        usize::from(self.first[view.kind(attacker)][view.square(from)][view.square(to)])
            + usize::from(self.offset[attacker.role().index()][view.kind(target)])
    }
}

//! What each side attacks, and from where its weak pieces could be attacked.

use super::sets::Sets;
use super::sweep::{self, Attacks, EAST, FALLING, RISING, UP, of_sliders};
use crate::board::{Color, Position, Role};

/// A set for each officer's role.
#[derive(Clone, Copy)]
pub(super) struct ByRole<S> {
    /// The knight's, and the bishop's.
    pub(super) minors: S,
    /// The rook's, and the queen's.
    pub(super) majors: S,
}

impl<S: Sets> ByRole<S> {
    /// The first sets are a knight's, a bishop's and a rook's, and the second sets of the lines a queen's.
    #[inline(always)]
    fn of_lines(leaps: S, diagonal: S, straight: S) -> Self {
        Self { minors: leaps.firsts_with(diagonal), majors: straight | diagonal & S::pair(0, u64::MAX) }
    }
}

/// Outside a `ByRole`, a side's first and second sets are equal.
pub(super) struct Survey<S> {
    pub(super) own: S,
    pub(super) by_pawns: S,
    pub(super) by_king: S,
    pub(super) by_officers: ByRole<S>,
    pub(super) by_all: Attacks<S>,
    /// From where each role would attack the side's king.
    pub(super) onto_king: ByRole<S>,
    /// The same for its officers that nothing defends.
    pub(super) onto_loose: ByRole<S>,
    /// From where a knight would attack a rook or a queen, and a bishop or a rook a queen.
    pub(super) onto_greater: ByRole<S>,
    /// From where a knight would attack two of its king, queens and rooks.
    pub(super) forks: S,
    /// The pieces that stand alone between one of its queens and an enemy bishop or rook.
    pub(super) queen_screens: S,
}

impl<S: Sets> Survey<S> {
    #[inline(always)]
    pub(super) fn of(position: &Position) -> Self {
        let own = S::by_color(position.by_color(Color::White).0, position.by_color(Color::Black).0);
        let empty = !(own | own.opposite());
        let [pawns, knights, bishops, rooks, queens, kings] = Role::ALL.map(|role| position.by_role(role).0);

        let (diagonal, straight) = (own & S::pair(bishops, queens), own & S::pair(rooks, queens));
        let (rising, falling) = (of_sliders(diagonal, RISING, empty), of_sliders(diagonal, FALLING, empty));
        let (across, upward) = (of_sliders(straight, EAST, empty), of_sliders(straight, UP, empty));
        let screens = meeting(rising.any) | meeting(falling.any) | meeting(across.any) | meeting(upward.any);
        let (diagonal, straight) = (rising | falling, across | upward);
        let leaps = sweep::of_knights(own & S::pair(knights, rooks | queens));
        let (by_pawns, by_king) = (sweep::of_pawns(own & S::all(pawns)), sweep::of_king(own & S::all(kings)));
        let sliding = diagonal | straight;
        let by_all = sliding
            | Attacks { any: sliding.any.swapped(), twice: sliding.twice.swapped() }
            | Attacks { any: leaps.any.firsts(), twice: leaps.twice.firsts() }
            | by_pawns
            | Attacks::once(by_king);

        let weak =
            own & S::pair(knights | bishops | rooks | queens, kings) & (!by_all.any | S::pair(0, u64::MAX));
        let by_leap = sweep::of_knights(weak).any;
        let by_diagonal = of_sliders(weak, RISING, empty).any | of_sliders(weak, FALLING, empty).any;
        let by_straight = of_sliders(weak, EAST, empty).any | of_sliders(weak, UP, empty).any;
        Self {
            own,
            by_pawns: by_pawns.any,
            by_king,
            by_officers: ByRole::of_lines(leaps.any, diagonal.any, straight.any),
            by_all,
            onto_king: ByRole::of_lines(by_leap.seconds(), by_diagonal.seconds(), by_straight.seconds()),
            onto_loose: ByRole::of_lines(by_leap.firsts(), by_diagonal.firsts(), by_straight.firsts()),
            onto_greater: ByRole {
                minors: leaps.any.seconds_with(diagonal.any),
                majors: straight.any.seconds_with(S::all(0)),
            },
            forks: (leaps.twice | leaps.any & by_leap).seconds(),
            queen_screens: screens.seconds() & !empty,
        }
    }
}

/// The squares that a side's second set shares with the other side's first.
#[inline(always)]
fn meeting<S: Sets>(attacks: S) -> S {
    attacks & attacks.swapped().opposite()
}

//! Moves that would attack two things at once, and what a knight could attack next.

use super::coverage::Coverage;
use super::sink::Sink;
use super::tactics::turn;
use crate::board::{Bitboard, Color, Position, Role, attacks};
use crate::params::Term;

/// The squares from which one of some targets is attacked, and those from which two are.
#[derive(Clone, Copy)]
struct Aim {
    once: Bitboard,
    twice: Bitboard,
}

impl Aim {
    #[inline(always)]
    fn at_king(squares: Bitboard) -> Self {
        Self { once: squares, twice: Bitboard::EMPTY }
    }

    #[inline(always)]
    fn add(&mut self, squares: Bitboard) {
        self.twice |= self.once & squares;
        self.once |= squares;
    }
}

#[inline(always)]
pub(super) fn by_knights(sink: &mut impl Sink, position: &Position, coverage: &Coverage, us: Color) {
    let (ours, theirs) = (&coverage[us], &coverage[!us]);
    let outnumbered = ours.twice & !theirs.twice & !theirs.by(Role::Pawn);
    let landings = ours.by(Role::Knight) & !position.by_color(us) & (!theirs.any | outnumbered);
    if landings.is_empty() {
        return;
    }
    let (majors, bishops) =
        (position.straight_sliders() & position.by_color(!us), position.pieces(!us, Role::Bishop));
    let checks = attacks::knight(position.king(!us));
    let mut aim = Aim::at_king(checks);
    for target in majors | bishops & !theirs.any {
        aim.add(attacks::knight(target));
    }
    sink.add(us, Term::KnightFork.at(turn(position, us)), (landings & aim.twice).any());
    let is_royal = (landings & aim.twice & checks).any();
    sink.add(us, Term::KnightForkWithCheck, is_royal & (position.side_to_move() == us));

    let next = landings.knight_attacks();
    let unsupported = position.pieces(!us, Role::Pawn) & !theirs.by(Role::Pawn);
    sink.add(us, Term::KnightThreatNext.at(0), (next & unsupported).len());
    sink.add(us, Term::KnightThreatNext.at(1), (next & (bishops | position.pieces(!us, Role::Rook))).len());
}

/// Only for the side to move: one that waits will seldom get the chance.
#[inline(always)]
pub(super) fn by_sliders(sink: &mut impl Sink, position: &Position, coverage: &Coverage) {
    let (us, occupied) = (position.side_to_move(), position.occupied());
    let (ours, theirs, king) = (&coverage[us], &coverage[!us], position.king(!us));
    let (diagonal_checks, straight_checks) = (attacks::bishop(king, occupied), attacks::rook(king, occupied));
    let (mut for_bishop, mut for_rook) = (Aim::at_king(diagonal_checks), Aim::at_king(straight_checks));
    let mut for_queen = Bitboard::EMPTY;
    for target in position.officers(!us) & !theirs.any {
        // A target that moves as its attacker does would attack its square, which is then no landing.
        let (diagonal, straight) = (attacks::bishop(target, occupied), attacks::rook(target, occupied));
        for_bishop.add(diagonal);
        for_rook.add(straight);
        for_queen |= diagonal | straight;
    }
    let landings = !position.by_color(us) & !theirs.any;
    let forks = [
        for_bishop.twice & ours.by(Role::Bishop),
        for_rook.twice & ours.by(Role::Rook),
        for_queen & (diagonal_checks | straight_checks) & ours.by(Role::Queen),
    ];
    for (index, squares) in forks.into_iter().enumerate() {
        sink.add(us, Term::SliderFork.at(index), (squares & landings).any());
    }
}

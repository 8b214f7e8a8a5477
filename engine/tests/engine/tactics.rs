//! The threat inputs of `mirrored`, square by square as docs/networks.md defines them, with shakmaty's attacks.

use std::collections::BTreeSet;

use shakmaty::attacks::{attacks, between};
use shakmaty::{Bitboard, Board, Color, Role, Square};
use temper_engine::internal::board::Position;
use temper_engine::internal::nnue::tactic_inputs;

use crate::support::{position, random_game};

const OFFICERS: [Role; 4] = [Role::Knight, Role::Bishop, Role::Rook, Role::Queen];

struct Threatened {
    board: Board,
    us: Color,
}

fn bits<const N: usize>(facts: [bool; N]) -> usize {
    facts.iter().rev().fold(0, |sum, &fact| 2 * sum + usize::from(fact))
}

impl Threatened {
    fn reach(&self, role: Role, color: Color, from: Square) -> Bitboard {
        attacks(from, role.of(color), self.board.occupied())
    }

    fn attackers(&self, square: Square, color: Color) -> Vec<Role> {
        let squares = self.board.attacks_to(square, color, self.board.occupied());
        squares.into_iter().map(|from| self.board.role_at(from).unwrap()).collect()
    }

    fn pieces(&self, color: Color, roles: &[Role]) -> Bitboard {
        roles.iter().fold(Bitboard::EMPTY, |all, role| all | self.board.by_piece(role.of(color)))
    }

    fn is_safe(&self, square: Square) -> bool {
        match self.attackers(square, self.us)[..] {
            [] => true,
            [Role::King | Role::Queen] => self.attackers(square, !self.us).len() > 1,
            _ => false,
        }
    }

    fn is_backed(&self, square: Square) -> bool {
        let guards = self.attackers(square, self.us);
        self.attackers(square, !self.us).len() > 1 && guards.len() < 2 && !guards.contains(&Role::Pawn)
    }

    /// The squares that an enemy of this role can go to, and from which it would attack `least` of the `targets`.
    fn onto(&self, role: Role, targets: Bitboard, least: usize) -> impl Iterator<Item = Square> {
        (!self.board.by_color(!self.us)).into_iter().filter(move |&square| {
            self.attackers(square, !self.us).contains(&role)
                && (self.reach(role, !self.us, square) & targets).count() >= least
        })
    }

    fn safely_onto(&self, role: Role, targets: Bitboard) -> Bitboard {
        self.onto(role, targets, 1).filter(|&square| self.is_safe(square)).collect()
    }

    fn victim(&self, square: Square) -> Option<(usize, usize)> {
        let (role, us) = (self.board.role_at(square).unwrap(), self.us);
        let (attackers, guards) = (self.attackers(square, !us), self.attackers(square, us));
        let cheapest = *attackers.iter().min().filter(|_| role != Role::King)?;
        let defence = if guards.contains(&Role::Pawn) { 3 } else { guards.len().min(2) };
        let is_escape = |&to: &Square| {
            let (enemies, guards) = (self.attackers(to, !us), self.attackers(to, us));
            let is_cheaper = |&enemy: &Role| enemy < role && (enemy, role) != (Role::Knight, Role::Bishop);
            guards.contains(&role)
                && !self.board.by_color(us).contains(to)
                && !enemies.iter().any(is_cheaper)
                && (enemies.is_empty() || guards.len() > 1)
        };
        let ways_out = match role {
            Role::Pawn => 6 - us.relative_rank(square.rank()) as usize,
            _ => attacks(square, role.of(us), Bitboard::EMPTY).into_iter().filter(is_escape).count(),
        };
        let case =
            48 * (role as usize - 1) + 8 * (cheapest as usize - 1) + 4 * usize::from(attackers.len() > 1);
        Some((case + defence, 2 - ways_out.min(2)))
    }

    fn checks(&self) -> (usize, usize) {
        let king = self.pieces(self.us, &[Role::King]);
        let near = self.reach(Role::King, self.us, king.first().unwrap());
        let steps = (near & !self.board.by_color(self.us)).into_iter();
        let steps = steps.filter(|&square| self.attackers(square, !self.us).is_empty()).count();
        let checks = OFFICERS.map(|role| self.safely_onto(role, king));
        let all = checks[0] | checks[1] | checks[2] | checks[3];
        let grade = if (checks[3] & near).any() { 2 } else { usize::from(all.more_than_one()) };
        (240 + 16 * steps.min(3) + bits(checks.map(Bitboard::any)), grade)
    }

    fn forks(&self) -> (usize, usize) {
        let (us, ours) = (self.us, |roles: &[Role]| self.pieces(self.us, roles));
        let loose = ours(&OFFICERS).into_iter().filter(|&square| self.attackers(square, us).is_empty());
        let (loose, king, queens) = (loose.collect(), ours(&[Role::King]), ours(&[Role::Queen]));
        let at_loose = OFFICERS.map(|role| self.safely_onto(role, loose).any());
        let with_check =
            OFFICERS.map(|role| (self.safely_onto(role, loose) & self.safely_onto(role, king)).any());
        let knight_onto = |targets, least| {
            self.onto(Role::Knight, targets, least)
                .any(|square| self.is_safe(square) || self.is_backed(square))
        };
        let at_queen = |role| self.onto(role, queens, 1).any(|square| self.is_backed(square));
        let majors = ours(&[Role::Rook, Role::Queen]);
        let case = bits([
            with_check[..3].contains(&true),
            with_check[3],
            at_loose[..3].contains(&true),
            at_loose[3],
            knight_onto(majors | king, 2),
            knight_onto(majors, 1) || at_queen(Role::Bishop) || at_queen(Role::Rook),
        ]);
        let mut pushed_at = Bitboard::EMPTY;
        for pawn in self.pieces(!us, &[Role::Pawn]) {
            let steps = if (!us).relative_rank(pawn.rank()) as usize == 1 { 1..=2 } else { 1..=1 };
            let way = steps.filter_map(|steps| pawn.offset(steps * us.fold_wb(-8, 8)));
            for to in way.take_while(|&to| !self.board.occupied().contains(to)) {
                let guards = self.attackers(to, us);
                if !guards.contains(&Role::Pawn) && (guards.is_empty() || !self.attackers(to, !us).is_empty())
                {
                    pushed_at |= self.reach(Role::Pawn, !us, to) & (ours(&OFFICERS) | king);
                }
            }
        }
        (304 + case, pushed_at.count().min(2))
    }

    /// The pieces that stand alone between one of ours and an enemy with one of these roles.
    fn screens(&self, target: Role, sliders: &[Role]) -> Bitboard {
        let mut screens = Bitboard::EMPTY;
        for target in self.pieces(self.us, &[target]) {
            for slider in self.pieces(!self.us, sliders) {
                let aims =
                    attacks(slider, self.board.piece_at(slider).unwrap(), Bitboard::EMPTY).contains(target);
                let in_the_way = between(slider, target) & self.board.occupied();
                if aims && in_the_way.count() == 1 {
                    screens |= in_the_way;
                }
            }
        }
        screens
    }

    fn pins(&self) -> (usize, usize) {
        let (of_king, of_queen) =
            (self.screens(Role::King, &OFFICERS[1..]), self.screens(Role::Queen, &OFFICERS[1..3]));
        let (own, enemy, pawns) =
            (self.pieces(self.us, &OFFICERS), self.pieces(!self.us, &OFFICERS), self.board.pawns());
        let sets = [of_king & enemy, of_queen & enemy, of_king & pawns, of_queen & pawns, of_queen & own];
        let grades = (of_king & own).into_iter().map(|square| self.attackers(square, !self.us).len().min(2));
        (368 + bits(sets.map(Bitboard::any)), grades.max().unwrap_or(0))
    }
}

/// Sorted.
pub fn by_definition(position: &Position) -> Vec<usize> {
    let setup = position.fen().parse::<shakmaty::fen::Fen>().unwrap().into_setup();
    let mut inputs = Vec::new();
    for (us, first) in [(setup.turn, 0), (!setup.turn, 400)] {
        let side = Threatened { board: setup.board.clone(), us };
        let victims = side.board.by_color(us).into_iter().filter_map(|square| side.victim(square));
        let all = victims.chain([side.checks(), side.forks(), side.pins()]);
        inputs.extend(all.map(|(case, grade)| 800 * grade + first + case));
    }
    inputs.sort_unstable();
    inputs
}

#[test]
fn the_threat_inputs_are_as_defined() {
    let crowded =
        ["rrrrkrrr/qqqqqqqq/BBBBBBBB/nnnnnnnn/NNNNNNNN/bbbbbbbb/QQQQQQQQ/RRRRKRRR b - -"].map(position);
    let mut seen = BTreeSet::new();
    for position in (0..12).flat_map(random_game).chain(crowded) {
        let mut found: Vec<_> =
            tactic_inputs(&position).as_slice().iter().map(|&it| usize::from(it)).collect();
        found.sort_unstable();
        assert_eq!(found, by_definition(&position), "{position:?}");
        seen.extend(found);
    }
    // Each fact of the checks, forks and pins has come up.
    for (first, facts) in [(240, 6), (304, 6), (368, 5)] {
        let cases = || {
            seen.iter().filter_map(|input| (input % 400).checked_sub(first)).filter(|case| *case < 1 << facts)
        };
        assert_eq!(cases().fold(0, |all, case| all | case), (1 << facts) - 1);
    }
}

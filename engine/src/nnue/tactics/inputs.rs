//! Which inputs a position has. An input is `TACTIC_CASES * grade + case`, and the grade, from 0 to 2, says how grave
//! the case is. `docs/networks.md` defines each. All of it is told from the side of those who are threatened.

use std::sync::LazyLock;

use temper_params::network::TACTIC_CASES;

use super::sets::Sets;
use super::survey::{ByRole, Survey};
use super::sweep;
use crate::board::{Bitboard, Color, Piece, Position, Role, Square, attacks};

/// Where the cases of each kind begin, among those of one side.
const VICTIMS: usize = 0;
const CHECKS: usize = VICTIMS + 5 * CASES_PER_VICTIM;
const FORKS: usize = CHECKS + 64;
const PINS: usize = FORKS + 64;
const CASES_PER_SIDE: usize = PINS + 32;
const CASES_PER_VICTIM: usize = 6 * 8;
const GRADE: usize = TACTIC_CASES;
const _: () = assert!(2 * CASES_PER_SIDE == TACTIC_CASES);

/// Three for each side, and one for each square.
const MOST_INPUTS: usize = 2 * 3 + 64;

pub struct Inputs {
    numbers: [u16; MOST_INPUTS],
    len: usize,
}

impl Inputs {
    pub(super) const EMPTY: Self = Self { numbers: [0; MOST_INPUTS], len: 0 };

    #[inline(always)]
    pub fn as_slice(&self) -> &[u16] {
        &self.numbers[..self.len]
    }
}

#[inline(always)]
pub(super) fn find<S: Sets>(position: &Position, inputs: &mut Inputs) {
    let prospects = Prospects::<S>::of(position);
    let first_case = |us: Color| CASES_PER_SIDE * usize::from(us != position.side_to_move());
    let kinds = [(CHECKS, prospects.checks()), (FORKS, prospects.forks()), (PINS, prospects.pins())];
    for (at, (first, parts)) in kinds.into_iter().enumerate() {
        let sums = (parts + parts.swapped()).lanes();
        for us in Color::ALL {
            inputs.numbers[2 * at + us.index()] = (first_case(us) + first + sums[us.index()] as usize) as u16;
        }
    }

    let (victims, ways, mut len) = (prospects.victims(), &*WAYS, 2 * kinds.len());
    // One loop takes both sides, since its end is hard to predict.
    for square in victims.squares {
        let piece = position.piece_at(square).unwrap_or(Piece::WhitePawn);
        let (us, role) = (piece.color(), piece.role().index());
        let case = victims.planes.iter().fold(0, |case, plane| 2 * case + usize::from(plane.has(square)));
        let ways_out = ways[piece.index()][square.index()].0 & victims.escapes.as_flattened()[piece.index()];
        let grade = 2 - ways_out.count_ones().min(2) as usize;
        inputs.numbers[len] =
            (GRADE * grade + first_case(us) + VICTIMS + CASES_PER_VICTIM * role + case) as u16;
        len += 1;
    }
    inputs.len = len;
}

/// By piece and square: an officer's moves on an empty board, and a pawn's way to the seventh rank.
static WAYS: LazyLock<[[Bitboard; 64]; Piece::COUNT]> = LazyLock::new(|| {
    let way = |piece: usize, square: Square| match Role::ALL[piece / 2] {
        Role::Pawn => square.bit().ahead(Color::ALL[piece % 2]) & !Bitboard::BACK_RANKS,
        role => attacks::of(role, square, Bitboard::EMPTY),
    };
    std::array::from_fn(|piece| std::array::from_fn(|square| way(piece, Square::new(square))))
});

/// The attacked pieces of both sides, but for the kings.
struct Victims {
    squares: Bitboard,
    /// The bits of each one's case, the highest first: three for the cheapest attacker's role, one for a second
    /// attacker, and two for the defence.
    planes: [Bitboard; 6],
    /// By role and colour: the squares that it attacks and would be safe on.
    escapes: [[u64; 2]; 6],
}

/// What each side's enemy could do to it in one move. Each kind of input is the sum of a side's two numbers.
struct Prospects<'a, S> {
    position: &'a Position,
    ours: Survey<S>,
    by_enemy: ByRole<S>,
    attacked: S,
    attacked_twice: S,
    /// Where the enemy's officers can go and not be taken for nothing.
    safe: ByRole<S>,
    /// Those of them that give check.
    checks: ByRole<S>,
}

impl<'a, S: Sets> Prospects<'a, S> {
    #[inline(always)]
    fn of(position: &'a Position) -> Self {
        let ours = Survey::<S>::of(position);
        let by_enemy =
            ByRole { minors: ours.by_officers.minors.opposite(), majors: ours.by_officers.majors.opposite() };
        let (attacked, attacked_twice) = (ours.by_all.any.opposite(), ours.by_all.twice.opposite());
        let held_weakly = (ours.by_king | ours.by_officers.majors.seconds()) & !ours.by_all.twice;
        let open = !ours.own.opposite() & (!ours.by_all.any | held_weakly & attacked_twice);
        let safe = ByRole { minors: by_enemy.minors & open, majors: by_enemy.majors & open };
        let checks = ByRole {
            minors: safe.minors & ours.onto_king.minors,
            majors: safe.majors & ours.onto_king.majors,
        };
        Self { position, ours, by_enemy, attacked, attacked_twice, safe, checks }
    }

    #[inline(always)]
    fn checks(&self) -> S {
        let ByRole { minors, majors } = self.checks;
        let steps = self.ours.by_king & !(self.attacked | self.ours.own);
        let further_steps = steps.without_lowest();
        let (in_contact, several) = (self.ours.by_king & majors, (minors | majors).merged().without_lowest());
        minors.worth(1, 2)
            + majors.worth(4, 8)
            + steps.firsts_with(further_steps).worth(16, 16)
            + further_steps.without_lowest().worth(16, 0)
            + (several | in_contact).seconds_with(in_contact).worth(GRADE, GRADE)
    }

    #[inline(always)]
    fn forks(&self) -> S {
        let Self { position, ours, by_enemy, safe, checks, .. } = self;
        let backed = self.attacked_twice & !(ours.by_all.twice | ours.by_pawns | ours.own.opposite());
        let landings = by_enemy.minors & backed | safe.minors & S::pair(u64::MAX, 0);
        let at_greater =
            landings & ours.onto_greater.minors | by_enemy.majors & backed & ours.onto_greater.majors;

        let (pawns, empty) = (S::all(position.by_role(Role::Pawn).0), S::all(!position.occupied().0));
        let third_rank = S::by_color(Bitboard::rank(2).0, Bitboard::rank(5).0);
        let steps = sweep::forward(pawns & ours.own) & empty;
        let pushes = steps | sweep::forward(steps & third_rank) & empty;
        let safe_pushes = pushes & !ours.by_pawns.opposite() & (ours.by_all.any | !self.attacked);
        let pushed_at = sweep::of_pawns(safe_pushes).any.opposite() & ours.own & !pawns;

        self.at_loose(*checks).worth(1, 2)
            + self.at_loose(*safe).worth(4, 8)
            + (landings & ours.forks).firsts_with(at_greater.merged()).worth(16, 32)
            + pushed_at.firsts_with(pushed_at.without_lowest()).worth(GRADE, GRADE)
    }

    /// Those of the squares `from` which a lesser officer would attack a loose one, and those from which a queen would.
    #[inline(always)]
    fn at_loose(&self, from: ByRole<S>) -> S {
        let ByRole { minors, majors } = self.ours.onto_loose;
        (from.minors & minors).merged() & S::pair(u64::MAX, 0) | from.majors & majors
    }

    #[inline(always)]
    fn pins(&self) -> S {
        let Self { position, ours, .. } = self;
        let shields =
            S::by_color(position.shields_of_king(Color::White).0, position.shields_of_king(Color::Black).0);
        let (pawns, kings) = (S::all(position.by_role(Role::Pawn).0), S::all(position.by_role(Role::King).0));
        let (in_line, officers) = (shields.firsts_with(ours.queen_screens), !(pawns | kings));
        let own = in_line & officers & ours.own;
        (in_line & officers & ours.own.opposite()).worth(1, 2)
            + (in_line & pawns).worth(4, 8)
            + own.worth(GRADE, 16)
            + (own & self.attacked_twice).worth(GRADE, 0)
    }

    #[inline(always)]
    fn victims(&self) -> Victims {
        let Self { position, ours, by_enemy, .. } = self;
        let pawn = ours.by_pawns.opposite();
        let (knight, minor) = (pawn | by_enemy.minors.firsts(), pawn | by_enemy.minors.merged());
        let (rook, queen) = (minor | by_enemy.majors.firsts(), minor | by_enemy.majors.merged());
        let sweep::Attacks { any: once, twice } = ours.by_all;
        let planes = [
            self.of_both_sides(!rook, rook & !knight),
            self.of_both_sides(knight & !pawn | rook & !minor | !queen, self.attacked_twice),
            self.of_both_sides(ours.by_pawns | twice, ours.by_pawns | once & !twice),
        ];
        // A square that a piece alone covers is undefended once it stands there.
        let unsafe_squares = ours.own | self.attacked & !twice;
        let [white_knight, black_knight, white_bishop, black_bishop] =
            (ours.by_officers.minors & !(unsafe_squares | pawn)).lanes();
        let [white_rook, black_rook, white_queen, black_queen] =
            (ours.by_officers.majors & !(unsafe_squares | minor.firsts_with(rook))).lanes();
        Victims {
            squares: self.of_both_sides(self.attacked, self.attacked)[0] & !position.by_role(Role::King),
            planes: std::array::from_fn(|plane| planes[plane / 2][plane % 2]),
            escapes: [
                [u64::MAX; 2],
                [white_knight, black_knight],
                [white_bishop, black_bishop],
                [white_rook, black_rook],
                [white_queen, black_queen],
                [u64::MAX; 2],
            ],
        }
    }

    /// For each argument, the pieces that stand in their own side's set.
    #[inline(always)]
    fn of_both_sides(&self, first: S, second: S) -> [Bitboard; 2] {
        let own = first.firsts_with(second) & self.ours.own;
        let [first, _, second, _] = (own | own.opposite()).lanes();
        [Bitboard(first), Bitboard(second)]
    }
}

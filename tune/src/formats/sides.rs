//! Notices labels and scores that are flipped or from the other side, by comparing them with material.
//! Material needs no tuned weights, so the check also works before a fit from zero.

use temper_engine::internal::board::{Color, Position, Role};

use super::{Record, Side, quiet};

const PAWN_UNITS: [(Role, i32); 5] =
    [(Role::Pawn, 1), (Role::Knight, 3), (Role::Bishop, 3), (Role::Rook, 5), (Role::Queen, 9)];
/// Smaller scores say too little about who is ahead.
const TELLING_SCORE: i32 = 50;
const TELLING_RESULT_MARGIN: f32 = 0.1;
/// How many standard deviations from a coin toss count as evidence.
const SIGNIFICANT: f64 = 3.0;
/// Results follow material loosely, and so do scores that were cut to a narrow range.
const AGREEMENT: f64 = 0.6;
/// Scores that follow this closely fit, however few they are.
const CLOSE_AGREEMENT: f64 = 0.72;
/// So many positions are examined in each piece of a file. More would cost time and settle nothing.
const MAX_EXAMINED: u32 = 1000;
const VOTES_TO_REJECT_EVERY_SIDE: u64 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// They fit as read, or there is too little to tell.
    Plausible,
    /// What was read as White's is really this side's.
    Misread(Side),
    FitsNoSide,
}

#[derive(Clone, Debug, Default)]
pub struct SideCheck {
    labels: Votes,
    scores: Votes,
    /// Scores against results, not material: a second chance for them to fit.
    scores_by_result: Votes,
    examined: u32,
    /// For each side to move, what the last quiet position showed. Its like would add nothing.
    previous: [[i32; 3]; 2],
}

impl SideCheck {
    pub fn add(&mut self, record: &Record) {
        if self.examined == MAX_EXAMINED {
            return;
        }
        let material = material(&record.position);
        let mover = record.position.side_to_move();
        let winner = match record.result {
            Some(result) if (result - 0.5).abs() >= TELLING_RESULT_MARGIN => (result - 0.5).signum() as i32,
            _ => 0,
        };
        let score = record.score.filter(|score| score.abs() >= TELLING_SCORE).map_or(0, i32::signum);
        if self.previous[mover as usize] == [material, winner, score] {
            return;
        }
        self.examined += 1;
        // In the middle of an exchange, material says nothing about who is ahead.
        if quiet::ensure_quiet(&record.position, record.played).is_ok() {
            self.previous[mover as usize] = [material, winner, score];
            self.labels.cast(mover, winner, material);
            self.scores.cast(mover, score, material);
            self.scores_by_result.cast(mover, score, winner * (1 + material.abs()));
        }
    }

    pub fn merge(&mut self, other: &SideCheck) {
        self.labels.merge(&other.labels);
        self.scores.merge(&other.scores);
        self.scores_by_result.merge(&other.scores_by_result);
    }

    pub fn labels(&self) -> Finding {
        self.labels.other_side().map_or(Finding::Plausible, Finding::Misread)
    }

    pub fn scores(&self) -> Finding {
        let witnesses = [&self.scores, &self.scores_by_result];
        let fits = |side| witnesses.iter().any(|votes| votes.fit(side));
        let is_enough =
            witnesses.iter().map(|votes| votes.total()).sum::<u64>() >= VOTES_TO_REJECT_EVERY_SIDE;
        match self.scores.other_side() {
            Some(side) => Finding::Misread(side),
            None if is_enough && !Side::ALL.into_iter().any(fits) => Finding::FitsNoSide,
            None => Finding::Plausible,
        }
    }
}

/// White's lead, in pawns.
fn material(position: &Position) -> i32 {
    let count = |color, role| position.pieces(color, role).len();
    PAWN_UNITS
        .iter()
        .map(|&(role, value)| value * (count(Color::White, role) - count(Color::Black, role)))
        .sum()
}

/// How often a value has the sign of White's lead, for each side to move.
#[derive(Clone, Debug, Default)]
struct Votes {
    agree: [u64; 2],
    disagree: [u64; 2],
    /// Neighbouring positions of a game repeat one piece of evidence, which gets one vote.
    previous: [(i32, i32); 2],
}

impl Votes {
    fn cast(&mut self, mover: Color, sign: i32, lead: i32) {
        let mover = mover as usize;
        if sign == 0 || lead == 0 || self.previous[mover] == (sign, lead) {
            return;
        }
        self.previous[mover] = (sign, lead);
        let ballot = if sign == lead.signum() { &mut self.agree } else { &mut self.disagree };
        ballot[mover] += 1;
    }

    fn merge(&mut self, other: &Votes) {
        for mover in 0..2 {
            self.agree[mover] += other.agree[mover];
            self.disagree[mover] += other.disagree[mover];
        }
    }

    fn total(&self) -> u64 {
        self.agree.iter().chain(&self.disagree).sum()
    }

    /// The votes for and against the values being `side`'s, in positions with `mover` to move.
    fn for_and_against(&self, side: Side, mover: Color) -> (f64, f64) {
        let (agree, disagree) = (self.agree[mover as usize] as f64, self.disagree[mover as usize] as f64);
        if side.is_white_when(mover) { (agree, disagree) } else { (disagree, agree) }
    }

    fn share_for(&self, side: Side) -> f64 {
        let votes = [Color::White, Color::Black].map(|mover| self.for_and_against(side, mover).0);
        (votes[0] + votes[1]) / self.total().max(1) as f64
    }

    /// Loose agreement must be significant, and hold whoever is to move: else two sides may be mixed.
    fn fit(&self, side: Side) -> bool {
        let votes = [Color::White, Color::Black].map(|mover| self.for_and_against(side, mover));
        let (yes, no) = (votes[0].0 + votes[1].0, votes[0].1 + votes[1].1);
        let agrees_loosely = votes.iter().all(|(yes, no)| *yes >= AGREEMENT * (yes + no));
        self.share_for(side) >= CLOSE_AGREEMENT
            || (agrees_loosely && yes - no > SIGNIFICANT * (yes + no).sqrt())
    }

    /// A side that fits well, and significantly better than White wherever the two differ.
    fn other_side(&self) -> Option<Side> {
        let beats_white = |side: Side| {
            let differing =
                [Color::White, Color::Black].into_iter().filter(|&mover| !side.is_white_when(mover));
            let votes = differing.map(|mover| self.for_and_against(side, mover));
            let (yes, no) = votes.fold((0.0, 0.0), |sum, votes| (sum.0 + votes.0, sum.1 + votes.1));
            yes - no > SIGNIFICANT * (yes + no).sqrt()
        };
        // With one colour always to move, two sides tie, and the plainer one comes last and wins.
        let sides = [Side::Opponent, Side::Black, Side::Mover].into_iter();
        let best = sides.max_by(|&a, &b| self.share_for(a).total_cmp(&self.share_for(b)))?;
        (self.share_for(best) >= AGREEMENT && beats_white(best)).then_some(best)
    }
}

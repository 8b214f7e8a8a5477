//! Playing out captures, so that only quiet positions are evaluated.

use super::UNIT;
use super::node::estimate;
use super::picker::{Picker, Quiets};
use super::score::{is_loss, mated_at};
use super::statistics::Observer;
use super::table::{Bound, Entry};
use super::threats::Threats;
use super::worker::{Worker, exchange_values};
use crate::board::{Bitboard, Color, Move, Position, Role, attacks};
use crate::params::Params;

const OFFICERS_AT_START: i32 = 14;

impl<P: Params, O: Observer> Worker<'_, P, O> {
    /// At the `first_ply`, quiet knight checks are tried too.
    pub(super) fn quiescence(
        &mut self,
        position: &Position,
        mut alpha: i32,
        beta: i32,
        ply: usize,
        first_ply: bool,
    ) -> i32 {
        if let Some(score) = self.trivial_score(position, ply) {
            return score;
        }
        let entry = self.table.probe(position.key(), ply);
        if let Some(entry) = entry.filter(|entry| beta - alpha == 1 && entry.bound.settles(entry.score, beta))
        {
            return entry.score;
        }
        let (in_check, was_pv) = (position.in_check(), entry.is_some_and(|entry| entry.was_pv));
        let (mut raw_eval, mut best) = (0, mated_at(ply));
        if !in_check {
            raw_eval = entry.map_or_else(|| self.raw_eval(position, ply), |entry| entry.eval);
            best = estimate(self.corrected(position, ply, raw_eval), entry);
            if best >= beta {
                if entry.is_none() {
                    self.store(position, ply, Entry::eval_only(raw_eval, was_pv));
                }
                return best;
            }
            alpha = alpha.max(best);
        }

        let stand_pat = best;
        let is_playable = |&mv: &Move| position.is_legal(mv) && (in_check || position.is_noisy(mv));
        let threats = if in_check { &self.threats(position, ply) } else { &Threats::UNKNOWN };
        let table_move = entry.and_then(|entry| entry.mv).filter(is_playable);
        let mut picker = Picker::new(table_move, None, self.context(ply), threats);
        if !in_check {
            picker.keep_only_noisy();
        }
        let tries_checks = first_ply && !in_check && stand_pat + self.params.qs_knight_check_margin() > alpha;
        let mut checking_knights = if tries_checks {
            position.pieces(position.side_to_move(), Role::Knight)
        } else {
            Bitboard::EMPTY
        };
        let (mut check_targets, mut best_move) = (None, None);
        while let Some(mv) = (picker.next(position, &self.state.tables.history, self.params))
            .or_else(|| self.next_knight_check(position, &mut checking_knights, &mut check_targets))
        {
            if in_check && !is_loss(best) && !(position.is_noisy(mv) && self.wins_at_least(position, mv, 0)) {
                // One escape is known, and the good captures came first.
                break;
            }
            if let Some(hope) = self.capture_hope(position, mv, stand_pat).filter(|&hope| {
                !in_check && hope <= alpha && !position.seems_to_check(mv, &position.checking_squares())
            }) {
                best = best.max(hope);
                continue;
            }
            self.prefetch_entry(position, mv);
            if !in_check && !self.wins_at_least(position, mv, -self.params.qs_see_margin()) {
                continue;
            }
            let mut child = *position;
            self.enter(&mut child, ply, Some(mv));
            let score = -self.quiescence(&child, -beta, -alpha, ply + 1, false);
            self.leave();
            if self.stopped {
                return 0;
            }
            best = best.max(score);
            if score > alpha {
                (alpha, best_move) = (score, Some(mv));
                if score >= beta {
                    break;
                }
            }
            if !is_loss(best) {
                picker.narrow(Quiets::None);
            }
        }
        let bound = Bound::of(best, beta, false);
        self.store(
            position,
            ply,
            Entry { mv: best_move, score: best, eval: raw_eval, depth: 0, bound, was_pv },
        );
        best
    }

    /// The most that a plain capture can be expected to score. The evals value material more as the board empties.
    #[inline(always)]
    fn capture_hope(&self, position: &Position, mv: Move, stand_pat: i32) -> Option<i32> {
        let victim = position.victim(mv).filter(|_| mv.promotion().is_none())?;
        let gone = (OFFICERS_AT_START
            - (position.officers(Color::White) | position.officers(Color::Black)).len())
        .max(0);
        let gain = exchange_values(self.params)[victim.index()]
            * (UNIT + self.params.qs_victim_growth() * gone)
            / UNIT;
        Some(stand_pat + gain + self.params.qs_futility_margin())
    }

    /// Works through `knights`; `targets` holds the current one's remaining checking squares.
    #[inline(always)]
    fn next_knight_check(
        &self,
        position: &Position,
        knights: &mut Bitboard,
        targets: &mut Option<Bitboard>,
    ) -> Option<Move> {
        while knights.any() {
            let from = knights.first();
            let checking = attacks::knight(position.king(!position.side_to_move())) & !position.occupied();
            let left = targets.get_or_insert(attacks::knight(from) & checking);
            if left.is_empty() {
                (*knights, *targets) = (*knights ^ from.bit(), None);
                continue;
            }
            let mv = Move::normal(from, left.first());
            *left ^= mv.to().bit();
            if position.is_legal(mv) {
                return Some(mv);
            }
        }
        None
    }
}

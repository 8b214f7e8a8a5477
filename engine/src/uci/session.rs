//! The engine's state between commands.

use temper_params::{EvalChoice, ParamSet};

use crate::board::{Game, Position};
use crate::book::Book;
use crate::search::Engine;

pub(super) const DEFAULT_HASH_MEGABYTES: usize = 16;

pub(super) struct EvalFile {
    pub(super) value: String,
    /// As read when the option was set.
    pub(super) choice: EvalChoice,
}

pub(super) struct Session {
    pub(super) engine: Engine,
    pub(super) game: Game,
    /// Read only when an option needs it, which keeps start-up quick.
    pub(super) params: Option<ParamSet>,
    /// What `EvalFile` chose, in place of the parameter set's own choice.
    pub(super) eval_file: Option<EvalFile>,
    pub(super) book: Option<Book>,
    pub(super) chess960: bool,
    pub(super) suggests_ponder_move: bool,
    pub(super) show_tunables: bool,
}

impl Session {
    pub(super) fn new(show_tunables: bool) -> Self {
        Self {
            engine: Engine::compiled(DEFAULT_HASH_MEGABYTES),
            game: Game::new(Position::startpos()),
            params: None,
            eval_file: None,
            book: None,
            chess960: false,
            suggests_ponder_move: false,
            show_tunables,
        }
    }

    pub(super) fn params(&mut self) -> &mut ParamSet {
        self.params.get_or_insert_with(ParamSet::builtin)
    }
}

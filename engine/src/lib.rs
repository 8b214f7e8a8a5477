//! The Temper chess engine.

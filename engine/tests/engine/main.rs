//! The engine's tests, as one program, because each further one costs a link.

mod board;
mod eval;
mod nnue;
mod search;
mod suites;
mod support;
mod tactics;
mod uci;

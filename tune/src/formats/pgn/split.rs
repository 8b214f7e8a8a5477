//! Finds where games begin and end. pgn-reader alone would end a game at any blank line, and never at its result.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::formats::notation::fen::find_board;
use crate::formats::notation::spelling;
use crate::io::{Meter, NotText, Text, each_source};

const MAX_GAME_BYTES: usize = 16 << 20;
const MAX_TAG_BYTES: usize = 4096;

/// One game, not yet parsed.
#[derive(Clone, Debug, Default)]
pub struct GameText {
    /// Counted from 1 in its file.
    pub number: u64,
    pub line: u64,
    /// One to a line, in the standard spelling.
    pub(super) tags: String,
    /// With no blank lines.
    pub(super) movetext: String,
}

/// Whether a tag or a move comes before any FEN record.
pub fn looks_like_pgn(start: &str) -> bool {
    let verdict = |line: &str| match line.trim() {
        line if line.starts_with('[') && split_tag(line).is_some() => Some(true),
        line if line.starts_with(['#', '%']) => None,
        line if find_board(line).is_some() => Some(false),
        line => spelling::starts_with_move(line).then_some(true),
    };
    start.lines().find_map(verdict).unwrap_or(false)
}

/// Gives every game in a file, or in all the members of an archive, to `visit` with its file's name.
pub fn each_game(path: &Path, mut visit: impl FnMut(&str, GameText)) -> Result<()> {
    each_source(path, &Meter::default(), &mut |source, is_member| {
        let (name, mut text) = (source.name().to_owned(), source.into_text()?);
        let is_pgn = match text.peek_block() {
            Err(error) if is_member && error.is::<NotText>() => false,
            block => block?.is_some_and(|block| looks_like_pgn(&block.text)),
        };
        if is_pgn {
            return games(text).try_for_each(|game| game.map(|game| visit(&name, game)));
        }
        ensure!(is_member, "{name} is not a PGN file");
        log::warn!("passed over {name}, which holds no games");
        Ok(())
    })
}

/// Every game of a file. Titles and other text between games are passed over.
pub fn games(text: Text) -> impl Iterator<Item = Result<GameText>> {
    let mut splitter = Some(Splitter::new(text));
    let batches = std::iter::from_fn(move || {
        let batch = splitter.as_mut()?.next_games().transpose()?;
        Some(batch.inspect_err(|_| splitter = None))
    });
    batches.flat_map(|batch| match batch {
        Ok(games) => games.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })
}

pub(super) struct Splitter<'a> {
    text: Text<'a>,
    finished: Vec<GameText>,
    games: u64,
    draft: Draft,
}

#[derive(Default)]
struct Draft {
    game: GameText,
    in_comment: bool,
    open_variations: usize,
    has_result: bool,
    after_blank_line: bool,
}

impl Splitter<'_> {
    pub fn new(text: Text) -> Splitter {
        Splitter { text, finished: Vec::new(), games: 0, draft: Draft::default() }
    }

    /// The games that end in the next block of text, which may be none.
    pub fn next_games(&mut self) -> Result<Option<Vec<GameText>>> {
        let Some(block) = self.text.next_block()? else {
            self.finish_game();
            return Ok(Some(std::mem::take(&mut self.finished)).filter(|games| !games.is_empty()));
        };
        for (number, line) in block.lines() {
            let mut rest = line.trim();
            while !rest.is_empty() {
                rest = self.take(number, rest);
            }
            self.draft.after_blank_line = line.trim().is_empty();
        }
        let GameText { line, tags, movetext, .. } = &self.draft.game;
        ensure!(
            tags.len() + movetext.len() <= MAX_GAME_BYTES,
            "{}, line {line}: the game is longer than the limit of {} MB\n  is a closing }} missing?",
            self.text.name(),
            MAX_GAME_BYTES >> 20
        );
        Ok(Some(std::mem::take(&mut self.finished)))
    }

    /// Takes a tag or a stretch of moves from the start of `text`, and gives back the rest.
    fn take<'a>(&mut self, line: u64, text: &'a str) -> &'a str {
        let Draft { in_comment, after_blank_line, .. } = self.draft;
        if !in_comment && (text.starts_with(['%', '#', ';']) || text.starts_with("//")) {
            return "";
        }
        // A comment that lacks its end must not swallow the games after it.
        if text.starts_with('[')
            && (!in_comment || after_blank_line || text.starts_with("[Event "))
            && let Some((name, value, rest)) = split_tag(text)
        {
            self.add_tag(line, name, &plain_value(value));
            return rest.trim_start();
        }
        if !in_comment && self.starts_untagged_game(text) {
            self.finish_game();
        }
        let (moves, rest) = text.split_at(self.draft.scan(text));
        self.begin_at(line);
        self.draft.game.movetext.push_str(moves);
        self.draft.game.movetext.push('\n');
        rest
    }

    fn add_tag(&mut self, line: u64, name: &str, value: &str) {
        let GameText { tags, movetext, .. } = &self.draft.game;
        let first_name = tags.get(1..).and_then(|tags| tags.split(' ').next());
        if !movetext.is_empty() || first_name == Some(name) {
            self.finish_game();
        }
        self.begin_at(line);
        self.draft.game.tags.extend(["[", name, " \"", value, "\"]\n"]);
    }

    fn starts_untagged_game(&self, text: &str) -> bool {
        let Draft { game, open_variations, has_result, .. } = &self.draft;
        let is_first_move =
            || text.strip_prefix("1.").is_some_and(|rest| !rest.trim_start().starts_with('.'));
        let follows_untagged = || game.tags.is_empty() && *open_variations == 0 && is_first_move();
        (*has_result && !text.starts_with('{')) || follows_untagged()
    }

    fn begin_at(&mut self, line: u64) {
        if self.draft.game.line == 0 {
            self.draft.game.line = line;
        }
    }

    fn finish_game(&mut self) {
        let game = std::mem::take(&mut self.draft).game;
        if !game.tags.is_empty() || spelling::starts_with_move(&game.movetext) {
            self.games += 1;
            self.finished.push(GameText { number: self.games, ..game });
        }
    }
}

impl Draft {
    /// Follows comments and variations, and says how much of the line is this game's. That is never nothing.
    fn scan(&mut self, line: &str) -> usize {
        let mut end = line.len();
        for (at, byte) in line.bytes().enumerate() {
            match byte {
                b'}' => self.in_comment = false,
                _ if self.in_comment => {}
                b'{' => self.in_comment = true,
                b'(' => self.open_variations += 1,
                b')' => self.open_variations = self.open_variations.saturating_sub(1),
                b';' => return line.len(),
                // Files were joined, and the first had no final newline.
                b'[' if at > 0 && split_tag(&line[at..]).is_some() => {
                    end = at;
                    break;
                }
                _ => {}
            }
        }
        let last_word = line[..end].rsplit([' ', '\t', '}']).find(|word| !word.is_empty()).unwrap_or("");
        let is_result = ["1-0", "0-1", "1/2-1/2", "*"].contains(&last_word) && !line[..end].ends_with('}');
        self.has_result |= is_result && !self.in_comment && self.open_variations == 0;
        end
    }
}

/// Escapes the quotes that a careless writer left bare.
fn plain_value(value: &str) -> Cow<'_, str> {
    if value.contains('"') { value.replace("\\\"", "\"").replace('"', "\\\"").into() } else { value.into() }
}

/// The name and value of a tag at the start of `text`, and what follows it. Quotes of any kind, or none, will do.
fn split_tag(text: &str) -> Option<(&str, &str, &str)> {
    const QUOTES: [char; 5] = ['"', '\'', '“', '”', '„'];
    let within_limit = &text[..text.floor_char_boundary(MAX_TAG_BYTES)];
    let inside = within_limit.strip_prefix('[')?.trim_start();
    let (name, value) = inside.split_at(inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
    if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !value.starts_with([' ', '\t', '"']) {
        return None;
    }
    let value = value.trim_start();
    let (value, rest) = match value.strip_prefix(QUOTES) {
        Some(value) => {
            let closes = |(at, _): (usize, &str)| {
                let inside = value[..at].trim_end().strip_suffix(QUOTES)?;
                Some((inside, &value[at + 1..])).filter(|_| !inside.ends_with('\\') || at + 1 == value.len())
            };
            value.match_indices(']').find_map(closes).unwrap_or((value.trim_end_matches(['"', ']']), ""))
        }
        None => value.split_once(']').filter(|(value, _)| !value.is_empty())?,
    };
    Some((name, value, &text[within_limit.len() - rest.len()..]))
}

//! A match's `report.html`.

use super::ranking::Ranking;
use super::standings::Standings;
use super::{MatchSettings, Summary};
use crate::games::Player;
use crate::report::{BarChart, LineChart, Report};
use crate::stats::{Pentanomial, Sprt};

const PAIR_LABELS: [&str; 5] = ["0", "½", "1", "1½", "2"];
/// The Elo plot leaves out the first pairs, one in this many: their error bars would dwarf the rest.
const EARLY_ONE_IN: u64 = 20;

pub fn page(settings: &MatchSettings, standings: &Standings, summary: &Summary) -> Report {
    let names: Vec<_> = settings.players.iter().map(|player| player.name.as_str()).collect();
    let mut page = Report::new(&match summary.is_tournament {
        true => format!("Tournament of {} players", names.len()),
        false => format!("{} vs {}", names[0], names[1..].join(", ")),
    });
    page.preformatted(&summary.block().to_string());
    if !summary.is_tournament {
        add_course(&mut page, settings.sprt, standings);
    }
    if summary.needs_standings() {
        add_ranking(&mut page, &summary.standings);
    }

    page.heading("How games ended");
    let share = |count: u64| format!("{:.1}%", 100.0 * count as f64 / summary.total_games as f64);
    let endings = standings
        .endings
        .iter()
        .map(|(ending, &count)| vec![ending.to_string(), count.to_string(), share(count)]);
    page.table(&["Ending", "Games", "Share"], endings);

    page.heading("Players");
    page.table(&["Name", "Engine", "Version", "Limit", "Options"], settings.players.iter().map(player_row));
    page.heading("Settings").facts(settings.described());
    page
}

fn add_course(page: &mut Report, sprt: Option<Sprt>, standings: &Standings) {
    let total = standings.pentanomial();
    let mut history = standings.history.clone();
    history.extend((history.last() != Some(&total)).then_some(total));
    if let Some(sprt) = sprt {
        page.line_chart(&llr_chart(&sprt, &history));
    }
    page.line_chart(&elo_chart(&history, total.pairs() / EARLY_ONE_IN));
    let pairs = PAIR_LABELS.iter().zip(total.0).map(|(&label, count)| (label.to_owned(), count as f64));
    page.bar_chart(&BarChart::new("Pentanomial counts: points in a pair", "pairs", pairs));
}

fn add_ranking(page: &mut Report, ranking: &Ranking) {
    let (header, rows) = ranking.ratings();
    page.heading("Standings").table(&header, rows).paragraph(&ranking.notes().join(" "));
    if let Some((header, rows)) = ranking.cross_table() {
        page.heading("Cross table").paragraph("Each player's points, out of its games against each rank.");
        page.table(&header, rows);
    }
}

fn games(counts: &Pentanomial) -> f64 {
    2.0 * counts.pairs() as f64
}

fn llr_chart(sprt: &Sprt, history: &[Pentanomial]) -> LineChart {
    let (reject, accept) = sprt.thresholds();
    let ends = [0.0, history.last().map_or(0.0, games)];
    let path = history.iter().filter_map(|counts| Some((games(counts), sprt.llr(counts).ok()?)));
    LineChart::new("LLR over time", "games", "LLR")
        .band("undecided", ends.map(|games| (games, reject, accept)))
        .line("LLR", [(0.0, 0.0)].into_iter().chain(path))
}

fn elo_chart(history: &[Pentanomial], first_pair: u64) -> LineChart {
    let shown = history.iter().filter(|counts| counts.pairs() >= first_pair);
    let points: Vec<_> = shown
        .filter_map(|counts| Some((games(counts), counts.estimate().elo?, counts.estimate().elo_error)))
        .collect();
    let band = points.iter().filter_map(|&(games, elo, error)| Some((games, elo - error?, elo + error?)));
    LineChart::new("Elo over time", "games", "Elo")
        .band("95% interval", band)
        .line("Elo", points.iter().map(|&(games, elo, _)| (games, elo)))
}

fn player_row(player: &Player) -> Vec<String> {
    let options: Vec<_> = player.options.iter().map(|(name, value)| format!("{name}={value}")).collect();
    vec![
        player.name.clone(),
        player.describe(),
        player.identity(),
        player.limit.to_string(),
        options.join(", "),
    ]
}

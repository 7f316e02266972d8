//! What a section works with: the user's choices, applied to measuring and printing.

use std::collections::BTreeSet;

use stateup::{Options, SimdLimit};

use crate::arguments::Arguments;
use crate::measure::{self, Contender, Results};
use crate::table::Table;

/// One run of the benchmark.
pub struct Run {
    arguments: Arguments,
    /// The names of all contenders that sections have offered.
    offered: BTreeSet<String>,
    has_printed: bool,
    has_wrong_checksum: bool,
}

impl Run {
    pub fn new(arguments: Arguments) -> Self {
        Self { arguments, offered: BTreeSet::new(), has_printed: false, has_wrong_checksum: false }
    }

    pub fn simd(&self) -> SimdLimit {
        self.arguments.simd
    }

    /// The options for a world with this many threads.
    pub fn options(&self, threads: usize) -> Options {
        Options { threads, simd: self.simd(), ..Options::default() }
    }

    /// Whether the user wants this number of agents timed.
    pub fn wants_size(&self, agents: usize) -> bool {
        self.arguments.sizes.is_empty() || self.arguments.sizes.contains(&agents)
    }

    /// Whether the user wants the contender with this name.
    pub fn wants(&mut self, name: &str) -> bool {
        self.offered.insert(name.into());
        self.arguments.only.is_empty() || self.arguments.only.iter().any(|only| only == name)
    }

    /// Times the contenders that the user wants, which are none if the size is not wanted.
    pub fn compare(&mut self, mut lineup: Vec<Contender>, agents: usize, rounds: usize) -> Results {
        lineup.retain(|contender| self.wants_size(agents) && self.wants(&contender.name));
        let rounds = self.arguments.rounds.map_or(rounds, usize::from);
        let results = measure::compare(lineup, agents, rounds);
        self.has_wrong_checksum |= results.iter().any(|it| it.missed_checksum().is_some());
        results
    }

    /// Prints a table, unless the filters have left it empty.
    pub fn print(&mut self, table: &Table) {
        if !table.is_empty() {
            println!("{table}");
            self.has_printed = true;
        }
    }

    pub fn has_wrong_checksum(&self) -> bool {
        self.has_wrong_checksum
    }

    /// After the last section: what was asked for and not found.
    pub fn unmatched_filter(&self) -> Option<String> {
        let unknown = self.arguments.only.iter().find(|&name| !self.offered.contains(name));
        match unknown {
            Some(name) if !self.offered.is_empty() => {
                Some(format!("no contender is named `{name}`: use one of {:?}", self.offered))
            }
            _ if self.has_printed => None,
            _ => Some("the chosen sections have no rows at the chosen sizes".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::subject::Subject;

    struct Ticks(i64);

    impl Subject for Ticks {
        fn tick(&mut self) {
            self.0 += 1;
        }

        fn checksum(&self) -> i64 {
            self.0
        }
    }

    #[test]
    fn a_wrong_checksum_marks_the_run_for_good() {
        let (mut run, frames) = (Run::new(Arguments::default()), measure::frames(2));
        let marks = [frames, frames + 1, frames].map(|expected| {
            run.compare(vec![Contender::new("ticks", |_| Ticks(0)).reaching(expected)], 2, 1);
            run.has_wrong_checksum()
        });
        assert_eq!(marks, [false, true, true]);
    }
}

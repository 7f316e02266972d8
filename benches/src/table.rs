//! Plain aligned text, in which every section reports.

use std::fmt;

use crate::measure::Measurement;

/// A title, rows under headings, and notes. Columns are at least two spaces apart, and no cell is
/// blank, so the text is easy to split.
pub struct Table {
    title: String,
    headings: Vec<&'static str>,
    rows: Vec<Vec<Cell>>,
    notes: Vec<String>,
}

/// Text is aligned left, and a column with any figure in it right.
pub enum Cell {
    Text(String),
    Figure(String),
    Absent,
}

impl Table {
    pub fn new(title: impl Into<String>, headings: &[&'static str]) -> Self {
        Self { title: title.into(), headings: headings.into(), rows: Vec::new(), notes: Vec::new() }
    }

    /// Adds a row, which has a cell for each heading.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let cells = Vec::from_iter(cells);
        assert_eq!(cells.len(), self.headings.len(), "cells in a row of `{}`", self.title);
        self.rows.push(cells);
    }

    /// Adds a line below the rows.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// A column from its heading down, padded to one width.
    fn column(&self, index: usize) -> Vec<String> {
        let cells = || self.rows.iter().map(|row| &row[index]);
        let texts = || std::iter::once(self.headings[index]).chain(cells().map(Cell::as_str));
        let width = texts().map(|text| text.chars().count()).max().unwrap_or(0);
        match cells().any(|cell| matches!(cell, Cell::Figure(_))) {
            true => texts().map(|text| format!("{text:>width$}")).collect(),
            false => texts().map(|text| format!("{text:<width$}")).collect(),
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.title)?;
        let columns: Vec<_> = (0..self.headings.len()).map(|index| self.column(index)).collect();
        for line in 0..=self.rows.len() {
            let cells: Vec<_> = columns.iter().map(|column| column[line].as_str()).collect();
            writeln!(f, "{}", cells.join("  ").trim_end())?;
        }
        if !self.notes.is_empty() {
            writeln!(f, "\n{}", self.notes.join("\n"))?;
        }
        Ok(())
    }
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn count(count: usize) -> Self {
        Self::Figure(count.to_string())
    }

    pub fn number(value: impl Into<Option<f64>>, decimals: usize) -> Self {
        value.into().map_or(Self::Absent, |value| Self::Figure(format!("{value:.decimals$}")))
    }

    pub fn ratio(ratio: impl Into<Option<f64>>) -> Self {
        ratio.into().map_or(Self::Absent, |ratio| Self::Figure(format!("{ratio:.2}x")))
    }

    /// `None` is a row with no target, or one whose baseline was left out.
    pub fn verdict(is_met: impl Into<Option<bool>>) -> Self {
        is_met.into().map_or(Self::Absent, |met| Self::text(if met { "met" } else { "MISSED" }))
    }

    /// Three cells: a speed-up, the least that is wanted, and the verdict.
    pub fn against_target(speed_up: Option<f64>, target: Option<f64>) -> [Self; 3] {
        let is_met = speed_up.zip(target).map(|(speed_up, target)| speed_up >= target);
        [Self::ratio(speed_up), Self::ratio(target), Self::verdict(is_met)]
    }

    pub fn checksum(result: &Measurement) -> Self {
        Self::Figure(match result.missed_checksum() {
            Some(expected) => format!("{} WRONG, expected {expected}", result.checksum),
            None => result.checksum.to_string(),
        })
    }

    fn as_str(&self) -> &str {
        match self {
            Self::Text(text) | Self::Figure(text) => text,
            Self::Absent => "-",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_align_right_and_a_verdict_needs_both_ratios() {
        let mut table = Table::new("Title", &["name", "speed-up", "target", "verdict"]);
        for (name, speed_up) in [("level", Some(2.0)), ("slow", Some(1.99)), ("alone", None)] {
            let judged = Cell::against_target(speed_up, Some(2.0));
            table.row([Cell::text(name)].into_iter().chain(judged));
        }
        let expected = "\
Title

name   speed-up  target  verdict
level     2.00x   2.00x  met
slow      1.99x   2.00x  MISSED
alone         -   2.00x  -
";
        assert_eq!(table.to_string(), expected);
    }
}

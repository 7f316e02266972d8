//! Lowered code, and how it runs over a set of agents a strip at a time.
//!
//! For a mask, steps work on the columns in place and blend their results in. For a list, the
//! columns are gathered into registers first and scattered back after. The steps are the same.

use super::frame::{Frame, Mask, Step};
use crate::blackboard::{CHUNK_ROWS, PAGE_ROWS};
use crate::lanes::{Lanes, Layout};
use crate::stage::{STRIP_ROWS, Stage};

const CHUNKS_PER_WORD: usize = PAGE_ROWS / CHUNK_ROWS;

pub(crate) struct Code {
    /// The gathers, the steps that every strip takes, then the scatters.
    pub(super) steps: Vec<Step>,
    pub(super) body: std::ops::Range<usize>,
    /// Each written column, and how many steps of the body come before it counts as written.
    pub(super) writes: Vec<(usize, u32)>,
    /// Where the agents that pass the test end up, if there is a test.
    pub(super) passed: Option<Mask>,
}

impl Code {
    /// Runs for `agents`, and moves out those that pass the test. Faults are raised on the stage.
    #[inline]
    pub fn run<L: Lanes>(&self, stage: &mut Stage<'_>, agents: &mut L) -> L {
        self.run_strips(stage, agents.layout());
        match self.passed {
            Some(_) => agents.extract_bits(&stage.env.scratch.registers.borrow().passed),
            None => L::default(),
        }
    }

    pub fn has_test(&self) -> bool {
        self.passed.is_some()
    }

    fn run_strips(&self, stage: &mut Stage<'_>, layout: Layout<'_>) {
        let scratch = stage.env.scratch;
        let mut frame = Frame {
            stage,
            registers: &mut scratch.registers.borrow_mut(),
            rows: None,
            first: 0,
            chunks: 0,
        };
        match layout {
            Layout::Mask(words) => {
                for words in words.chunks(STRIP_ROWS / PAGE_ROWS) {
                    frame.chunks = words.len() * CHUNKS_PER_WORD;
                    let live = frame.mask(Mask::LIVE).as_chunks_mut::<CHUNKS_PER_WORD>().0;
                    for (live, word) in live.iter_mut().zip(words) {
                        *live = std::array::from_fn(|part| (word >> (part * CHUNK_ROWS)) as u16);
                    }
                    self.run_strip(&mut frame, self.body.clone());
                }
            }
            Layout::List(rows) => {
                for rows in rows.chunks(STRIP_ROWS) {
                    (frame.rows, frame.chunks) = (Some(rows), rows.len().div_ceil(CHUNK_ROWS));
                    for (chunk, live) in frame.mask(Mask::LIVE).iter_mut().enumerate() {
                        *live = u16::MAX >> ((chunk + 1) * CHUNK_ROWS).saturating_sub(rows.len());
                    }
                    self.run_strip(&mut frame, 0..self.steps.len());
                }
            }
        }
    }

    #[inline(always)]
    fn run_strip(&self, frame: &mut Frame<'_, '_>, steps: std::ops::Range<usize>) {
        let mut next = steps.start;
        if frame.stage.window.has_watchers() {
            for &(after, column) in &self.writes {
                let end = self.body.start + after;
                self.steps[next..end].iter().for_each(|step| step(frame));
                next = end;
                set_watchers(frame, column);
            }
        }
        (self.steps[next..steps.end].iter()).for_each(|step| step(frame));

        if let Some(passed) = self.passed {
            let registers = &mut *frame.registers;
            let parts = &registers.masks[passed.0 as usize * registers.stride..];
            let parts = parts.as_chunks::<CHUNKS_PER_WORD>().0;
            let words = &mut registers.passed[frame.first / PAGE_ROWS..];
            let words = &mut words[..frame.chunks.div_ceil(CHUNKS_PER_WORD)];
            for (word, parts) in words.iter_mut().zip(parts) {
                *word = (parts.iter().rev())
                    .fold(0, |word, &part| word << CHUNK_ROWS | u64::from(part));
            }
            // Chunks past the strip's end hold bits of an earlier strip.
            let spare = words.len() * CHUNKS_PER_WORD - frame.chunks;
            words[words.len() - 1] &= u64::MAX >> (spare * CHUNK_ROWS);
        }
        frame.first += STRIP_ROWS;
    }
}

fn set_watchers(frame: &mut Frame<'_, '_>, column: u32) {
    for index in 0..frame.stage.window.watchers(column as usize).len() {
        let flag = frame.stage.window.watchers(column as usize)[index];
        frame.each(Mask::LIVE, |frame, _, row| {
            frame.stage.window.cells(flag)[row].set(1);
        });
    }
}

//! Gives nodes their columns of per-agent state.
//!
//! Run state is written when a run starts, so the children of a node that runs one at a time can
//! all use the same columns. A tree's state then grows with its depth, not with its width.

use crate::blackboard::{Col, Cursor, Table};
use crate::tree::kind::{Flag, State, role};
use crate::tree::plan::{Extra, NOWHERE, Step, key};

/// The columns of run state of one type, of which the first `used` are taken.
struct Shared<T> {
    columns: Vec<Col<T>>,
    used: usize,
}

impl<T: Default + Send + 'static> Shared<T> {
    const EMPTY: Self = Self { columns: Vec::new(), used: 0 };

    fn take(&mut self, table: &mut Table, lasting: bool) -> Col<T> {
        if lasting {
            return table.add();
        }
        if self.used == self.columns.len() {
            self.columns.push(table.add());
        }
        self.used += 1;
        self.columns[self.used - 1]
    }
}

struct Allocator<'a> {
    table: &'a mut Table,
    bytes: Shared<u8>,
    shorts: Shared<u16>,
    counts: Shared<u32>,
    timers: Shared<i64>,
}

pub(super) fn assign(steps: &mut [Step], table: &mut Table) {
    let mut allocator = Allocator {
        table,
        bytes: Shared::EMPTY,
        shorts: Shared::EMPTY,
        counts: Shared::EMPTY,
        timers: Shared::EMPTY,
    };
    allocator.assign(steps, 0);
}

impl Allocator<'_> {
    fn used(&mut self) -> [&mut usize; 4] {
        [&mut self.bytes.used, &mut self.shorts.used, &mut self.counts.used, &mut self.timers.used]
    }

    /// Leaves taken all that the node or anything below it may use.
    fn assign(&mut self, steps: &mut [Step], index: usize) {
        steps[index].keys = cursor_keys(steps, &steps[index]);
        self.assign_own(&mut steps[index]);
        let kind = steps[index].kind;
        let children_overlap = kind.is_reactive() || kind.marks_running_children();
        let start = self.used().map(|used| *used);
        let mut end = start;
        for child in steps[index].children.clone() {
            self.assign(steps, child as usize);
            for ((used, start), end) in self.used().into_iter().zip(start).zip(&mut end) {
                *end = (*used).max(*end);
                *used = if children_overlap { *end } else { start };
            }
        }
        (self.used().into_iter().zip(end)).for_each(|(used, end)| *used = end);
    }

    fn assign_own(&mut self, step: &mut Step) {
        if step.operand(role::COUNT).is_some_and(|count| count.constant().is_none()) {
            step.limit = self.counts.take(self.table, false);
        }
        let facts = step.kind.facts();
        let run = facts.run_state.iter().map(|&state| (state, step.flags.has(Flag::Sticky)));
        let lasting = facts.lasting_state.iter().map(|&state| (state, true));
        // A seeded selector counts its own draws.
        let draws = matches!(step.extra, Extra::Seed(_)).then_some((State::Timer, true));
        for (state, lasting) in run.chain(lasting).chain(draws).collect::<Vec<_>>() {
            let table = &mut *self.table;
            match state {
                State::Cursor if step.keys.len() <= 1 => {}
                State::Cursor if step.children.len() <= usize::from(u8::MAX) => {
                    step.cursor = Cursor::Narrow(self.bytes.take(table, lasting));
                }
                State::Cursor => step.cursor = Cursor::Wide(self.shorts.take(table, lasting)),
                State::Count => step.count = self.counts.take(table, lasting),
                State::Timer => step.timer = self.timers.take(table, lasting),
                State::Mark => step.mark = self.bytes.take(table, lasting),
                State::Marks => {
                    let marks = step.children.iter().map(|_| self.shorts.take(table, lasting));
                    step.marks = marks.collect();
                }
            }
        }
    }
}

/// The values of the cursor that rules tell apart.
fn cursor_keys(steps: &[Step], step: &Step) -> Box<[u16]> {
    let positions = 0..step.children.len();
    let can_run = |&position: &usize| steps[step.children[position] as usize].traits.can_run;
    let runnable = positions.clone().filter(can_run).map(key);
    let facts = step.kind.facts();
    if !facts.run_state.contains(&State::Cursor) {
        positions.map(key).collect()
    } else if (step.kind.resumes_in_order() && !step.flags.has(Flag::Sticky))
        || (step.kind.is_reactive() && !step.traits.has_exclusive)
    {
        runnable.collect()
    } else if step.kind.is_reactive() || (facts.runs_alone && !step.kind.marks_running_children()) {
        [NOWHERE].into_iter().chain(runnable).collect()
    } else {
        [NOWHERE].into_iter().chain(positions.map(key)).collect()
    }
}

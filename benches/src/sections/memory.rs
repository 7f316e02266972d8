//! The engine's memory: what each agent adds, and what is there at any size.

use crate::ours::{self, Leaves};
use crate::run::Run;
use crate::table::{Cell, Table};
use crate::workload::{CROWD, Fields, THREADS, Workload};

/// Both have full-sized blocks, so the working memory is the same and drops out of the growth.
const SMALL: usize = CROWD;
const LARGE: usize = 10 * CROWD;
/// The most bytes of engine state for an agent of `guard`.
const GUARD_TARGET: f64 = 40.0;

pub fn report(run: &mut Run) {
    let mut table = Table::new(
        "memory: live heap beyond the user's columns",
        &["workload", "leaves", "bytes/agent", "at most", "verdict", "fixed KiB", "KiB/thread"],
    );
    for workload in Workload::ALL {
        for leaves in Leaves::ALL {
            if !run.wants(leaves.name()) {
                continue;
            }
            let bytes = |agents, threads| {
                ours::crowd(run, workload, leaves, threads).live_bytes(agents) as f64
            };
            let (small, large) = (bytes(SMALL, 1), bytes(LARGE, 1));
            let growth = (large - small) / (LARGE - SMALL) as f64;
            let per_thread = (bytes(LARGE, THREADS) - large) / (THREADS - 1) as f64;
            let state = growth - size_of::<Fields>() as f64;
            let target = (workload == Workload::Guard).then_some(GUARD_TARGET);
            table.row([
                Cell::text(workload.name()),
                Cell::text(leaves.name()),
                Cell::number(state, 1),
                Cell::number(target, 0),
                Cell::verdict(target.map(|most| state <= most)),
                Cell::number((small - growth * SMALL as f64) / 1024.0, 0),
                Cell::number(per_thread / 1024.0, 0),
            ]);
        }
    }
    table.note(format!("bytes/agent: the growth from {SMALL} to {LARGE} agents."));
    table.note("fixed KiB: the rest, which is the program and one thread's working memory.");
    table.note("KiB/thread: what a further thread adds, its stack aside.");
    run.print(&table);
}

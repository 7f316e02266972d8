//! A broadcast to a crowd of machines, beside statig handling the same events agent by agent.

use crate::broadcast::{EVENTS_PER_FRAME, Events};
use crate::measure::{Contender, frames};
use crate::ours::Listeners;
use crate::peers::{STATIG, StatigListeners};
use crate::run::Run;
use crate::subject::Subject;
use crate::table::{Cell, Table};
use crate::workload::CROWD;

const BROADCAST: &str = "broadcast";
const TARGET: f64 = 2.0;
const ROUNDS: usize = 5;

pub fn report(run: &mut Run) {
    let mut table = Table::new(
        format!("events: ns per agent and event, for {CROWD} agents"),
        &["events", "contender", "median", "worst", "speed-up", "target", "verdict", "checksum"],
    );
    for (label, events) in [("named", Events::Named), ("typed payload", Events::Typed)] {
        let (simd, options) = (run.simd(), run.options(1));
        let lineup = [
            Contender::new(STATIG, move |agents| StatigListeners::new(events, agents, simd)),
            Contender::new(BROADCAST, move |agents| {
                Listeners::new(events, agents, options.clone())
            }),
        ];
        let lineup = lineup.map(|contender| contender.reaching(events.known_checksum()));
        let results = run.compare(lineup.into(), CROWD, ROUNDS);
        for result in results.iter() {
            let target = (result.name() == BROADCAST).then_some(TARGET);
            let mut cells = vec![
                Cell::text(label),
                Cell::text(result.name()),
                Cell::number(result.median_ns / EVENTS_PER_FRAME, 2),
                Cell::number(result.worst_ns / EVENTS_PER_FRAME, 2),
            ];
            cells.extend(Cell::against_target(results.speed_up(result.name(), STATIG), target));
            cells.push(Cell::checksum(result));
            table.row(cells);
        }
    }
    table.note("Named events have expression guards; typed ones, closures that read the payload.");
    table.note(format!("Agents per state after a round: {}.", spread(run)));
    run.print(&table);
}

/// Where a sample of the crowd ends up.
fn spread(run: &Run) -> String {
    const SAMPLE: usize = 1_000;
    let mut listeners = Listeners::new(Events::Named, SAMPLE, run.options(1));
    listeners.play(0..frames(SAMPLE) as u32);
    let machine = listeners.population.world.machine(listeners.population.id).unwrap();
    let share = |(state, agents)| format!("{state} {}%", agents * 100 / SAMPLE);
    machine.agents_per_state().into_iter().map(share).collect::<Vec<_>>().join(", ")
}

//! The code that stateup is compared with.

mod bonsai;
mod crowd;
mod hand_written;
mod leaves;
mod statig;

pub use self::leaves::{JOBS, STEPS, advance, effort};

use self::bonsai::Bonsai;
use self::crowd::Crowd;
use self::hand_written::{DirectTown, FoldedTown, HandWritten, Logic};
use crate::measure::Contender;
use crate::workload::{Workload, restarting_guard_checksum};

/// Threads of the parallel contenders.
pub const THREADS: usize = 2;
/// bonsai-bt keeps two copies of the tree per agent: a million in `town` would take about 24 GB.
const MOST_BONSAI_TOWN_AGENTS: usize = 100_000;

/// The peers for a workload, each with the checksum it must reach. The first is the baseline.
pub fn lineup(workload: Workload, agents: usize, rounds: usize) -> Vec<(Contender, i64)> {
    let mut peers = match workload {
        Workload::Guard => by_hand::<hand_written::Guard>("hand-written", agents, rounds),
        Workload::Town => by_hand::<DirectTown>("hand-written", agents, rounds),
        Workload::Sentry => by_hand::<hand_written::Sentry>("hand-written", agents, rounds),
    };
    if workload == Workload::Town {
        peers.extend(by_hand::<FoldedTown>("hand-folded", agents, rounds));
    }
    let known = workload.known_checksum(agents);
    let mut lineup: Vec<_> = peers.into_iter().map(|peer| (peer, known)).collect();
    lineup.extend(library(workload, agents, rounds));
    lineup
}

fn by_hand<L: Logic + 'static>(name: &str, agents: usize, rounds: usize) -> Vec<Contender> {
    let mut peers = vec![Contender::new(name, rounds, Crowd::<HandWritten<L>>::serial)];
    if agents > 1 {
        let build = |agents| Crowd::<HandWritten<L>>::parallel(agents, THREADS);
        peers.push(Contender::new(format!("{name}, {THREADS} threads"), rounds, build));
    }
    peers
}

fn library(workload: Workload, agents: usize, rounds: usize) -> Option<(Contender, i64)> {
    // With more agents, one round of bonsai-bt outlasts all rounds of the other peers.
    let bonsai_rounds = if agents > 1_000 { 1 } else { rounds };
    let known = workload.known_checksum(agents);
    Some(match workload {
        Workload::Guard => {
            let build = Crowd::<Bonsai<bonsai::Guard>>::serial;
            (Contender::new("bonsai-bt", bonsai_rounds, build), restarting_guard_checksum(agents))
        }
        Workload::Town if agents > MOST_BONSAI_TOWN_AGENTS => return None,
        Workload::Town => {
            let build = Crowd::<Bonsai<bonsai::Town>>::serial;
            (Contender::new("bonsai-bt", bonsai_rounds, build), known)
        }
        Workload::Sentry => {
            (Contender::new("statig", rounds, Crowd::<statig::Sentry>::serial), known)
        }
    })
}

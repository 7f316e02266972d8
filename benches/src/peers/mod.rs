//! The code that stateup is compared with.

mod bonsai;
mod crowd;
mod hand_written;
mod leaves;
mod statig;
mod statig_listeners;

use stateup::SimdLimit;

pub use self::crowd::CHUNK;
pub use self::leaves::{JOBS, STEPS, advance, effort};
pub use self::statig_listeners::StatigListeners;

use self::bonsai::Bonsai;
use self::crowd::{Agent, Crowd};
use self::hand_written::{DirectTown, FoldedTown, HandWritten, Logic, PlainTown};
use crate::measure::Contender;
use crate::workload::{CROWD, THREADS, Workload, restarting_guard_checksum, threaded};

/// The baseline of crowds: a struct per agent, and `if` and `match`.
pub const HAND_WRITTEN: &str = "hand-written";
/// `town` with a match arm per leaf, as it must be written if the leaves differ.
pub const HAND_PER_LEAF: &str = "hand-per-leaf";
/// `town` as one body with tables in place of branches.
pub const HAND_FOLDED: &str = "hand-folded";
pub const BONSAI: &str = "bonsai-bt";
pub const STATIG: &str = "statig";

/// The peers for a workload.
pub fn lineup(workload: Workload, agents: usize, simd: SimdLimit) -> Vec<Contender> {
    let mut peers = match workload {
        Workload::Guard => by_hand::<hand_written::Guard>(agents, simd),
        Workload::Town => by_hand::<PlainTown>(agents, simd),
        Workload::Sentry => by_hand::<hand_written::Sentry>(agents, simd),
    };
    match workload {
        Workload::Guard => {}
        Workload::Town => peers.extend([
            serial::<HandWritten<DirectTown>>(HAND_PER_LEAF, simd),
            serial::<HandWritten<FoldedTown>>(HAND_FOLDED, simd),
        ]),
        Workload::Sentry => peers.push(serial::<statig::Sentry>(STATIG, simd)),
    }
    let peers = peers.into_iter().map(|peer| peer.reaching(workload.known_checksum(agents)));
    peers.chain(bonsai(workload, agents, simd)).collect()
}

fn serial<A: Agent + 'static>(name: &str, simd: SimdLimit) -> Contender {
    Contender::new(name, move |agents| Crowd::<A>::serial(agents, simd))
}

fn by_hand<L: Logic + 'static>(agents: usize, simd: SimdLimit) -> Vec<Contender> {
    let mut peers = vec![serial::<HandWritten<L>>(HAND_WRITTEN, simd)];
    if agents > 1 {
        let build = move |agents| Crowd::<HandWritten<L>>::parallel(agents, THREADS, simd);
        peers.push(Contender::new(threaded(HAND_WRITTEN), build));
    }
    peers
}

fn bonsai(workload: Workload, agents: usize, simd: SimdLimit) -> Option<Contender> {
    // A million agents would take minutes a round, and in `town` about 24 GB.
    if agents > CROWD {
        return None;
    }
    let peer = match workload {
        Workload::Guard => serial::<Bonsai<bonsai::Guard>>(BONSAI, simd)
            .reaching(restarting_guard_checksum(agents)),
        Workload::Town => {
            serial::<Bonsai<bonsai::Town>>(BONSAI, simd).reaching(workload.known_checksum(agents))
        }
        Workload::Sentry => return None,
    };
    Some(if agents == CROWD { peer.timed_once() } else { peer })
}

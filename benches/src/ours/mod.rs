//! The workloads on stateup, with each kind of leaf.

mod columns;
mod guard;
mod sentry;
mod subjects;
mod town;

use stateup::{Options, Program};

use self::columns::Keys;
use self::subjects::{Lone, Population};
use crate::measure::Contender;
use crate::peers::THREADS;
use crate::workload::Workload;

/// How a workload's leaves are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leaves {
    Expressions,
    Closures,
    BatchClosures,
}

impl Leaves {
    const ALL: [Self; 3] = [Self::Expressions, Self::Closures, Self::BatchClosures];

    pub fn name(self) -> &'static str {
        match self {
            Self::Expressions => "expressions",
            Self::Closures => "closures",
            Self::BatchClosures => "batch closures",
        }
    }
}

/// stateup's contenders for a workload.
pub fn lineup(workload: Workload, agents: usize, rounds: usize) -> Vec<Contender> {
    let define: fn(Keys, Leaves) -> stateup::Result<Program> = match workload {
        Workload::Guard => |keys, leaves| guard::tree(keys, leaves).compile().map(Program::from),
        Workload::Town => |keys, leaves| town::tree(keys, leaves).compile().map(Program::from),
        Workload::Sentry => {
            |keys, leaves| sentry::machine(keys, leaves).compile().map(Program::from)
        }
    };
    let mut lineup = Vec::new();
    for leaves in Leaves::ALL {
        let program = move |keys| define(keys, leaves).expect("a valid program");
        if agents == 1 {
            lineup.push(Contender::new(leaves.name(), rounds, move |_| Lone::new(program)));
            continue;
        }
        for threads in [1, THREADS] {
            let name = match threads {
                1 => leaves.name().into(),
                _ => format!("{}, {threads} threads", leaves.name()),
            };
            let options = move || Options {
                threads,
                block_size: std::env::var("BLOCK").map_or(0, |it| it.parse().unwrap()),
                ..Options::default()
            };
            let build = move |agents| Population::new(program, agents, options());
            lineup.push(Contender::new(name, rounds, build));
        }
    }
    lineup
}

//! The observing selector beside the reactive one, with idle branches above the running one.
//!
//! Each branch waits for an alarm of its own. Before the timing, the last alarm is raised for one
//! tick, so the checksum shows that the selector does notice.

use stateup::{Abort, Key, Options, PopulationId, Schema, Tree, TreeBuilder, World};

use crate::measure::{Contender, frames};
use crate::ours::DT;
use crate::run::Run;
use crate::subject::Subject;
use crate::table::{Cell, Table};
use crate::workload::CROWD;

const BRANCHES: usize = 64;
const TARGET: f64 = 5.0;
const ROUNDS: usize = 5;
/// The last alarm in the ticks before the timing.
const DRILL: [bool; 3] = [false, true, false];
/// Makes an answer to an alarm stand out from the ticks of work in a checksum.
const ANSWER_WEIGHT: i64 = 1_000_000;

const REACTIVE: &str = "reactive";
const OBSERVING: &str = "observing";

pub fn report(run: &mut Run) {
    let mut table = Table::new(
        format!("observing: ns per agent-tick, under {BRANCHES} idle branches"),
        &[
            "agents",
            "keys",
            "contender",
            "median",
            "worst",
            "speed-up",
            "target",
            "verdict",
            "checksum",
        ],
    );
    let options = run.options(1);
    let cases = [
        (CROWD, "f32 columns", lineup(Crowd::of::<f32>(options.clone(), " > 0"))),
        (CROWD, "bool columns", lineup(Crowd::of::<bool>(options, ""))),
        (1, "undeclared", lineup(|selector, _| Loner::new(selector))),
    ];
    for (agents, keys, lineup) in cases {
        let quiet_ticks = DRILL.iter().filter(|&&raised| !raised).count() as i64;
        let expected = agents as i64 * (ANSWER_WEIGHT + quiet_ticks + frames(agents));
        let results = run.compare(lineup.map(|it| it.reaching(expected)).into(), agents, ROUNDS);
        for result in results.iter() {
            let target = (result.name() == OBSERVING).then_some(TARGET);
            let mut cells = vec![
                Cell::count(agents),
                Cell::text(keys),
                Cell::text(result.name()),
                Cell::number(result.median_ns, 2),
                Cell::number(result.worst_ns, 2),
            ];
            cells.extend(Cell::against_target(results.speed_up(result.name(), REACTIVE), target));
            cells.push(Cell::checksum(result));
            table.row(cells);
        }
    }
    table.note("The running action writes a key that no branch observes, on every tick.");
    run.print(&table);
}

#[derive(Clone, Copy)]
enum Selector {
    Reactive,
    Observing,
}

fn lineup<S: Subject + 'static>(
    build: impl Fn(Selector, usize) -> S + Clone + 'static,
) -> [Contender; 2] {
    [(REACTIVE, Selector::Reactive), (OBSERVING, Selector::Observing)].map(|(name, selector)| {
        let build = build.clone();
        Contender::new(name, move |agents| build(selector, agents))
    })
}

fn alarm(branch: usize) -> String {
    format!("alarm{branch}")
}

/// `comparison` follows an alarm's name to make its test.
fn tree(selector: Selector, comparison: &str) -> TreeBuilder {
    let mut tree = match selector {
        Selector::Reactive => TreeBuilder::new().reactive_selector(),
        Selector::Observing => TreeBuilder::new().observing_selector(),
    };
    for branch in 0..BRANCHES {
        let test = alarm(branch) + comparison;
        let gated = match selector {
            Selector::Reactive => tree.guard(test),
            Selector::Observing => tree.blackboard_condition_expr(&test, Abort::Both),
        };
        tree = gated.action_until(&format!("work += {ANSWER_WEIGHT}"), "work < 0");
    }
    tree.action_until("work += 1", "work < 0").end()
}

struct Crowd {
    world: World,
    id: PopulationId,
    work: Key<f32>,
}

impl Crowd {
    /// Builds crowds whose alarms are columns of `T`.
    fn of<T: From<bool> + Clone + Default + Send + 'static>(
        options: Options,
        comparison: &'static str,
    ) -> impl Fn(Selector, usize) -> Self + Clone {
        move |selector, agents| {
            let mut schema = Schema::new();
            let work = schema.column("work");
            let alarms: [Key<T>; BRANCHES] = std::array::from_fn(|it| schema.column(&alarm(it)));
            let mut world = World::new(options.clone());
            let program = tree(selector, comparison).compile().unwrap();
            let id = world.add_population(&schema, &program).unwrap();
            world.spawn(id, agents).unwrap();
            for raised in DRILL {
                world.column_mut(id, alarms[BRANCHES - 1]).unwrap().fill(raised.into());
                world.tick(DT).unwrap();
            }
            Self { world, id, work }
        }
    }
}

impl Subject for Crowd {
    fn tick(&mut self) {
        self.world.tick(DT).unwrap();
    }

    fn checksum(&self) -> i64 {
        self.world.column(self.id, self.work).unwrap().iter().map(|&work| work as i64).sum()
    }
}

/// A lone agent with no schema.
struct Loner(Tree);

impl Loner {
    fn new(selector: Selector) -> Self {
        let mut agent = tree(selector, "").build();
        agent.set("work", 0_i64);
        (0..BRANCHES).for_each(|branch| agent.set(&alarm(branch), false));
        for raised in DRILL {
            agent.set(&alarm(BRANCHES - 1), raised);
            agent.tick_by(DT);
        }
        Self(agent)
    }
}

impl Subject for Loner {
    fn tick(&mut self) {
        self.0.tick_by(DT);
    }

    fn checksum(&self) -> i64 {
        self.0.blackboard().require("work").unwrap()
    }
}

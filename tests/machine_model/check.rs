//! Compares the engine with the model, and cuts a failing case down before reporting it.

use std::fmt::Write;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use fastrand::Rng;
use proptest::test_runner::{Config, RngSeed};

use crate::case::{Case, History, State};
use crate::engine::{self, Setup};
use crate::generate::{self, Shape};
use crate::model;

/// The most steps that an agent of a calm case takes in one call.
pub const CALM: usize = 100;
/// Far more than any case needs. An engine that strays into a loop would otherwise seem to hang.
const RUN_TIME: Duration = Duration::from_secs(60);
/// A time and not a count, since a faulty engine may run each smaller case to its step limit.
const SHRINK_TIME: Duration = Duration::from_secs(10);

/// Runs `property` so many times. `PROPTEST_CASES` scales that count, 256 being as given, and
/// `PROPTEST_RNG_SEED` gives other seeds.
pub fn repeat(times: u64, property: impl Fn(&mut Rng)) {
    let config = Config::default();
    let seed = if let RngSeed::Fixed(seed) = config.rng_seed { seed } else { 0 };
    let mut rng = Rng::with_seed(Rng::with_seed(seed).u64(..) ^ times);
    (0..(times * u64::from(config.cases)).div_ceil(256)).for_each(|_| property(&mut rng.fork()));
}

/// A case in which every agent soon comes to rest, and what the model makes of it.
pub fn calm_case(rng: &mut Rng, shape: Shape) -> (Case, History) {
    let mut cases = std::iter::repeat_with(|| generate::case(rng.u64(..), shape));
    cases.find_map(|case| model::history(&case, CALM).map(|it| (case, it))).expect("endless")
}

pub fn follows_model(rng: &mut Rng, shape: Shape, setups: &[Setup]) {
    let (case, expected) = calm_case(rng, shape);
    setups.iter().for_each(|&setup| assert_same(&case, setup, &expected));
}

pub fn assert_same(case: &Case, setup: Setup, expected: &History) {
    let Some(found) = difference(case, setup, expected) else { return };
    // Closures that use events need the machine that they are in to go on taking some.
    let deaf = |case: &Case| case.charts.iter().filter(|it| it.descriptors().is_empty()).count();
    let deaf_at_first = deaf(case);
    let differs = |case: &Case| {
        let case = Some(case).filter(|it| deaf(it) == deaf_at_first && engine::builds(it))?;
        let expected = model::history(case, CALM)?;
        difference(case, setup, &expected)
    };
    let case = shrink(case.clone(), |case| differs(case).is_some());
    panic!("{}\n{setup:?}\n{}", differs(&case).unwrap_or(found), outline(&case));
}

fn difference(case: &Case, setup: Setup, expected: &History) -> Option<String> {
    let ((sender, receiver), case) = (channel(), case.clone());
    std::thread::spawn(move || drop(sender.send(engine::history(&case, setup))));
    let found = match receiver.recv_timeout(RUN_TIME) {
        Ok(Ok(found)) => found,
        Ok(Err(error)) => return Some(error.to_string()),
        Err(RecvTimeoutError::Timeout) => return Some("the run does not end".into()),
        Err(RecvTimeoutError::Disconnected) => return Some("the run panicked".into()),
    };
    let step = found.iter().zip(expected).position(|(found, expected)| found != expected)?;
    let (found, expected) = (&found[step], &expected[step]);
    Some(match found.agents.iter().zip(&expected.agents).enumerate().find(|(_, (a, b))| a != b) {
        Some((agent, (a, b))) => {
            format!("step {step}, agent {agent}\nengine: {a:?}\nmodel:  {b:?}")
        }
        None => {
            format!("step {step}\nengine: {:?}\nmodel:  {:?}", found.delivery, expected.delivery)
        }
    })
}

fn outline(case: &Case) -> String {
    let Case { seed, charts, as_leaf, agents, steps, .. } = case;
    let mut text = format!("seed {seed}, {agents} agents, as a leaf: {as_leaf}\n");
    for chart in charts {
        writeln!(text, "chart with queues of {}", chart.capacity).unwrap();
        for (id, state) in chart.states.iter().enumerate() {
            let line = format!("{state:?}");
            let fields: Vec<_> = line.split(", ").filter(|it| !it.ends_with(": []")).collect();
            let indent = "  ".repeat(chart.ancestors(id).count());
            writeln!(text, "{indent}{}", fields.join(", ")).unwrap();
        }
    }
    text + &format!("{steps:?}")
}

/// Tries leaving out each step, hook and transition in turn, for as long as that helps.
fn shrink(mut case: Case, fails: impl Fn(&Case) -> bool) -> Case {
    let (mut position, mut gained) = (0, false);
    let started = Instant::now();
    while started.elapsed() < SHRINK_TIME {
        match without(&case, position) {
            Some(smaller) if fails(&smaller) => (case, gained) = (smaller, true),
            Some(_) => position += 1,
            None if gained => (position, gained) = (0, false),
            None => break,
        }
    }
    case
}

/// The case without the part at `position`, if it has so many.
fn without(case: &Case, mut position: usize) -> Option<Case> {
    fn remove<T>(list: &mut Vec<T>, position: &mut usize) -> bool {
        let from_end = list.len().checked_sub(*position + 1);
        *position = position.saturating_sub(list.len());
        from_end.map(|it| list.remove(it)).is_some()
    }
    let (mut case, position) = (case.clone(), &mut position);
    if *position == 0 && case.agents > 1 {
        return Some(Case { agents: case.agents / 2, ..case });
    }
    *position -= usize::from(case.agents > 1);
    let removed = remove(&mut case.steps, position)
        || case.charts.iter_mut().flat_map(|chart| &mut chart.states).any(|state| {
            let State { on_initial, on_enter, on_update, on_exit, .. } = state;
            [on_initial, on_enter, on_update, on_exit].into_iter().any(|it| remove(it, position))
                || remove(&mut state.transitions, position)
                || remove(&mut state.guards, position)
                || remove(&mut state.deferred, position)
        });
    removed.then_some(case)
}

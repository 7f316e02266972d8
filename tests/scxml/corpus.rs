//! The W3C and SCION conformance cases in the folder that `STATEUP_CORPUS` names.

use std::collections::BTreeSet;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use stateup::{MachineProgram, Tick, World, scxml};

use crate::support::*;

/// Longer than any W3C case waits.
const PATIENCE_SECONDS: f64 = 35.0;
/// Enough for dense and sparse sets, and for more than one word of a mask.
const CROWD: usize = 150;

struct Step {
    after_ms: usize,
    event: String,
    states: BTreeSet<String>,
}

/// What a SCION case expects. A W3C case has none: it must end in `pass`.
struct Script {
    initial: BTreeSet<String>,
    steps: Vec<Step>,
}

fn set(states: Vec<&str>) -> BTreeSet<String> {
    states.into_iter().map(String::from).collect()
}

fn script_of(case: &Path) -> Option<Script> {
    let text = std::fs::read_to_string(case.with_extension("json")).ok()?;
    let json: Json = serde_json::from_str(&text).unwrap();
    let states = |it: &Json| set(it.as_array().unwrap().iter().flat_map(Json::as_str).collect());
    let step = |it: &Json| Step {
        after_ms: it["after"].as_u64().unwrap_or(0) as usize,
        event: it["event"]["name"].as_str().unwrap().into(),
        states: states(&it["nextConfiguration"]),
    };
    let steps = json["events"].as_array().unwrap().iter().map(step).collect();
    Some(Script { initial: states(&json["initialConfiguration"]), steps })
}

fn check_each_case(scripted: fn(&MachineProgram, &Script), timed: fn(&MachineProgram)) {
    // Written past the harness, which would hide it.
    let report = |line: String| std::io::stderr().write_all((line + "\n").as_bytes()).unwrap();
    let Some(corpus) = std::env::var_os("STATEUP_CORPUS") else {
        return report("skipped the SCXML conformance cases: STATEUP_CORPUS is not set".into());
    };
    let folder = PathBuf::from(corpus).join("scxml");
    let manifest = std::fs::read_to_string(folder.join("manifest.tsv")).unwrap();
    let paths = manifest.lines().filter_map(|line| line.split('\t').next());
    let cases: Vec<_> = paths.filter(|path| path.ends_with(".scxml")).collect();
    assert!(!cases.is_empty(), "the manifest lists no cases");
    let fails = |case: &&&str| {
        let run = || {
            let path = folder.join(case);
            println!("running {case}");
            let program = scxml::load(&path).unwrap();
            script_of(&path).map_or_else(|| timed(&program), |script| scripted(&program, &script));
        };
        catch_unwind(AssertUnwindSafe(run)).is_err()
    };
    let failed: Vec<_> = cases.iter().filter(fails).collect();
    report(format!("{} of {} SCXML cases pass", cases.len() - failed.len(), cases.len()));
    assert!(failed.is_empty(), "failed: {failed:?}");
}

#[test]
fn conformance_cases_pass_for_one_agent() {
    check_each_case(
        |program, script| {
            let mut machine = program.instance().unwrap();
            machine.try_tick(0.0).unwrap();
            assert_eq!(set(machine.active_states()), script.initial);
            for step in &script.steps {
                (0..step.after_ms).for_each(|_| machine.try_tick(0.001).unwrap());
                machine.try_handle(step.event.clone(), Tick::new()).unwrap();
                assert_eq!(set(machine.active_states()), step.states, "after {}", step.event);
            }
        },
        |program| {
            let mut machine = started(program);
            while machine.world().time() < PATIENCE_SECONDS {
                past_faults(machine.try_tick(0.1));
            }
            assert_eq!(machine.active_states(), ["pass"]);
        },
    );
}

#[test]
fn conformance_cases_pass_for_a_crowd_that_is_out_of_step() {
    check_each_case(follow_in_a_crowd, |program| {
        let mut world = World::default();
        let crowd = world.add_population(program.schema().unwrap(), program).unwrap();
        while world.time() < PATIENCE_SECONDS {
            let room = CROWD - world.ids(crowd).unwrap().len();
            world.spawn(crowd, room.min(1 + world.ticks() as usize * 7)).unwrap();
            past_faults(world.tick(0.1));
        }
        assert_eq!(world.machine(crowd).unwrap().count_in("pass").unwrap(), CROWD);
    });
}

/// Each agent waits its own number of ticks before its first event, and between its events.
fn follow_in_a_crowd(program: &MachineProgram, script: &Script) {
    let mut world = World::default();
    let crowd = world.add_population(program.schema().unwrap(), program).unwrap();
    let agents = world.spawn(crowd, CROWD).unwrap();
    let states = |world: &World, index: usize| {
        set(world.machine(crowd).unwrap().active_states(agents[index]).unwrap())
    };
    world.tick(0.0).unwrap();
    (0..CROWD).for_each(|index| assert_eq!(states(&world, index), script.initial));

    let mut plan = Vec::new();
    for index in 0..CROWD {
        let mut tick = index % 11;
        for step in &script.steps {
            tick += 1 + index % 3 + step.after_ms;
            plan.push((tick, index, step));
        }
    }
    for tick in 0..=plan.iter().map(|it| it.0).max().unwrap_or(0) {
        let due = plan.iter().filter(|it| it.0 == tick);
        for (_, index, step) in due.clone() {
            world.send(agents[*index], step.event.clone()).unwrap();
        }
        world.tick(0.001).unwrap();
        for &(_, index, step) in due {
            assert_eq!(states(&world, index), step.states, "agent {index} after {}", step.event);
        }
    }
}

//! Mistakes in calls on a world change nothing; mistakes in a tick stay with their agent.

use stateup::ErrorKind::{self, ForeignKey, InvalidValue, Limit, StaleId, WrongLength};
use stateup::testing::Recorder;
use stateup::{AgentId, Key, Result, Schema, Spawn, TreeBuilder, World};

use crate::support::*;

struct Keys {
    health: Key<f32>,
    foreign: Key<f32>,
    dead: AgentId,
}

/// Checks the error of `call`, and that the world then goes on exactly like one without the call.
#[track_caller]
fn assert_harmless<T>(
    call: impl Fn(&mut Scene, &Keys) -> Result<T>,
    kind: ErrorKind,
    message: &[&str],
) {
    let futures = [true, false].map(|called| {
        let (mut schema, recorder) = (Schema::new(), Recorder::new());
        let health = schema.column("health");
        let logic = tree().parallel().retick().action_expr("health += random()");
        let mut scene = Scene::new(&schema, logic.task(recorder.script("a", [R])).end(), 4);
        scene.tick(1.0);
        let dead = scene.agents.pop().unwrap();
        scene.world.despawn(&[dead]).unwrap();
        if called {
            let keys = Keys { health, foreign: Schema::new().column("health"), dead };
            assert_refused(call(&mut scene, &keys), kind, message);
        }
        scene.world.spawn(scene.population, 2).unwrap();
        scene.tick(1.0);
        let Scene { world, population, .. } = &scene;
        let columns = (world.ids(*population), world.column(*population, health));
        let programs = world.programs(*population);
        format!("{world:?} {} {columns:?} {programs:?} {:?}", world.ticks(), recorder.take())
    });
    assert_eq!(futures[0], futures[1]);
}

#[test]
fn one_stale_id_refuses_the_whole_call() {
    let message = ["agent 3v1 is not alive: it was despawned, or is not of this world"];
    for call in [World::despawn, World::halt, World::reset, World::trace] {
        assert_harmless(
            |it, keys| call(&mut it.world, &[it.agents[0], keys.dead]),
            StaleId,
            &message,
        );
    }
    assert_harmless(|it, keys| it.world.set(keys.dead, keys.health, 1.0), StaleId, &message);
    assert_harmless(|it, keys| it.world.tree(it.population)?.status(keys.dead), StaleId, &message);
}

#[test]
fn a_key_of_another_schema_is_refused() {
    let message = [
        "Key<f32>(column 0) belongs to another schema",
        "  fix: use a key from the schema that these agents were made with",
    ];
    assert_harmless(|it, keys| it.world.set(it.agents[0], keys.foreign, 1.0), ForeignKey, &message);
    assert_harmless(
        |it, keys| it.world.set_column(it.population, keys.foreign, &[1.0; 3]),
        ForeignKey,
        &message,
    );
    assert_harmless(
        |it, keys| it.world.spawn(it.population, Spawn::new(2).all(keys.foreign, 1.0)),
        ForeignKey,
        &message,
    );
}

#[test]
fn an_array_of_the_wrong_length_is_refused() {
    assert_harmless(
        |it, keys| it.world.set_column(it.population, keys.health, &[1.0; 2]),
        WrongLength,
        &["column `health`: 2 values were given for 3 agents"],
    );
    assert_harmless(
        |it, keys| it.world.spawn(it.population, Spawn::new(5).each(keys.health, &[1.0; 6])),
        WrongLength,
        &["column `health`: 6 values were given for 5 agents"],
    );
    assert_harmless(
        |it, _| it.world.spawn(it.population, Spawn::new(5).numbered(&[1, 2])),
        WrongLength,
        &["spawn numbers: 2 values were given for 5 agents"],
    );
}

#[test]
fn an_impossible_spawn_is_refused() {
    let message = format!("there is no room for {} more agents", usize::MAX);
    assert_harmless(|it, _| it.world.spawn(it.population, usize::MAX), Limit, &[&message]);
}

#[test]
fn an_impossible_time_step_is_refused() {
    let fix = "  fix: give a `dt` of zero or more, up to a total of 292 years";
    for dt in [-0.1, f64::NAN, f64::INFINITY, 1e10] {
        let message = format!("cannot advance time by {dt} seconds");
        assert_harmless(|it, _| it.world.tick(dt), InvalidValue, &[&message, fix]);
    }
}

#[test]
fn a_program_that_does_not_bind_leaves_its_population_as_it_was() {
    let observer = tree().sequence().blackboard_condition_expr("health > 0", stateup::Abort::Both);
    let program = observer.cooldown(1).wait(1).action_expr("helth = 0").end().compile().unwrap();
    let message = [
        "node sequence/action: no column named `helth`",
        "  | helth = 0",
        "  | ^^^^^",
        "  fix: did you mean `health`?",
    ];
    let add = |it: &mut Scene, _: &Keys| it.world.add_program(it.population, &program);
    assert_harmless(add, ErrorKind::UnknownName, &message);
}

#[test]
fn a_mistake_by_name_is_an_error_for_the_host() {
    assert_harmless(
        |it, _| it.world.with_agent(it.agents[0], |agent| agent.set("health", 1)),
        ErrorKind::TypeMismatch,
        &["column `health` holds f32, not i32"],
    );
    assert_harmless(
        |it, keys| it.world.columns_mut(it.population, (keys.health, keys.health)).map(drop),
        InvalidValue,
        &["column `health` is asked for twice"],
    );
}

/// Ticks three agents whose `n` is 1, `bad` and 1, and gives the fault of the second.
fn fault_at(bad: f64, tree: TreeBuilder) -> String {
    let mut schema = Schema::new();
    let n = schema.column::<f64>("n");
    let mut scene = Scene::new(&schema, tree, 3);
    scene.world.set_column(scene.population, n, &[1.0, bad, 1.0]).unwrap();
    let error = scene.world.tick(0.0).unwrap_err();
    let faults = scene.world.faults();
    assert_eq!(faults.iter().map(|fault| fault.agent()).collect::<Vec<_>>(), [scene.agents[1]]);
    assert_eq!((error.kind(), error.to_string()), (ErrorKind::Fault, faults[0].to_string()));
    assert_eq!(Vec::from_iter(scene.statuses().iter().map(Option::is_some)), [true, false, true]);
    error.to_string()
}

#[test]
fn an_impossible_value_from_a_column_is_that_agents_fault() {
    let weighted = || tree().weighted_random_selector().named("w").with_weight("n").wait(1).end();
    for bad in [-1.0, f64::NAN] {
        for (tree, cause) in [
            (tree().wait("n"), "wait: the duration must be zero or more seconds"),
            (tree().cooldown("n").wait(0), "cooldown: the duration must be zero or more seconds"),
            (tree().chance("n").wait(1), "chance: the chance must be from 0 to 1"),
            (weighted(), "w/wait: the weight must be finite and zero or more"),
            (
                tree().retry("n").wait(1),
                "retry: the count must be a whole number from 0 to 4294967295",
            ),
            (
                tree().parallel().successes("n").wait(1).end(),
                "parallel: the successes must be a whole number from 1 to 1",
            ),
        ] {
            assert_eq!(fault_at(bad, tree), format!("agent 1v1, node {cause}, not {bad}"));
        }
    }
}

#[test]
fn a_fault_in_an_expression_has_a_caret_and_is_no_failure() {
    let logic = tree().selector().inverter().action_expr("n = 2 + 1 / n").action(|_| S).end();
    let expected = [
        "agent 1v1, node selector/inverter/action: division by zero",
        "  | n = 2 + 1 / n",
        "  |         ^^^^^",
    ];
    assert_eq!(fault_at(0.0, logic), expected.join("\n"));
}

#[test]
fn a_panic_or_a_foreign_key_in_a_callback_is_that_agents_fault() {
    let panics = tree().action(|agent| assert!(agent.get("n") == Some(1.0), "not one"));
    assert_eq!(fault_at(0.0, panics), "agent 1v1, node action: a callback panicked: not one");
    let foreign = Schema::new().column::<f64>("n");
    let strays = tree().condition(move |agent| agent.get("n") == Some(1.0) || agent[foreign] > 0.0);
    let expected = "agent 1v1, node condition: Key<f64>(column 0) belongs to another schema";
    assert_eq!(fault_at(0.0, strays).lines().next(), Some(expected));
}

#[test]
fn a_fault_halts_the_tree_keeps_its_cause_and_lets_the_next_tick_start_afresh() {
    let recorder = Recorder::new();
    let parses = tree().parallel().task(recorder.script("a", [R]));
    let parses =
        parses.action(|agent| agent.get::<String>("text").unwrap().parse::<u8>().map(drop));
    let mut agent = parses.end().build();
    agent.set("text", "x");
    assert_eq!(agent.try_tick(0.0).unwrap_err().kind(), ErrorKind::Fault);
    assert!(agent.faults()[0].cause().is::<std::num::ParseIntError>());
    assert_eq!(recorder.take(), ["start a", "tick a", "halt a"]);
    agent.set("text", "7");
    assert_eq!((agent.tick(), agent.faults().len()), (R, 0));
    assert_eq!(recorder.take(), ["start a", "tick a"]);
}

#[test]
fn a_batch_callback_faults_all_its_agents() {
    let mut scene = Scene::new(&Schema::new(), tree().batch_action(|_| Err::<(), _>("no path")), 3);
    let message = ["agent 0v1, node action: no path", "  and 2 more; `faults()` lists all"];
    assert_refused(scene.world.tick(0.0), ErrorKind::Fault, &message);
}

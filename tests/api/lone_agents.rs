//! One agent with an open blackboard.

use stateup::testing::Recorder;
use stateup::{Blackboard, InstanceOptions, Schema};

use crate::support::*;

#[test]
#[rustfmt::skip]
fn the_original_quickstart_works_as_written() {
    use stateup::{Status, TreeBuilder};

    let mut tree = TreeBuilder::new()
        .sequence()
            .named_action("greet", |bb| {
                bb.set("name", "Alice".to_string());
                Status::Success
            })
            .selector()
                .named_action("try_a", |_| Status::Failure)
                .named_action("try_b", |_| Status::Success)
            .end()
        .end()
        .build();

    assert_eq!(tree.tick(), Status::Success);
    assert_eq!(tree.get::<String>("name").unwrap(), "Alice");
}

#[test]
fn closures_and_ends_build_the_same_tree() {
    let nested = tree().sequence().children(|it| {
        it.inverter().selector().children(|it| it.wait(1).wait(2)).named("inner").wait(3)
    });
    let chained = tree().sequence().inverter().selector().named("inner").wait(1).wait(2).end();
    let chained = chained.wait(3).end();
    assert_eq!(nested.compile().unwrap().to_string(), chained.compile().unwrap().to_string());
}

#[test]
fn columns_and_undeclared_keys_are_reached_by_name_alike() {
    #[derive(Clone, Debug, PartialEq)]
    struct Route(Vec<u8>);
    let mut schema = Schema::new();
    let fuel = schema.column::<f32>("fuel");
    let logic = tree().schema(&schema).sequence().action_expr("fuel -= 1; trips += 1");
    let logic = logic.action(|agent| {
        assert_eq!(agent.keys(), ["fuel", "route", "trips"]);
        assert_eq!(agent.get("route"), Some(Route(vec![1, 2])));
        assert!(agent.remove("route") && !agent.has("route"));
    });
    let mut agent = logic.end().build();
    agent[fuel] = 5.0;
    agent.set("trips", 0);
    agent.blackboard().set("route", Route(vec![1, 2]));
    assert_eq!(agent.tick(), S);
    assert_eq!((agent.get("fuel"), agent.get("trips")), (Some(4.0_f32), Some(1)));
    assert_eq!(agent.blackboard().keys(), ["trips"]);
}

#[test]
fn a_missing_key_in_an_expression_is_a_fault_with_a_suggestion() {
    let mut agent = tree().condition_expr("helth > 0").build();
    agent.set("health", 1);
    let message = [
        "agent 0v1, node condition: the blackboard has no key `helth`",
        "  | helth > 0",
        "  | ^^^^^",
        "  fix: did you mean `health`?",
    ];
    assert_refused(agent.try_tick(0.0), stateup::ErrorKind::Fault, &message);
}

#[test]
fn reads_fall_through_to_the_parent_and_writes_stay_local() {
    let squad = Blackboard::new();
    squad.set("alert", 1);
    let program = tree().action_expr("alert += 1").compile().unwrap();
    let options = InstanceOptions { parent: Some(squad.clone()), ..Default::default() };
    let mut agent = program.instance_with(options).unwrap();
    agent.tick();
    assert_eq!((agent.get("alert"), squad.get("alert")), (Some(2), Some(1)));
}

#[test]
fn a_scope_around_a_tick_takes_its_writes() {
    let mut agent = tree().action_expr("plan = 'charge'").build();
    let scope = agent.blackboard().push_scope();
    agent.tick();
    assert!(agent.blackboard().has("plan"));
    drop(scope);
    assert!(!agent.blackboard().has("plan"));
}

#[test]
fn halt_and_reset_stop_the_run_and_keep_the_blackboard() {
    let recorder = Recorder::new();
    let mut agent = tree().limiter(2).task(recorder.script("a", [R])).build();
    agent.set("kept", true);
    assert_eq!((agent.status(), agent.tick()), (None, R));
    agent.halt();
    assert_eq!(agent.status(), None);
    assert_eq!(recorder.take(), ["start a", "tick a", "halt a"]);
    assert_eq!([agent.tick(), agent.tick()], [R, F]);
    agent.reset();
    assert_eq!((agent.status(), agent.tick(), agent.get("kept")), (None, R, Some(true)));
    recorder.take();
    drop(agent);
    assert_eq!(recorder.take(), ["halt a"]);
}

#[test]
fn a_generator_takes_one_step_a_tick_and_starts_over_with_each_run() {
    let mut agent =
        tree().generator_action(|it| vec![R; *it.context::<usize>()].into_iter()).build();
    assert_eq!([2_usize, 9, 9, 1, 9].map(|steps| agent.tick_with(&steps)), [R, R, S, R, S]);
}

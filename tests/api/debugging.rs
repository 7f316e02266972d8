//! Printed programs, stable ids, active nodes and traces.

use std::sync::mpsc::channel;

use stateup::{ErrorKind, Instance, NodeRef, Schema, StateBuilder, Subtree, TreeBuilder};

use crate::support::*;

#[rustfmt::skip]
fn guard() -> TreeBuilder {
    tree()
        .reactive_selector().named("guard")
            .guard("health < 25").action_until("health += 10", "health >= 25").named("heal")
            .parallel().successes(1).named("patrol")
                .wait(1)
                .forever().action(|_| ())
            .end()
        .end()
}

fn guards(health: &[i32]) -> Scene {
    let mut schema = Schema::new();
    let key = schema.column("health");
    let mut scene = Scene::new(&schema, guard(), health.len());
    scene.world.set_column(scene.population, key, health).unwrap();
    scene
}

fn names(nodes: Vec<NodeRef>) -> Vec<String> {
    nodes.iter().map(|node| node.name().to_string()).collect()
}

fn ids(tree: TreeBuilder) -> Vec<String> {
    tree.compile().unwrap().nodes().map(|node| node.id()).collect()
}

#[test]
fn a_lone_tree_prints_its_program_with_the_running_nodes_marked() {
    let mut agent = guard().build();
    agent.set("health", 30);
    agent.tick();
    let expected = [
        "* 0 guard: reactive_selector",
        "  1   guard \"health < 25\"",
        "  2     heal: action \"health += 10\" until \"health >= 25\"",
        "* 3   patrol: parallel successes=1",
        "* 4     wait duration=1",
        "* 5     repeat ignore_failure",
        "  6       action",
    ];
    assert_eq!(Vec::from_iter(agent.to_string().lines()), expected);
    assert_eq!(Vec::from_iter(agent.program().to_string().lines()), expected.map(|it| &it[2..]));
}

#[test]
fn a_stable_id_is_the_path_of_names_from_the_nearest_explicit_id() {
    let logic = tree().sequence().wait(1).wait(2).wait(3).named("a/b").inverter().id("not").wait(4);
    let expected =
        ["sequence", "sequence/wait", "sequence/wait#2", "sequence/a%2Fb", "not", "not/wait"];
    assert_eq!(ids(logic.end()), expected);
}

#[test]
fn a_stable_id_survives_edits_elsewhere() {
    let before = ids(tree().sequence().wait(1).named("rest").end());
    let after = ids(tree().sequence().inverter().wait(5).wait(2).named("rest").end());
    assert_eq!(before.last(), after.last());
}

#[test]
fn each_use_of_a_subtree_has_ids_of_its_own() {
    let nap = tree().wait(1).id("nap").compile().unwrap();
    let logic = tree().sequence().subtree(&nap).subtree(Subtree::new(&nap)).id("second").end();
    let expected = ["sequence", "sequence/subtree", "sequence/subtree/nap", "second", "second/nap"];
    assert_eq!(ids(logic), expected);
}

#[test]
fn the_structure_can_be_walked_and_searched() {
    let program = guard().compile().unwrap();
    let patrol = program.find("patrol").unwrap();
    assert_eq!(patrol, program.find("guard/patrol").unwrap());
    assert_eq!((patrol.kind(), patrol.parent()), ("parallel", Some(program.root())));
    assert_eq!(names(patrol.children().collect()), ["wait", "repeat"]);
    let unknown = ["no node named `patrl`", "  fix: did you mean `patrol`?"];
    assert_refused(program.find("patrl"), ErrorKind::UnknownName, &unknown);
}

#[test]
fn a_crowd_says_where_each_agent_is() {
    let mut scene = guards(&[0, 30, 30, 20]);
    scene.tick(0.0);
    let (view, agents) = (scene.world.tree(scene.population).unwrap(), &scene.agents);
    assert_eq!(names(view.active_path(agents[0]).unwrap()), ["guard", "guard", "heal"]);
    assert_eq!(names(view.active_leaves(agents[1]).unwrap()), ["wait", "repeat"]);
    assert_eq!(view.active_path(agents[3]).unwrap(), []);
    assert_eq!(view.agents_in("patrol").unwrap(), agents[1..3]);
    let counts = Vec::from_iter(view.agents_per_node().into_iter().map(|(_, count)| count));
    assert_eq!(counts, [3, 1, 1, 2, 2, 2, 0]);
}

#[test]
fn a_trace_has_every_step_of_the_chosen_agents_only() {
    let mut scene = guards(&[30; 100]);
    let chosen = scene.agents[70];
    scene.tick(0.0);
    scene.world.trace(&[chosen]).unwrap();
    scene.world.with_agent(chosen, |agent| agent.set("health", 0)).unwrap();
    scene.tick(0.0);
    let trace = scene.world.take_trace();
    assert!(trace.iter().all(|event| (event.agent(), event.tick()) == (chosen, 2)));
    let steps = Vec::from_iter(trace.iter().map(|it| format!("{} {:?}", it.node(), it.step())));
    let expected = [
        "guard/guard Started",
        "guard/guard/heal Started",
        "guard/guard/heal Running",
        "guard/guard Running",
        "guard/patrol/wait Halted",
        "guard/patrol/repeat Halted",
        "guard/patrol Halted",
        "guard Running",
    ];
    assert_eq!(steps, expected);
    scene.world.trace(&[]).unwrap();
    scene.tick(0.0);
    assert!(scene.world.take_trace().is_empty());
}

#[test]
fn a_trace_follows_its_agent_to_another_row_and_spares_its_successor() {
    let mut scene = guards(&[30; 3]);
    let chosen = scene.agents[2];
    scene.world.trace(&[scene.agents[0], chosen]).unwrap();
    scene.world.despawn(&scene.agents[..1]).unwrap();
    scene.world.spawn(scene.population, 1).unwrap();
    scene.tick(0.0);
    let mut traced = Vec::from_iter(scene.world.take_trace().iter().map(|event| event.agent()));
    traced.dedup();
    assert_eq!(traced, [chosen]);
}

/// Sets a debug hook, and gives a look at what it has heard since the last.
fn listen(agent: &mut Instance) -> impl Fn() -> Vec<String> + use<> {
    let (sender, heard) = channel();
    agent.debug(move |event| sender.send(event.to_string()).unwrap());
    move || heard.try_iter().collect()
}

#[test]
fn a_debug_hook_hears_each_tick_halt_reset_and_fault_of_a_tree() {
    let mut agent = tree().inverter().wait("pause").build();
    let heard = listen(&mut agent);
    agent.set("pause", 1);
    for stop in [Instance::halt, Instance::reset] {
        agent.tick_by(0.0);
        let steps = ["inverter: Started", "wait: Started", "wait: Running", "inverter: Running"];
        assert_eq!(heard(), steps);
        stop(&mut agent);
        assert_eq!(heard(), ["wait: Halted", "inverter: Halted"]);
    }
    agent.set("pause", -1);
    agent.try_tick(0.0).unwrap_err();
    let steps = ["inverter: Started", "wait: Started", "wait: Faulted", "inverter: Faulted"];
    assert_eq!(heard(), steps);
    assert!(agent.take_trace().is_empty());
}

#[test]
fn a_debug_hook_hears_a_machine_handle_an_event_and_go_back() {
    let mut door = StateBuilder::new().initial("a").state("a").on("e", "b").state("b").build();
    door.tick();
    let heard = listen(&mut door);
    door.handle("e");
    assert_eq!(heard(), ["a: Exited", "b: Entered"]);
    door.go_to_previous();
    assert_eq!(heard(), ["b: Exited", "a: Entered"]);
}

#[test]
fn a_debug_hook_and_a_trace_start_and_stop_independently() {
    let mut agent = tree().wait(60).build();
    agent.trace(true);
    agent.tick_by(0.0);
    let heard = listen(&mut agent);
    agent.tick_by(0.0);
    agent.trace(false);
    agent.halt();
    agent.trace(true);
    agent.stop_debugging();
    agent.tick_by(0.0);
    assert_eq!(heard(), ["wait: Running", "wait: Halted"]);
    assert_eq!(Vec::from_iter(agent.take_trace().iter().map(|it| it.tick())), [1, 1, 2, 3, 3]);
}

#[test]
fn a_task_shows_its_state() {
    let script = stateup::testing::Recorder::new().script("a", [R]);
    let mut agent = tree().task(script).named("walk").build();
    assert_eq!([agent.tick(), agent.tick()], [R, R]);
    assert_eq!(*agent.state::<usize>("walk").unwrap(), 2);
    let message = ["node walk: this `task` keeps no state of that type"];
    assert_refused(agent.state::<bool>("walk"), ErrorKind::TypeMismatch, &message);
}

#[test]
fn debug_prints_while_building_and_adds_no_node() {
    // Standard error can only be read from outside, so the test runs itself once more.
    const CHILD: &str = "STATEUP_DEBUG_CHILD";
    if std::env::var_os(CHILD).is_some() {
        let logic = tree().debug("first").inverter().debug("second").wait(1);
        eprintln!("built");
        return assert_eq!(ids(logic), ["inverter", "inverter/wait"]);
    }
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["debug_prints_while_building", "--nocapture"])
        .env(CHILD, "1")
        .output()
        .unwrap();
    assert!(child.status.success());
    assert_eq!(String::from_utf8_lossy(&child.stderr), "first\nsecond\nbuilt\n");
}

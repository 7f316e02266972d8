//! Observer aborts: what they interrupt, and that unchanged keys are not tested again.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use stateup::testing::Recorder;
use stateup::{Abort, Blackboard, Schema, Subtree, TreeBuilder, World};

use crate::support::*;

/// Counts the calls of an observer's test.
#[derive(Clone, Default)]
struct Tests(Arc<AtomicUsize>);

impl Tests {
    fn of(&self, tree: TreeBuilder, key: &str, abort: Abort) -> TreeBuilder {
        let calls = self.0.clone();
        let test = move |value: Option<bool>| {
            calls.fetch_add(1, Ordering::Relaxed);
            value == Some(true)
        };
        tree.blackboard_condition(key, test, abort)
    }

    fn take(&self) -> usize {
        self.0.swap(0, Ordering::Relaxed)
    }
}

/// Agents that patrol until `alarm` is true, after their first tick.
struct Watchers {
    scene: Scene,
    tests: Tests,
}

impl Watchers {
    fn new(world: World, schema: &Schema, parent: Option<&Blackboard>) -> Self {
        let tests = Tests::default();
        let fight = tests.of(tree().observing_selector(), "alarm", Abort::Both);
        let logic = fight.action(|_| R).named("fight").action(|_| R).end();
        let mut scene = Scene::in_world(world, schema, logic, 100);
        for (&agent, parent) in scene.agents.iter().zip(parent.into_iter().cycle()) {
            scene.world.inherit(agent, parent).unwrap();
        }
        let mut watchers = Self { scene, tests };
        assert_eq!(watchers.tick(), (100, 0));
        assert_eq!(watchers.tick(), (0, 0));
        watchers
    }

    /// Gives the tests that a tick makes, and how many agents then fight.
    fn tick(&mut self) -> (usize, usize) {
        self.scene.tick(0.0);
        let view = self.scene.world.tree(self.scene.population).unwrap();
        (self.tests.take(), view.agents_in("fight").unwrap().len())
    }
}

// An agent whose test has turned true makes it twice: to abort, and to enter the branch.

#[test]
fn a_column_is_tested_again_only_for_the_agents_whose_value_was_written() {
    let mut schema = Schema::new();
    let (alarm, other) = (schema.column::<bool>("alarm"), schema.column::<i32>("other"));
    let mut it = Watchers::new(World::default(), &schema, None);
    it.scene.world.column_mut(it.scene.population, other).unwrap().fill(1);
    assert_eq!(it.tick(), (0, 0));
    it.scene.world.set(it.scene.agents[5], alarm, false).unwrap();
    assert_eq!(it.tick(), (1, 0));
    it.scene.world.set(it.scene.agents[70], alarm, true).unwrap();
    assert_eq!([it.tick(), it.tick()], [(2, 1), (0, 1)]);
    it.scene.world.column_mut(it.scene.population, alarm).unwrap()[70] = false;
    assert_eq!([it.tick(), it.tick()], [(100, 0), (0, 0)]);
}

#[test]
fn writes_by_every_kind_of_leaf_are_seen() {
    let mut schema = Schema::new();
    let (alarm, picked) = (schema.column::<bool>("alarm"), schema.column::<bool>("picked"));
    let once = || tree().guard("picked").limiter(1);
    for writer in [
        once().action_expr("alarm = true"),
        once().action(move |agent| agent[alarm] = true),
        once().action(|agent| agent.set("alarm", true)),
        once()
            .batch_action(move |it| it.rows().for_each(|row| it.column_mut(alarm).set(row, true))),
    ] {
        let mut it = Watchers::new(World::default(), &schema, None);
        it.scene.world.add_program(it.scene.population, writer.compile().unwrap()).unwrap();
        it.scene.world.set(it.scene.agents[70], picked, true).unwrap();
        let tests = [(); 3].map(|()| {
            it.scene.world.tick(0.0).unwrap();
            it.tests.take()
        });
        assert_eq!(tests, [0, 2, 0]);
    }
}

#[test]
fn an_undeclared_key_is_tested_again_only_for_its_own_agent() {
    let mut it = Watchers::new(World::default(), &Schema::new().open(), None);
    let board = it.scene.world.blackboard(it.scene.agents[70]).unwrap().clone();
    board.set("other", 1);
    assert_eq!(it.tick(), (0, 0));
    board.set("alarm", true);
    assert_eq!([it.tick(), it.tick()], [(2, 1), (0, 1)]);
    board.remove("alarm");
    assert_eq!([it.tick(), it.tick()], [(1, 0), (0, 0)]);
    let scope = board.push_scope();
    board.set("alarm", true);
    assert_eq!(it.tick(), (2, 1));
    drop(scope);
    assert_eq!(it.tick(), (1, 0));
}

#[test]
fn a_write_to_a_parent_board_reaches_the_agents_that_do_not_hide_it() {
    let squad = Blackboard::new();
    let mut it = Watchers::new(World::default(), &Schema::new().open(), Some(&squad));
    it.scene.world.blackboard(it.scene.agents[0]).unwrap().set("alarm", false);
    squad.set("other", 1);
    assert_eq!(it.tick(), (1, 0));
    squad.set("alarm", true);
    assert_eq!([it.tick(), it.tick()], [(198, 99), (0, 99)]);
    squad.set("alarm", false);
    assert_eq!([it.tick(), it.tick()], [(99, 0), (0, 0)]);
}

#[test]
fn a_write_to_a_global_reaches_everyone_once() {
    let mut world = World::default();
    let alarm = world.add_global("alarm", false).unwrap();
    let other = world.add_global("other", 0).unwrap();
    let mut it = Watchers::new(world, &Schema::new(), None);
    *it.scene.world.global_mut(other).unwrap() = 1;
    assert_eq!(it.tick(), (0, 0));
    *it.scene.world.global_mut(alarm).unwrap() = true;
    assert_eq!([it.tick(), it.tick()], [(200, 100), (0, 100)]);
}

#[test]
fn of_many_idle_branches_only_the_one_whose_key_changed_is_tested() {
    let tests = Tests::default();
    let branch = |tree, n| tests.of(tree, &format!("key{n}"), Abort::LowerPriority).wait(1);
    let mut agent = (0..64).fold(tree().observing_selector(), branch).action(|_| R).end().build();
    agent.tick();
    assert_eq!(tests.take(), 64);
    agent.set("key40", false);
    assert_eq!([agent.tick(), agent.tick()], [R, R]);
    assert_eq!(tests.take(), 1);
}

#[test]
fn each_abort_mode_interrupts_what_it_names() {
    for (abort, own, lower) in [
        (Abort::None, false, false),
        (Abort::OwnBranch, true, false),
        (Abort::LowerPriority, false, true),
        (Abort::Both, true, true),
    ] {
        for (seen_first, halt, expected) in
            [(true, "halt fight", own), (false, "halt patrol", lower)]
        {
            let leaves = Recorder::new();
            let logic = tree().observing_selector().blackboard_condition_expr("seen", abort);
            let logic = logic.task(leaves.script("fight", [R])).task(leaves.script("patrol", [R]));
            let mut agent = logic.end().build();
            for seen in [seen_first, !seen_first] {
                agent.set("seen", seen);
                assert_eq!(agent.tick(), R);
            }
            assert_eq!(leaves.count(halt), usize::from(expected), "{abort:?}, {halt}");
        }
    }
}

#[test]
fn an_observer_in_a_subtree_sees_the_callers_writes() {
    let inner = tree().blackboard_condition_expr("go", Abort::OwnBranch).action(|_| R);
    let inner = inner.compile().unwrap();
    let mut columns = Schema::new();
    columns.column::<bool>("go");
    columns.column::<bool>("outer");
    for schema in [columns, Schema::new()] {
        for (call, key) in [
            (Subtree::new(&inner).scoped(), "go"),
            (Subtree::new(&inner).remap("go", "outer"), "outer"),
        ] {
            let mut agent = tree().schema(&schema).subtree(call).build();
            let statuses = [true, false].map(|go| {
                agent.set(key, go);
                agent.tick()
            });
            assert_eq!(statuses, [R, F]);
        }
    }
}

//! Subtrees: arguments, remapped keys and scopes, over columns and over undeclared keys.

use stateup::{Schema, Subtree, Tree, TreeBuilder};

use crate::support::*;

/// The same agent twice: with `a` and `b` as columns, and as undeclared keys. They start at 1 and 2.
fn with_both_kinds_of_key(logic: TreeBuilder) -> [Tree; 2] {
    let mut columns = Schema::new();
    columns.column::<i32>("a");
    columns.column::<i32>("b");
    [columns, Schema::new()].map(|schema| {
        let mut agent = logic.clone().schema(&schema).build();
        agent.set("a", 1);
        agent.set("b", 2);
        agent
    })
}

fn values(agent: &mut Tree) -> [i32; 2] {
    ["a", "b"].map(|key| agent.get(key).unwrap())
}

#[test]
fn each_use_has_its_own_state() {
    let logic = tree().define("once", tree().limiter(1).action_expr("a += 1"));
    for mut agent in with_both_kinds_of_key(logic.selector().subtree("once").subtree("once").end())
    {
        assert_eq!([agent.tick(), agent.tick(), agent.tick()], [S, S, F]);
        assert_eq!(values(&mut agent), [3, 2]);
    }
}

#[test]
fn remapping_reaches_expressions_and_callbacks_and_can_swap_names() {
    let inner = tree().sequence().action_expr("a += 10 * b");
    let inner = inner.action(|agent| agent.set("b", agent.get::<i32>("a").unwrap() + 100)).end();
    let call = Subtree::new(&inner.compile().unwrap()).remap("a", "b").remap("b", "a");
    for mut agent in with_both_kinds_of_key(tree().subtree(call)) {
        agent.tick();
        assert_eq!(values(&mut agent), [112, 12]);
    }
}

#[test]
fn an_argument_is_set_when_a_run_starts_and_stays_inside() {
    let inner = tree().action_until("a += step; step += 1", "a > 40");
    let call = Subtree::named("count").argument("step", "b * 10");
    for mut agent in with_both_kinds_of_key(tree().define("count", inner).subtree(call)) {
        assert_eq!(agent.tick(), R);
        agent.set("b", 0);
        assert_eq!((agent.tick(), values(&mut agent)), (S, [42, 0]));
        assert_eq!((agent.tick(), values(&mut agent)), (S, [42, 0]));
        assert_eq!(agent.get::<i32>("step"), None);
    }
}

#[test]
fn a_constant_argument_takes_the_type_beside_it() {
    let call = Subtree::named("add").argument("step", "5");
    let logic = tree().define("add", tree().action_expr("a += step")).subtree(call);
    for mut agent in with_both_kinds_of_key(logic) {
        agent.tick();
        assert_eq!(values(&mut agent), [6, 2]);
    }
}

#[test]
fn a_scoped_subtree_follows_its_caller_until_it_writes_its_own() {
    let inner = tree().sequence().action_expr("out = a").condition_expr("a > 1");
    let call = Subtree::named("inner").scoped().remap("out", "b");
    let logic = tree().define("inner", inner.action_expr("a += 100").end()).subtree(call);
    for mut agent in with_both_kinds_of_key(logic) {
        let seen = [1, 5, 6].map(|a| {
            agent.set("a", a);
            agent.tick();
            values(&mut agent)
        });
        assert_eq!(seen, [[1, 1], [5, 5], [6, 105]]);
    }
}

#[test]
fn undeclared_keys_of_a_scoped_subtree_are_its_own() {
    let inner = tree().action_expr("visits = has(visits) ? visits + 1 : 1; total += visits");
    let call = || Subtree::named("visit").scoped().remap("total", "total");
    let logic = tree().define("visit", inner).sequence().subtree(call()).subtree(call());
    let mut agent = logic.end().build();
    agent.set("total", 0_i64);
    assert_eq!([agent.tick(), agent.tick()], [S, S]);
    assert_eq!(agent.get("total"), Some(6_i64));
    assert_eq!(agent.blackboard().keys(), ["total"]);
}

#[test]
fn a_subtree_with_its_own_schema_keeps_its_typed_keys() {
    let mut library = Schema::new();
    let [steps, stride, place] = ["steps", "stride", "place"].map(|it| library.column::<f32>(it));
    let walk = tree().schema(&library).action(move |agent| {
        agent[steps] += 1.0;
        agent[place] = agent[steps] * agent[stride];
    });
    let walk = walk.compile().unwrap();
    let call =
        |key, stride| Subtree::new(&walk).scoped().remap("place", key).argument("stride", stride);

    let mut schema = Schema::new();
    let [x, y] = ["x", "y"].map(|name| schema.column::<f32>(name));
    let logic = tree().sequence().subtree(call("x", "2")).subtree(call("y", "x + 1")).end();
    let mut scene = Scene::new(&schema, logic, 70);
    scene.tick(0.0);
    scene.tick(0.0);
    assert_eq!(scene.world.column(scene.population, x).unwrap(), [4.0; 70]);
    assert_eq!(scene.world.column(scene.population, y).unwrap(), [10.0; 70]);

    let unscoped = tree().subtree(&walk).compile().unwrap();
    let missing = ["node subtree: no column named `steps`", "  fix: declare `steps` in the schema"];
    let refusal = scene.world.add_population(&schema, unscoped);
    assert_refused(refusal, stateup::ErrorKind::UnknownName, &missing);
}

#[test]
fn a_scoped_subtree_may_be_called_from_one_that_remaps() {
    let inner = tree().action(|agent| agent.set("x", agent.get::<i32>("x").unwrap() + 10));
    let middle = tree().sequence().subtree(Subtree::named("inner").scoped()).action_expr("x += 1");
    let logic = tree().define("inner", inner).define("middle", middle.end());
    for mut agent in with_both_kinds_of_key(logic.subtree(Subtree::named("middle").remap("x", "a")))
    {
        agent.tick();
        assert_eq!(values(&mut agent), [2, 2]);
    }
}

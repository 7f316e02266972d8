//! Mistakes in a tree are refused before the first tick, with their place.

use stateup::ErrorKind::{InvalidValue, Structure, Syntax, TypeMismatch, UnknownName};
use stateup::{Abort, Result, Schema, Subtree, TreeBuilder, World};

use crate::support::*;

/// Binds a tree to a population, and checks that a refusal leaves the world empty.
fn bind(tree: TreeBuilder) -> Result<()> {
    let mut schema = Schema::new();
    schema.column::<f32>("health");
    schema.column::<i32>("ammo");
    schema.column::<[f32; 2]>("pos");
    schema.column::<Vec<u8>>("bag");
    let mut world = World::default();
    let added = world.add_population(&schema, tree.compile()?);
    assert_eq!(world.populations().len(), usize::from(added.is_ok()));
    added.map(drop)
}

#[test]
fn a_misspelt_column_gets_its_node_a_caret_and_a_suggestion() {
    let flee = tree().selector().named("flee").condition_expr("0 < helth").named("is_hurt").end();
    let expected = [
        "node flee/is_hurt: no column named `helth`",
        "  | 0 < helth",
        "  |     ^^^^^",
        "  fix: did you mean `health`?",
    ];
    assert_refused(bind(flee), UnknownName, &expected);
}

#[test]
fn a_name_like_no_other_is_told_to_be_declared() {
    let expected = [
        "node wait: no column named `zzz`",
        "  | zzz",
        "  | ^^^",
        "  fix: declare `zzz` in the schema",
    ];
    assert_refused(bind(tree().wait("zzz")), UnknownName, &expected);
}

#[test]
fn a_misspelt_function_gets_a_suggestion() {
    let expected = [
        "node action: no function named `sqr`",
        "  | health = sqr(2)",
        "  |          ^^^^^^",
        "  fix: did you mean `sqrt`?",
    ];
    assert_refused(bind(tree().action_expr("health = sqr(2)")), UnknownName, &expected);
}

#[test]
fn losing_data_needs_a_cast() {
    let expected = [
        "node action: expected i32, found f32",
        "  | ammo = health",
        "  |        ^^^^^^",
        "  fix: convert it with `i32(…)`",
    ];
    let statements = "health = 1\r\nammo = health\r\n";
    assert_refused(bind(tree().action_expr(statements)), TypeMismatch, &expected);
}

#[test]
fn each_kind_of_type_mismatch_says_what_it_found() {
    for (test, cause) in [
        ("ammo", "expected bool, found i32"),
        ("ammo == 'six'", "expected i32, found a string"),
        ("pos < pos", "vectors have no order"),
        ("pos == vec(1, 2, 3)", "vectors of 2 and 3 numbers"),
        ("health.x > 0", "f32 has no fields"),
        ("min(ammo) > 0", "`min` takes 2 to 4 arguments, not 1"),
        ("bag == 1", "expressions cannot use the type alloc::vec::Vec<u8>"),
        ("ammo < 3000000000", "3000000000 does not fit in i32"),
    ] {
        let message = bind(tree().condition_expr(test)).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("node condition: {cause}\n  | {test}\n")),
            "{message}"
        );
    }
}

#[test]
fn a_syntax_error_names_its_node_and_points_at_the_token() {
    let heal = tree().sequence().action_expr("health += * 2").named("heal").wait(1).named("rest");
    let expected =
        ["node sequence/heal: expected a value, found `*`", "  | health += * 2", "  |           ^"];
    assert_refused(heal.end().compile(), Syntax, &expected);
}

#[test]
fn a_faulty_node_is_told_apart_from_its_siblings() {
    let error = tree().sequence().wait(1).wait("1 +").wait(3).end().compile().unwrap_err();
    assert!(error.to_string().starts_with("node sequence/wait#2: "), "{error}");
}

#[test]
fn an_unbalanced_end_is_refused() {
    let unclosed = [
        "node sequence/inner: `selector` is never closed",
        "  fix: add an `end()` after its children",
    ];
    let open = tree().sequence().selector().named("inner").wait(1);
    assert_refused(open.compile(), Structure, &unclosed);
    let surplus = [
        "after node sequence: `end()` has no open composite to close",
        "  fix: remove it; a decorator needs no `end()`",
    ];
    assert_refused(tree().sequence().wait(1).end().end().compile(), Structure, &surplus);
    let early = [
        "after node sequence: `wait` follows the end of the tree",
        "  fix: put the nodes in a composite, or remove an `end()`",
    ];
    assert_refused(tree().sequence().end().wait(1).compile(), Structure, &early);
    assert_refused(tree().compile(), Structure, &["the tree has no root node"]);
}

#[test]
fn a_closure_must_leave_its_own_composite_open_and_no_other() {
    let closed = tree().sequence().children(|it| it.wait(1).end());
    let message =
        "node sequence: `children` closes this composite, but so did an `end()` inside it";
    assert_refused(closed.compile(), Structure, &[message]);
    let error = tree().sequence().children(|it| it.selector()).compile().unwrap_err();
    assert!(error.to_string().starts_with("node sequence/selector: `selector` is never closed"));
}

#[test]
fn a_wrong_child_count_names_the_node() {
    let pair = tree().sequence().if_else("true").wait(1).end().end();
    let message = "node sequence/if_else: `if_else` takes 2 children, not 1";
    assert_refused(pair.compile(), Structure, &[message]);
    let three = tree().equality().wait(1).wait(1).wait(1).end();
    assert_refused(
        three.compile(),
        Structure,
        &["node equality: `equality` takes 2 children, not 3"],
    );
    let childless = [
        "node sequence/inverter: `inverter` has no node to wrap",
        "  fix: add its child after it; a decorator needs no `end()`",
    ];
    assert_refused(tree().sequence().inverter().end().compile(), Structure, &childless);
}

#[test]
fn an_impossible_constant_names_the_node() {
    let count = "the count must be a whole number from 0 to 4294967295, not";
    let seconds = "must be zero or more seconds, not";
    let weighted = |weight: f64| tree().weighted_random_selector().named("w").with_weight(weight);
    let weight = "node w/wait: the weight must be finite and zero or more, not";
    for (tree, message) in [
        (tree().repeat(-1).wait(1), format!("node repeat: {count} -1")),
        (tree().retry(2.5).wait(1), format!("node retry: {count} 2.5")),
        (tree().limiter("1 - 3").wait(1), format!("node limiter: {count} -2")),
        (tree().wait(-0.5), format!("node wait: the duration {seconds} -0.5")),
        (tree().timeout(f64::NAN).wait(1), format!("node timeout: the duration {seconds} NaN")),
        (
            tree().cooldown_with_jitter(1, -1).wait(1),
            format!("node cooldown: the jitter {seconds} -1"),
        ),
        (weighted(-1.0).wait(1).end(), format!("{weight} -1")),
        (weighted(f64::NAN).wait(1).end(), format!("{weight} NaN")),
        (tree().chance(1.5).wait(1), "node chance: the chance must be from 0 to 1, not 1.5".into()),
        (
            tree().parallel().failures(0).wait(1).end(),
            "node parallel: the failures must be a whole number from 1 to 1, not 0".into(),
        ),
    ] {
        assert_refused(tree.compile(), InvalidValue, &[&message]);
    }
}

#[test]
fn a_misplaced_option_or_modifier_names_the_node() {
    for (tree, first_line) in [
        (tree().wait(1).sticky(), "node wait: `wait` has no option `sticky`"),
        (
            tree().sequence().with_score(1).wait(1).end(),
            "node sequence: `sequence` has no use for `with_score`",
        ),
        (
            tree().utility_selector().with_score(1).end(),
            "node utility_selector: no child follows the score",
        ),
        (
            tree().repeat_endlessly().same_tick().wait(0),
            "node repeat: an endless `repeat` cannot be `same_tick`",
        ),
        (
            tree().sequence().wait(1).id("a").wait(1).id("a").end(),
            "node a: the id `a` is used twice",
        ),
    ] {
        let error = tree.compile().unwrap_err();
        assert_eq!((error.kind(), error.to_string().lines().next()), (Structure, Some(first_line)));
    }
}

#[test]
fn a_subtree_cycle_names_its_trees() {
    let calling = |name: &str| tree().sequence().subtree(name).end();
    let own = tree().define("a", calling("a")).subtree("a");
    let message = "node a/sequence/a: subtrees call each other without end: a → a";
    assert_refused(own.compile(), Structure, &[message]);
    let pair = tree().define("a", calling("b")).define("b", calling("a")).subtree("a");
    let message = "node a/sequence/b/sequence/a: subtrees call each other without end: a → b → a";
    assert_refused(pair.compile(), Structure, &[message]);
}

#[test]
fn a_mistake_in_a_subtree_call_names_the_call() {
    let caller = || tree().define("patrol", tree().wait("pause"));
    let unknown = ["node patrl: no tree named `patrl`", "  fix: did you mean `patrol`?"];
    assert_refused(caller().subtree("patrl").compile(), UnknownName, &unknown);
    let remapped = caller().subtree(Subtree::named("patrol").remap("pause", "helth"));
    let unknown = ["node patrol: no column named `helth`", "  fix: did you mean `health`?"];
    assert_refused(bind(remapped), UnknownName, &unknown);
}

#[test]
fn an_observer_is_checked_against_its_key() {
    let typed = tree().blackboard_condition("ammo", |it: Option<f32>| it.is_some(), Abort::Both);
    let message = "node blackboard_condition: column `ammo` holds i32, not f32";
    assert_refused(bind(typed.wait(1)), TypeMismatch, &[message]);
    let timed = tree().blackboard_condition_expr("time > 3", Abort::Both).wait(1);
    let expected = [
        "node blackboard_condition: an observed condition can depend on keys alone",
        "  | time > 3",
        "  | ^^^^",
        "  fix: use `guard`, which tests on every tick",
    ];
    assert_refused(bind(timed), Structure, &expected);
}

#[test]
#[should_panic(expected = "node wait: the duration must be zero or more seconds, not -1")]
fn build_panics_with_the_message_of_the_error() {
    tree().wait(-1).build();
}

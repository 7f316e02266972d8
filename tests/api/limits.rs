//! Large trees work; those past a limit are refused quickly; nothing overflows the stack or hangs.

use std::time::{Duration, Instant};

use stateup::testing::Recorder;
use stateup::{Abort, Agent, BoxError, Composite, ErrorKind, Next, Schema, Status, Subtree};
use stateup::{MAX_CHILDREN, MAX_DEPTH, MAX_NODES, MAX_TURNS, TreeBuilder};

use crate::support::*;

/// The stated height of an expression.
const MAX_HEIGHT: usize = 128;

fn times(count: usize, tree: TreeBuilder, add: impl Fn(TreeBuilder) -> TreeBuilder) -> TreeBuilder {
    (0..count).fold(tree, |tree, _| add(tree))
}

#[test]
fn ten_thousand_nodes_work_wide_and_deep() {
    let step = |tree: TreeBuilder| tree.action_until("n += 1", "n != 4000");
    let wide = times(10_000, tree().sequence(), step).end();
    let level = |tree: TreeBuilder| times(50, tree.sequence(), step);
    let deep = times(200, times(200, tree(), level), TreeBuilder::end);
    let mut schema = Schema::new();
    let n = schema.column::<i32>("n");
    for (tree, agents) in [(&wide, 1), (&wide, 3), (&deep, 1), (&deep, 3)] {
        let mut scene = Scene::new(&schema, tree.clone(), agents);
        assert_eq!([scene.tick(0.0), scene.tick(0.0)], [vec![R; agents], vec![S; agents]]);
        assert_eq!(scene.world.column(scene.population, n).unwrap(), vec![10_001; agents]);
    }
}

/// Passes its child's status up.
struct Relay;

impl Composite for Relay {
    type State = ();

    fn next(
        &self,
        _: &mut (),
        _: &mut Agent<'_>,
        last: Option<(usize, Status)>,
    ) -> Result<Next, BoxError> {
        Ok(last.map_or(Next::Tick(0), |(_, status)| Next::Return(status)))
    }
}

/// An expression of the greatest height: `n` in as many pairs of `open` and `close` as fit.
fn tallest(open: &str, close: &str) -> String {
    format!("{}n{}", open.repeat(MAX_HEIGHT - 1), close.repeat(MAX_HEIGHT - 1))
}

pub type Wrap = fn(TreeBuilder, &dyn Fn(TreeBuilder) -> TreeBuilder) -> TreeBuilder;

/// Each way to put one level around a tree.
pub const WRAPS: [Wrap; 14] = [
    |it, inner| inner(it.sequence().sticky()).end(),
    |it, inner| inner(it.one_shot_sequence()).end(),
    |it, inner| inner(it.reactive_selector()).end(),
    |it, inner| inner(it.observing_selector()).end(),
    |it, inner| inner(it.shuffled_sequence()).end(),
    |it, inner| inner(it.utility_selector()).end(),
    |it, inner| inner(it.parallel()).end(),
    |it, inner| inner(it.conjunction()).wait(0).end(),
    |it, inner| inner(it.decorator(Relay)),
    |it, inner| inner(it.while_loop("true")),
    |it, inner| inner(it.until_failure()),
    |it, inner| inner(it.debounce(1)),
    |it, inner| inner(it.blackboard_condition_expr("n >= 0", Abort::Both)),
    |it, inner| it.subtree(Subtree::new(&inner(tree()).compile().unwrap()).scoped()),
];

pub fn nest(
    levels: usize,
    wrap: Wrap,
    innermost: impl Fn(TreeBuilder) -> TreeBuilder + Send,
) -> TreeBuilder {
    fn add(
        tree: TreeBuilder,
        levels: usize,
        wrap: Wrap,
        innermost: &dyn Fn(TreeBuilder) -> TreeBuilder,
    ) -> TreeBuilder {
        match levels {
            0 => innermost(tree),
            _ => wrap(tree, &|tree| add(tree, levels - 1, wrap, innermost)),
        }
    }
    // This recursion is the test's own, and does not count.
    on_a_stack_of(64 << 20, move || add(tree(), levels, wrap, &innermost))
}

/// Two levels: the tallest expression, and then a leaf `a` that keeps running.
pub fn heaviest_leaves(tree: TreeBuilder, recorder: &Recorder) -> TreeBuilder {
    let statement = format!("n = {}", tallest("distance(v, ", ")"));
    tree.sequence().action_expr(statement).task(recorder.script("a", [R])).exclusive().end()
}

#[test]
fn the_deepest_tree_of_any_kind_fits_a_small_stack() {
    let mut schema = Schema::new().open();
    schema.column::<f32>("n");
    schema.column::<[f32; 4]>("v");
    for wrap in WRAPS {
        let recorder = Recorder::new();
        let deepest = nest(MAX_DEPTH - 2, wrap, |tree| heaviest_leaves(tree, &recorder));
        for agents in [1, 3] {
            on_a_small_stack(|| {
                let mut scene = Scene::new(&schema, deepest.clone(), agents);
                assert_eq!(scene.tick(0.0), vec![R; agents]);
                scene.world.reset(&scene.agents).unwrap();
                scene.world.trace(&scene.agents).unwrap();
                assert_eq!([scene.tick(0.0), scene.tick(0.0)], [vec![R; agents], vec![R; agents]]);
                let view = scene.world.tree(scene.population).unwrap();
                assert_eq!(view.active_path(scene.agents[0]).unwrap().len(), MAX_DEPTH);
            });
            assert_eq!(recorder.count("halt a"), 2 * agents);
            recorder.take();
        }
    }
}

#[test]
fn the_tallest_expression_of_any_kind_fits_a_small_stack_and_one_more_level_is_refused() {
    let mut schema = Schema::new().open();
    schema.column::<f32>("n");
    schema.column::<bool>("b");
    schema.column::<[f32; 4]>("v");
    for (open, close) in [
        ("(n + ", ")"),
        ("-(", ")"),
        ("(b ? n : ", ")"),
        ("f64(", ")"),
        ("sin(", ")"),
        ("length(", ")"),
        ("lerp(", ", n, n)"),
        ("lerp(n, ", ", n)"),
        ("max(", ", n, n, n)"),
        ("clamp(", ", dynamic, n)"),
        ("dot(v, ", ")"),
        ("distance(", ", v)"),
    ] {
        let source = tallest(open, close);
        on_a_small_stack(|| {
            let mut agent = tree().schema(&schema).action_expr(format!("out = {source}")).build();
            agent.set("dynamic", 0.0_f32);
            assert_eq!(agent.tick(), S);
            let taller = tree().action_expr(format!("out = abs({source})")).compile();
            assert_eq!(taller.unwrap_err().kind(), ErrorKind::Limit);
        });
    }
}

#[test]
fn input_past_a_limit_is_refused_quickly() {
    let doubling = (0..60).fold(tree().define("t0", tree().wait(1)), |library, level| {
        let below = format!("t{level}");
        let twice = tree().sequence().subtree(&*below).subtree(&*below).end();
        library.define(&format!("t{}", level + 1), twice)
    });
    let leaf = |tree: TreeBuilder| tree.wait(1);
    for (tree, cause) in [
        (doubling.subtree("t60"), format!("at most {MAX_NODES} nodes")),
        (times(MAX_DEPTH, tree(), TreeBuilder::inverter).wait(1), format!("{MAX_DEPTH} levels")),
        (times(100_000, tree(), TreeBuilder::sequence), format!("{MAX_DEPTH} levels")),
        (
            times(MAX_CHILDREN + 1, tree().selector(), leaf).end(),
            format!("{MAX_CHILDREN} children"),
        ),
        (tree().wait("(".repeat(60_000)), format!("{MAX_HEIGHT} operations deep")),
        (tree().wait("1+".repeat(30_000) + "1"), format!("{MAX_HEIGHT} operations deep")),
        (tree().wait(" ".repeat(70_000) + "1"), "the limit is 65536".into()),
    ] {
        on_a_small_stack(|| {
            let started = Instant::now();
            let error = tree.compile().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Limit);
            assert!(error.to_string().contains(&cause), "{error}");
            assert!(started.elapsed() < Duration::from_secs(10));
        });
    }
}

/// Never returns.
struct Spinner;

impl Composite for Spinner {
    type State = ();

    fn next(
        &self,
        _: &mut (),
        _: &mut Agent<'_>,
        _: Option<(usize, Status)>,
    ) -> Result<Next, BoxError> {
        Ok(Next::Halt(0))
    }
}

#[test]
fn a_loop_within_one_tick_is_cut_off() {
    for spinning in [tree().for_loop(u32::MAX).for_loop(1000), tree().decorator(Spinner)] {
        let error = spinning.action(|_| ()).build().try_tick(0.0).unwrap_err().to_string();
        let cause = format!("loops went round more than {MAX_TURNS} times in one tick");
        assert!(error.ends_with(&cause), "{error}");
    }
}

#[test]
fn endless_loops_go_round_once_a_tick() {
    for (endless, result) in [
        (tree().forever(), F),
        (tree().repeat_endlessly(), S),
        (tree().until_success(), F),
        (tree().until_failure(), S),
        (tree().while_loop("true"), S),
        (tree().retry_with_backoff(u32::MAX, 0), F),
    ] {
        alone_and_in_a_crowd(
            |leaves| endless.clone().task(leaves.script("a", [result])),
            |troupe| {
                assert_eq!(troupe.ticks(5), [R; 5]);
                assert_eq!(troupe.counts(["tick a"]), [5]);
            },
        );
    }
}

#[test]
fn a_string_cannot_double_without_end() {
    let mut agent = tree().for_loop(64).action_expr("text += text").build();
    agent.set("text", "ab");
    let error = agent.try_tick(0.0).unwrap_err().to_string();
    assert!(error.contains("a joined string has at most 1048576 bytes"), "{error}");
}

//! What the engine relies on: stamps, revisions and reserved names.

use super::*;

#[test]
fn a_stamp_identifies_the_visible_write() {
    let parent = Blackboard::new();
    let child = Blackboard::with_parent(&parent);
    assert_eq!(child.stamp("a"), 0);
    parent.set("a", 1);
    let inherited = child.stamp("a");
    let mut seen = std::collections::HashSet::from([0]);
    assert!(seen.insert(inherited));
    for _ in 0..70_000 {
        child.set("a", 1);
        assert!(seen.insert(child.stamp("a")));
    }
    child.remove("a");
    assert_eq!(child.stamp("a"), inherited);
    parent.clear();
    assert_eq!(child.stamp("a"), 0);
}

#[test]
fn the_revision_follows_changes_to_the_board_and_its_ancestors() {
    let parent = Blackboard::new();
    let child = Blackboard::with_parent(&parent);
    let mut last = child.revision();
    let mut changed = || std::mem::replace(&mut last, child.revision()) != last;
    let scope = parent.push_scope();
    parent.set("a", 1);
    assert!(changed());
    child.remove("a");
    assert!(!changed());
    drop(scope);
    assert!(changed());
    child.set("a", 1);
    assert!(changed());
    child.set("a", 2);
    assert!(!changed(), "nobody watches the key yet");
    child.stamp("a");
    for value in [3, 4] {
        child.set("a", value);
        assert!(changed());
    }
}

fn board_with_column() -> Blackboard {
    let board = Blackboard::new();
    board.reserve_names(Arc::new(["health".into()]));
    board
}

#[test]
#[should_panic(expected = "`health` is a declared column")]
fn a_column_cannot_be_set() {
    board_with_column().set("health", 1);
}

#[test]
#[should_panic(expected = "`health` is a declared column")]
fn a_column_cannot_be_observed() {
    let _handle = board_with_column().observe("health", |_, _, _| {});
}

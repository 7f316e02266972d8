//! The dynamic blackboard: values, scopes, parents and observers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use stateup::{AgentId, Blackboard, BoardEvent, ErrorKind, ObserverHandle, Value};

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn push(&self, line: impl Into<String>) {
        self.0.lock().unwrap().push(line.into());
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    fn follow(&self, board: &Blackboard, key: &str) -> ObserverHandle {
        let log = self.clone();
        let show = |value: Option<&Value>| value.map_or("-".into(), Value::to_string);
        board.observe(key, move |key, old, new| {
            log.push(format!("{key} {} {}", show(old), show(new)))
        })
    }
}

#[test]
fn values_keep_their_exact_type() {
    assert_eq!(Value::new(1.5_f32), Value::F32(1.5));
    assert_eq!(Value::new(Value::I64(1)), Value::I64(1));
    assert_eq!(Value::new(AgentId::default()).type_name(), "agent id");
    assert_eq!(Value::new("a"), Value::new(String::from("a")));
    assert_eq!(Value::new("a").get::<String>().unwrap(), "a");
    assert_eq!(Value::new(1).get::<i64>(), None);
    assert_eq!(Value::new(1).get(), Some(Value::I32(1)));
    assert!(size_of::<Value>() <= 24);
}

#[test]
fn other_types_are_shared_and_compared_by_identity() {
    let value = Value::new([1_u8, 2]);
    assert_eq!(value.downcast_ref(), Some(&[1_u8, 2]));
    assert_eq!(value.get(), Some([1_u8, 2]));
    assert_eq!(value.type_name(), "[u8; 2]");
    assert_eq!(value, value.clone());
    assert_ne!(value, Value::new([1_u8, 2]));
}

#[test]
fn require_says_why_there_is_no_value() {
    let board = Blackboard::new();
    board.set("health", 1.0_f32);
    assert_eq!(board.require::<f32>("health").unwrap(), 1.0);
    let missing = board.require::<f32>("helth").unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::UnknownName);
    assert!(missing.to_string().contains("did you mean `health`?"));
    assert_eq!(board.require::<f64>("health").unwrap_err().kind(), ErrorKind::TypeMismatch);
}

#[test]
fn the_nearest_holder_decides_and_writes_stay_local() {
    let parent = Blackboard::new();
    let child = Blackboard::with_parent(&parent);
    parent.set("b", 1);
    assert!(!child.remove("b"));
    child.set("b", "text");
    child.set("a", true);
    assert_eq!(child.get::<i32>("b"), None);
    assert_eq!(child.keys(), ["a", "b"]);
    let _scope = child.push_scope();
    assert!(!child.remove("a"));
    child.clear();
    assert_eq!((child.has("a"), child.get("b")), (false, Some(1)));
}

#[test]
fn a_guard_discards_exactly_its_own_scope() {
    let board = Blackboard::new();
    let outer = board.push_scope();
    board.set("outer", 1);
    let inner = board.push_scope();
    board.set("inner", 2);
    drop(outer);
    assert_eq!(board.keys(), ["inner"]);
    drop(inner);
    assert!(board.keys().is_empty());
}

#[test]
fn a_key_observer_hears_each_visible_change() {
    let (parent, log) = (Blackboard::new(), Log::default());
    let child = Blackboard::with_parent(&parent);
    let handle = log.follow(&child, "k");
    parent.set("k", 1);
    child.set("k", 1);
    parent.set("k", 2);
    drop(child.push_scope());
    let scope = child.push_scope();
    child.set("k", 3);
    drop(scope);
    child.remove("k");
    parent.clear();
    drop(handle);
    parent.set("k", 4);
    assert_eq!(log.take(), ["k - 1", "k 1 1", "k 1 3", "k 3 1", "k 1 2", "k 2 -"]);
}

#[test]
fn a_board_observer_hears_each_operation_but_not_its_own_reads() {
    let (board, log) = (Blackboard::new(), Log::default());
    let (reader, writer) = (board.clone(), log.clone());
    let _handle = board.observe_all(move |event| {
        let name = match event {
            BoardEvent::Set { key, value } => format!("set {key} {value}"),
            BoardEvent::Get { key, .. } => format!("get {key}"),
            BoardEvent::Remove { key } => format!("remove {key}"),
            other => format!("{other:?}"),
        };
        writer.push(format!("{name}: {}", reader.get("k").unwrap_or(0)));
    });
    board.set("k", 1);
    board.value("k");
    drop(board.push_scope());
    board.remove("k");
    board.clear();
    let heard =
        ["set k 1: 1", "get k: 1", "PushScope: 1", "PopScope: 1", "remove k: 0", "Clear: 0"];
    assert_eq!(log.take(), heard);
}

#[test]
fn an_observer_can_unsubscribe_itself_and_later_ones() {
    let (board, log) = (Blackboard::new(), Log::default());
    let handles = Arc::new(Mutex::new(Vec::new()));
    let shared = handles.clone();
    let before = log.follow(&board, "k");
    let canceller = board.observe("k", move |_, _, _| shared.lock().unwrap().clear());
    handles.lock().unwrap().extend([before, canceller, log.follow(&board, "k")]);
    board.set("k", 1);
    board.set("k", 2);
    assert_eq!(log.take(), ["k - 1"]);
}

#[test]
fn endless_observers_panic_and_leave_the_board_usable() {
    let (board, log) = (Blackboard::new(), Log::default());
    let writer = board.clone();
    let handle = board.observe("k", move |key, _, _| {
        let _scope = writer.push_scope();
        writer.set(key, 0);
    });
    let panic = catch_unwind(AssertUnwindSafe(|| board.set("k", 1))).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("64 levels"));
    drop(handle);
    let _handle = log.follow(&board, "k");
    board.set("k", 2);
    assert_eq!(log.take(), ["k 1 2"]);
}

#[test]
fn a_displaced_value_may_use_the_board_as_it_drops() {
    struct CountsDrops(Blackboard);
    impl Drop for CountsDrops {
        fn drop(&mut self) {
            self.0.set("drops", self.0.get("drops").unwrap_or(0) + 1);
        }
    }
    let board = Blackboard::new();
    let store = || board.set("k", CountsDrops(board.clone()));
    store();
    board.clear();
    store();
    store();
    board.remove("k");
    let scope = board.push_scope();
    store();
    drop(scope);
    assert_eq!(board.get("drops"), Some(4));
}

#[test]
fn a_long_chain_of_parents_is_read_and_dropped() {
    let mut board = Blackboard::new();
    board.set("root", 1);
    for _ in 0..100_000 {
        board = Blackboard::with_parent(&board);
    }
    assert_eq!(board.get("root"), Some(1));
}

#[test]
fn writes_from_several_threads_are_all_heard() {
    let (board, log) = (Blackboard::new(), Log::default());
    let _handle = log.follow(&board, "k");
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| (0..500).for_each(|n| board.set("k", n)));
        }
    });
    assert_eq!(log.take().len(), 2000);
}

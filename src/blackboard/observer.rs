//! Observers: who listens to a board, and how they are told.
//!
//! A key observer is listed on its board and on every ancestor, so a parent needs no list of its
//! children. Listeners are gathered under the board's lock and called after it is released.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::{fmt, thread};

use foldhash::HashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::board::Blackboard;
use super::scopes::{Entry, Scopes};
use super::value::Value;

/// How deeply observers may set each other off before the chain is taken to be endless.
const MAX_OBSERVER_DEPTH: u32 = 64;

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// An operation on a board, as told to [`Blackboard::observe_all`] afterwards.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum BoardEvent<'a> {
    /// A key was written.
    Set {
        /// The key.
        key: &'a str,
        /// What it now holds.
        value: &'a Value,
    },
    /// A key was read by `get`, `require` or `value`.
    Get {
        /// The key.
        key: &'a str,
        /// What it holds, if it is visible.
        value: Option<&'a Value>,
    },
    /// A key was removed from the innermost scope.
    Remove {
        /// The key.
        key: &'a str,
    },
    /// All scopes were emptied.
    Clear,
    /// A scope was opened.
    PushScope,
    /// A scope was discarded.
    PopScope,
}

type KeyCallback = dyn Fn(&str, Option<&Value>, Option<&Value>) + Send + Sync;
type EventCallback = dyn Fn(&BoardEvent<'_>) + Send + Sync;

pub(super) enum Interest {
    Key(SmolStr, Box<KeyCallback>),
    All(Box<EventCallback>),
}

struct Subscription {
    /// Rises in the order of subscribing.
    id: u64,
    board: Blackboard,
    interest: Interest,
    active: AtomicBool,
}

impl Subscription {
    /// The boards that list this subscription.
    fn hosts(&self) -> impl Iterator<Item = &Blackboard> {
        let reach = match self.interest {
            Interest::Key(..) => usize::MAX,
            Interest::All(_) => 1,
        };
        self.board.lineage().take(reach)
    }

    fn call(&self, callback: impl FnOnce()) {
        // A second panic while a scope guard unwinds would abort the process.
        if !self.active.load(Ordering::Acquire) || thread::panicking() {
            return;
        }
        let outer = RestoreDepth(DEPTH.get());
        assert!(
            outer.0 < MAX_OBSERVER_DEPTH,
            "blackboard observers set each other off more than {MAX_OBSERVER_DEPTH} levels deep; \
             an observer probably writes a key that it observes"
        );
        DEPTH.set(outer.0 + 1);
        callback();
    }
}

struct RestoreDepth(u32);

impl Drop for RestoreDepth {
    fn drop(&mut self) {
        DEPTH.set(self.0);
    }
}

/// Keeps an observer subscribed and its board alive. Dropping it unsubscribes.
///
/// It may be dropped inside a callback. A call already begun on another thread still finishes.
#[must_use = "dropping the handle unsubscribes the observer"]
pub struct ObserverHandle(Arc<Subscription>);

impl ObserverHandle {
    pub(super) fn subscribe(board: &Blackboard, interest: Interest) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let subscription = Arc::new(Subscription {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            board: board.clone(),
            interest,
            active: AtomicBool::new(true),
        });
        for host in subscription.hosts() {
            host.write().observers.insert(&subscription);
        }
        Self(subscription)
    }
}

impl Drop for ObserverHandle {
    fn drop(&mut self) {
        self.0.active.store(false, Ordering::Release);
        for host in self.0.hosts() {
            host.write().observers.remove(&self.0);
        }
    }
}

impl fmt::Debug for ObserverHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ObserverHandle").finish_non_exhaustive()
    }
}

type Roster = BTreeMap<u64, Arc<Subscription>>;

/// The subscriptions listed on one board.
#[derive(Default)]
pub(super) struct Observers {
    by_key: HashMap<SmolStr, Roster>,
    of_all: Roster,
}

impl Observers {
    fn insert(&mut self, subscription: &Arc<Subscription>) {
        let roster = match &subscription.interest {
            Interest::Key(key, _) => self.by_key.entry(key.clone()).or_default(),
            Interest::All(_) => &mut self.of_all,
        };
        roster.insert(subscription.id, subscription.clone());
    }

    fn remove(&mut self, subscription: &Subscription) {
        let Interest::Key(key, _) = &subscription.interest else {
            self.of_all.remove(&subscription.id);
            return;
        };
        if let Some(roster) = self.by_key.get_mut(key) {
            roster.remove(&subscription.id);
            if roster.is_empty() {
                self.by_key.remove(key);
            }
        }
    }

    /// Whether an edit of `key` has a listener.
    pub fn hear_edit(&self, key: &str) -> bool {
        !self.of_all.is_empty() || self.by_key.contains_key(key)
    }

    /// Reads by observers are not reported, or one that reads the board would never finish.
    #[inline]
    pub fn hear_reads(&self) -> bool {
        !self.of_all.is_empty() && DEPTH.get() == 0
    }

    pub fn of_all(&self) -> Audience {
        Audience::of(&self.of_all)
    }

    /// Notes what is observed of `key`, or of every key if none is given, ahead of an edit.
    pub fn watch(&self, key: Option<&str>, scopes: &Scopes) -> SmallVec<[Change; 1]> {
        let note = |(key, roster): (&SmolStr, &Roster)| Change {
            key: key.clone(),
            old: scopes.find(key).cloned(),
            new: None,
            audience: Audience::of(roster),
        };
        let mut changes: SmallVec<[Change; 1]> = match key {
            Some(key) => self.by_key.get_key_value(key).map(note).into_iter().collect(),
            None => self.by_key.iter().map(note).collect(),
        };
        changes.sort_unstable_by(|a, b| a.key.cmp(&b.key));
        changes
    }
}

/// The listeners at one moment, in subscription order.
pub(super) struct Audience(SmallVec<[Arc<Subscription>; 4]>);

impl Audience {
    fn of(roster: &Roster) -> Self {
        Self(roster.values().cloned().collect())
    }

    pub fn tell(self, event: &BoardEvent<'_>) {
        for listener in &self.0 {
            if let Interest::All(callback) = &listener.interest {
                listener.call(|| callback(event));
            }
        }
    }
}

/// What a board's own scopes showed for an observed key before and after an edit.
pub(super) struct Change {
    key: SmolStr,
    old: Option<Entry>,
    new: Option<Entry>,
    audience: Audience,
}

impl Change {
    pub fn complete(&mut self, scopes: &Scopes) {
        self.new = scopes.find(&self.key).cloned();
    }

    /// Settles who sees the change, and which inherited value it hid or uncovered.
    /// This precedes every callback, since a callback may edit the boards.
    pub fn resolve(&mut self, edited: &Blackboard) {
        let stamp = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.stamp);
        if stamp(&self.old) == stamp(&self.new) {
            return self.audience.0.clear();
        }
        for side in [&mut self.old, &mut self.new] {
            if side.is_none() {
                *side = edited.inherited(&self.key);
            }
        }
        self.audience.0.retain(|listener| !listener.board.shadows(edited, &self.key));
    }

    pub fn tell(&self) {
        let [old, new] = [&self.old, &self.new].map(|side| side.as_ref().map(|entry| &entry.value));
        for listener in &self.audience.0 {
            if let Interest::Key(key, callback) = &listener.interest {
                listener.call(|| callback(key, old, new));
            }
        }
    }
}

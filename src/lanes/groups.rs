//! A set sorted by a key column: how agents find the child that they were in.

use std::cell::Cell;

use super::crowd::{Crowd, Held};
use super::{Groups, Lanes};

/// Up to this many keys, a mask is compared with each. Beyond, one counting sort is cheaper.
const FEW_KEYS: usize = 8;

#[derive(Default)]
pub(crate) enum CrowdGroups<'p> {
    #[default]
    Empty,
    /// The sets, by descending key.
    Few(smallvec::SmallVec<[(u16, Crowd<'p>); FEW_KEYS]>),
    Sorted(Sorted<'p>),
}

pub(crate) struct Sorted<'p> {
    rows: Held<'p>,
    /// The key of each group, and where its rows end.
    keys: Held<'p>,
    ends: Held<'p>,
    next: usize,
}

impl<'p> CrowdGroups<'p> {
    pub(super) fn new<K>(mut set: Crowd<'p>, column: &[Cell<K>], keys: &[u16]) -> Self
    where
        K: Copy + Into<u16>,
    {
        let Some(held) = &set.0 else {
            return Self::Empty;
        };
        if keys.len() > 2 && (!held.is_mask || keys.len() > FEW_KEYS) {
            let pool = held.pool;
            return Self::Sorted(set.with_rows(|rows| Sorted::new(pool, rows, column, keys)));
        }
        let mut sets = smallvec::SmallVec::new();
        for (index, &key) in keys.iter().enumerate().rev() {
            let group = match index {
                0 => set.take(),
                _ => set.extract_where(column, |found| found.into() == key),
            };
            if !group.is_empty() {
                sets.push((key, group));
            }
        }
        Self::Few(sets)
    }
}

impl<'p> Sorted<'p> {
    fn new<K>(pool: &'p super::Pool, rows: &[u32], column: &[Cell<K>], keys: &[u16]) -> Self
    where
        K: Copy + Into<u16>,
    {
        let key_of = |row: u32| usize::from(column[row as usize].get().into());
        let mut histogram = pool.histogram.borrow_mut();
        histogram.clear();
        histogram.resize(keys.last().map_or(0, |&last| usize::from(last) + 1), 0);
        let places = histogram.as_mut_slice();
        for &row in rows {
            places[key_of(row)] += 1;
        }

        let [mut sorted, mut found, mut ends] = [(); 3].map(|()| Held::new(pool, false));
        let (mut groups, mut end) = (0, 0);
        let (found_room, ends_room) = (found.room(), ends.room());
        for &key in keys {
            let count = std::mem::replace(&mut places[usize::from(key)], end);
            end += count;
            (found_room[groups], ends_room[groups]) = (key.into(), end);
            groups += usize::from(count > 0);
        }

        let room = sorted.room();
        for &row in rows {
            let place = &mut places[key_of(row)];
            room[*place as usize] = row;
            *place += 1;
        }
        (sorted.len, found.len, ends.len) = (rows.len(), groups, groups);
        Self { rows: sorted, keys: found, ends, next: 0 }
    }

    fn pop(&mut self) -> Crowd<'p> {
        let ends = self.ends.rows();
        let start = self.next.checked_sub(1).map_or(0, |last| ends[last]);
        let rows = &self.rows.rows()[start as usize..ends[self.next] as usize];
        self.next += 1;
        let mut group = Held::new(self.rows.pool, false);
        group.room()[..rows.len()].copy_from_slice(rows);
        group.len = rows.len();
        Crowd(Some(group))
    }
}

impl<'p> Groups<Crowd<'p>> for CrowdGroups<'p> {
    #[inline]
    fn next_key(&self) -> Option<usize> {
        match self {
            Self::Empty => None,
            Self::Few(sets) => sets.last().map(|(key, _)| usize::from(*key)),
            Self::Sorted(sorted) => sorted.keys.rows().get(sorted.next).map(|&key| key as usize),
        }
    }

    #[inline]
    fn pop(&mut self) -> Crowd<'p> {
        match self {
            Self::Empty => Crowd::default(),
            Self::Few(sets) => sets.pop().unwrap_or_default().1,
            Self::Sorted(sorted) => sorted.pop(),
        }
    }
}

//! A set sorted by a key column: how agents find the child that they were in.

use std::cell::Cell;

use super::crowd::{Crowd, Held};
use super::pool::LIST_SLACK;
use super::{Groups, Key, Lanes, lists};
use crate::blackboard::PAGE_ROWS;

/// Up to this many keys, a mask is compared with each. Beyond, sorting is cheaper.
const FEW_KEYS: usize = 8;

#[derive(Default)]
pub(crate) enum CrowdGroups<'p> {
    #[default]
    Empty,
    /// The sets, by descending key.
    Few(smallvec::SmallVec<[(u16, Crowd<'p>); FEW_KEYS]>),
    Sorted(Sorted<'p>),
}

/// Items that hold a key above a row, in ascending order, and then a run of larger ones.
pub(crate) struct Sorted<'p> {
    items: Held<'p>,
    row_bits: u32,
    least: u16,
    next: usize,
    /// A key that most rows have. Their set stays a mask, and is not among the items.
    most: Option<(u16, Crowd<'p>)>,
}

fn bits_for(largest: usize) -> u32 {
    usize::BITS - largest.leading_zeros()
}

/// How a key and a row share an item.
struct Packing {
    /// Keys count from this one, to save a pass.
    least: u16,
    row_bits: u32,
    key_bits: u32,
}

impl Packing {
    #[inline]
    fn new(rows: usize, keys: &[u16]) -> Option<Self> {
        let (least, most) = (keys[0], keys[keys.len() - 1]);
        let (row_bits, key_bits) = (bits_for(rows - 1), bits_for((most - least).into()));
        (row_bits + key_bits < 31).then_some(Self { least, row_bits, key_bits })
    }
}

/// The key of most of a few rows from all over a mask. A wrong guess costs only time.
#[inline]
fn common_key<K: Key>(held: &Held<'_>, column: &[Cell<K>]) -> Option<K> {
    const SAMPLES: usize = 8;
    let words = held.is_mask.then(|| held.words(held.pool))?;
    let samples: [Option<K>; SAMPLES] = std::array::from_fn(|sample| {
        let index = sample * words.len() / SAMPLES;
        let row = index * PAGE_ROWS + words[index].trailing_zeros() as usize;
        (words[index] != 0).then(|| column[row].get())
    });
    let is_common = |&key: &K| samples.iter().filter(|&&it| it == Some(key)).count() > SAMPLES / 2;
    samples[..SAMPLES / 2].iter().flatten().copied().find(is_common)
}

impl<'p> CrowdGroups<'p> {
    pub(super) fn new<K>(mut set: Crowd<'p>, column: &[Cell<K>], keys: &[u16]) -> Self
    where
        K: Key,
    {
        let Some(held) = &set.0 else {
            return Self::Empty;
        };
        if keys.len() > 2
            && (!held.is_mask || keys.len() > FEW_KEYS)
            && let Some(packing) = Packing::new(column.len(), keys)
        {
            let Some(common) = common_key(held, column) else {
                return Self::Sorted(Sorted::new(set, column, packing));
            };
            let most = (common.into(), set.extract_where(column, move |found| found == common));
            return match set.is_empty() {
                true => Self::Few(smallvec::smallvec![most]),
                false => {
                    Self::Sorted(Sorted { most: Some(most), ..Sorted::new(set, column, packing) })
                }
            };
        }
        let mut sets = smallvec::SmallVec::new();
        for (index, &key) in keys.iter().enumerate().rev() {
            let group = match index {
                0 => set.take(),
                _ => {
                    let key = K::try_from(key).unwrap_or_default();
                    set.extract_where(column, move |found| found == key)
                }
            };
            if !group.is_empty() {
                sets.push((key, group));
            }
        }
        Self::Few(sets)
    }
}

impl<'p> Sorted<'p> {
    fn new<K: Key>(set: Crowd<'p>, column: &[Cell<K>], packing: Packing) -> Self {
        let Packing { least, row_bits, key_bits } = packing;
        let mut items = set.into_list();
        let (pool, (room, len)) = (items.pool, items.list());
        lists::tag(pool.level, (room, len), column, (least, row_bits));
        lists::sort(pool.level, (room, len), Held::new(pool, false).room(), row_bits, key_bits);
        room[len..len + LIST_SLACK].fill(i32::MAX as u32);
        Self { items, row_bits, least, next: 0, most: None }
    }

    #[inline]
    fn next_key(&self) -> Option<usize> {
        let listed = self.next_listed_key();
        let Some((most, _)) = self.most else { return listed };
        Some(listed.unwrap_or(usize::MAX).min(most.into()))
    }

    #[inline]
    fn next_listed_key(&self) -> Option<usize> {
        let item = self.items.rows().get(self.next)?;
        Some((item >> self.row_bits) as usize + usize::from(self.least))
    }

    fn pop(&mut self) -> Crowd<'p> {
        if self.most.as_ref().is_some_and(|most| self.next_key() == Some(most.0.into())) {
            return self.most.take().unwrap_or_default().1;
        }
        let row_mask = (1 << self.row_bits) - 1;
        let left = &self.items.rows()[self.next..];
        let last = left[0] | row_mask;
        // Counting a short run has no chain of dependent loads, as a search has.
        let near = &self.items.items()[self.next..][..LIST_SLACK];
        let len = match near.iter().map(|&item| u32::from(item as i32 <= last as i32)).sum::<u32>()
            as usize
        {
            LIST_SLACK => left.partition_point(|&item| item <= last),
            short => short,
        };
        let mut group = Held::new(self.items.pool, false);
        let from = &self.items.room()[self.next..];
        lists::copy(from, group.room(), len, row_mask);
        (group.len, self.next) = (len, self.next + len);
        Crowd(Some(group))
    }
}

impl<'p> Groups<Crowd<'p>> for CrowdGroups<'p> {
    #[inline]
    fn next_key(&self) -> Option<usize> {
        match self {
            Self::Empty => None,
            Self::Few(sets) => sets.last().map(|(key, _)| usize::from(*key)),
            Self::Sorted(sorted) => sorted.next_key(),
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

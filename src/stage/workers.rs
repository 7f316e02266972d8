//! A world's own threads.

use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The pool is started on first use, so a small world never has threads.
pub(crate) struct Workers {
    /// How many threads may work at once, the caller's included. Zero is one per core.
    wanted: usize,
    count: OnceLock<usize>,
    pool: OnceLock<Option<ThreadPool>>,
}

impl Workers {
    pub fn new(wanted: usize) -> Self {
        Self { wanted, count: OnceLock::new(), pool: OnceLock::new() }
    }

    pub fn count(&self) -> usize {
        *self.count.get_or_init(|| match self.wanted {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            wanted => wanted,
        })
    }

    /// Runs `job` on each item: the first on this thread, and the others on the pool's.
    /// If the system grants no threads, this thread does it all.
    pub fn each<T: Send>(&self, items: impl IntoIterator<Item = T>, job: impl Fn(T) + Sync) {
        let Some(pool) = self.pool() else {
            return items.into_iter().for_each(job);
        };
        let (mut items, job) = (items.into_iter(), &job);
        let own = items.next();
        pool.in_place_scope(|scope| {
            items.for_each(|item| scope.spawn(move |_| job(item)));
            own.map(job);
        });
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let helpers = Some(self.count() - 1).filter(|&helpers| helpers > 0)?;
            let builder = ThreadPoolBuilder::new().num_threads(helpers);
            builder.thread_name(|index| format!("stateup-{index}")).build().ok()
        };
        self.pool.get_or_init(start).as_ref()
    }
}

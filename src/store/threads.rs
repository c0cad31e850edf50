//! Spreading work over cores, with the feature `parallel`. Without it, these run on the caller's.

/// How many threads are worth waking for about this many matrix operations.
#[inline]
pub(crate) fn threads_for(_work: usize) -> usize {
    #[cfg(feature = "parallel")]
    if _work >= 2 * WORK_PER_THREAD {
        return rayon::current_num_threads().min(_work / WORK_PER_THREAD);
    }
    1
}

#[cfg(feature = "parallel")]
const WORK_PER_THREAD: usize = 16_384;

/// Runs `job` on every part, on up to `threads` threads, this one among them.
#[inline]
pub(crate) fn share_out<T: Send>(
    _threads: usize,
    parts: impl Iterator<Item = T>,
    job: impl Fn(T) + Sync,
) {
    #[cfg(feature = "parallel")]
    if _threads > 1 {
        use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

        // A parallel iterator would put this thread to sleep, and waking it costs a good part of a frame.
        // It starts at one end and the others at the other, so each tends to meet what is in its cache.
        let parts = std::sync::Mutex::new(parts.collect::<Vec<_>>().into_iter());
        let drain = |take: fn(&mut _) -> Option<T>| {
            std::iter::from_fn(|| take(&mut *parts.lock().ok()?)).for_each(&job)
        };
        let helping = AtomicUsize::new(_threads - 1);
        let help = || {
            drain(DoubleEndedIterator::next_back);
            helping.fetch_sub(1, Relaxed);
        };
        return rayon::in_place_scope(|scope| {
            (1.._threads).for_each(|_| scope.spawn(|_| help()));
            drain(Iterator::next);
            // The scope would sleep too, and the others are about to finish.
            let patience = (0..5_000).take_while(|_| helping.load(Relaxed) > 0);
            patience.for_each(|_| std::hint::spin_loop());
        });
    }
    parts.for_each(job);
}

/// A stretch of one or more columns, which can be cut up among threads.
pub(crate) trait Split {
    fn len(&self) -> usize;

    /// Takes off the first `count` cells, of which there must be that many.
    fn split_front(&mut self, count: usize) -> Self;
}

impl<T> Split for &mut [T] {
    #[inline]
    fn len(&self) -> usize {
        <[T]>::len(self)
    }

    #[inline]
    fn split_front(&mut self, count: usize) -> Self {
        let (front, rest) = std::mem::take(self).split_at_mut(count);
        *self = rest;
        front
    }
}

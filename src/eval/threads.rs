//! Spreading work over cores, with the feature `parallel`. Without it, these run on the caller's.

/// Matrix products that take about 40 µs, which is a few times what waking a thread does.
pub(super) const WORK_FOR_A_THREAD: usize = 16_384;

/// How many threads are worth waking for about this many matrix products.
#[inline]
pub(super) fn threads_for(_work: impl FnOnce() -> usize) -> usize {
    #[cfg(feature = "parallel")]
    if let useful @ 2.. = _work() / WORK_FOR_A_THREAD {
        return rayon::current_num_threads().min(useful);
    }
    1
}

/// Runs `job` on every part, on up to `threads` threads, this one among them.
#[inline]
pub(super) fn share_out<T: Send>(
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

//! Wider instructions and more cores. Neither changes a result.

/// Runs `job`, compiled for AVX2 if the processor has it. Only what is inlined into it gains.
///
/// Fused multiply-add stays off, so the bits are those of any other path.
#[inline(always)]
pub(crate) fn vectorised<R>(job: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(job: impl FnOnce() -> R) -> R {
            job()
        }
        // SAFETY: the function's only requirement is AVX2, which was just detected.
        #[allow(unsafe_code)]
        return unsafe { with_avx2(job) };
    }
    job()
}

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
pub(crate) fn share_out<T: Send>(_threads: usize, parts: impl Iterator<Item = T>, job: impl Fn(T) + Sync) {
    #[cfg(feature = "parallel")]
    if _threads > 1 {
        // A parallel iterator would put this thread to sleep, and waking it costs a good part of a frame.
        // It starts at one end and the others at the other, so each tends to meet what is in its cache.
        let parts = std::sync::Mutex::new(parts.collect::<Vec<_>>().into_iter());
        let drain =
            |take: fn(&mut _) -> Option<T>| std::iter::from_fn(|| take(&mut *parts.lock().ok()?)).for_each(&job);
        return rayon::in_place_scope(|scope| {
            (1.._threads).for_each(|_| scope.spawn(|_| drain(DoubleEndedIterator::next_back)));
            drain(Iterator::next);
        });
    }
    parts.for_each(job);
}

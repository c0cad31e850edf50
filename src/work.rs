//! Counts steps in the crate's own tests, so that a lost optimisation fails without a clock.

#[cfg(test)]
thread_local!(static STEPS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) });

/// Notes that this many objects, edges or bones were visited. Outside tests it is nothing.
#[inline(always)]
pub(crate) fn count(_steps: usize) {
    #[cfg(test)]
    STEPS.set(STEPS.get() + _steps);
}

/// The steps that `job` takes on this thread.
#[cfg(test)]
pub(crate) fn steps(job: impl FnOnce()) -> usize {
    let before = STEPS.get();
    job();
    STEPS.get() - before
}

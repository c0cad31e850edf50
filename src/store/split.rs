//! Cutting columns up.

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

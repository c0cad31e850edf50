//! Indices that must not be mixed up: slots and rows.

/// An index with a type of its own.
pub(crate) trait Position: Copy + Eq + std::hash::Hash {
    fn from_index(index: usize) -> Self;
    fn to_index(self) -> usize;
}

/// Declares a [`Position`] of 32 bits, which can index a `Vec`.
macro_rules! position {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(pub u32);

        impl $name {
            /// Ends a list, or stands for no object. It is above every real one.
            pub const NONE: Self = Self(u32::MAX);

            #[inline]
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            #[inline]
            #[allow(dead_code, reason = "not every position has a use for it")]
            pub fn some(self) -> Option<Self> {
                (self != Self::NONE).then_some(self)
            }
        }

        impl $crate::values::position::Position for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self::at(index)
            }

            #[inline]
            fn to_index(self) -> usize {
                self.index()
            }
        }

        impl<T> std::ops::Index<$name> for Vec<T> {
            type Output = T;

            #[inline]
            fn index(&self, position: $name) -> &T {
                &self[position.index()]
            }
        }

        impl<T> std::ops::IndexMut<$name> for Vec<T> {
            #[inline]
            fn index_mut(&mut self, position: $name) -> &mut T {
                &mut self[position.index()]
            }
        }
    };
}
pub(crate) use position;

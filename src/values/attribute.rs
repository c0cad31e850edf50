//! What makes a type an attribute.

use std::any::{TypeId, type_name};

/// A value that objects inherit by a rule of its own. Any type can be one.
///
/// ```
/// use bindery::{Attribute, Resolved};
///
/// /// Slow motion that compounds: a slowed rider on a slowed horse is slower still.
/// #[derive(Clone)]
/// struct TimeScale(f32);
///
/// impl Attribute for TimeScale {
///     fn resolve(&self, inherited: &Self) -> Resolved<Self> {
///         Resolved::Combined(TimeScale(self.0 * inherited.0))
///     }
/// }
/// ```
pub trait Attribute: Clone + Send + Sync + 'static {
    /// Whether a placing binder carries it unless told otherwise. If not, it takes
    /// [`Binder::also`](crate::Binder::also) or a channel binder.
    const CARRIED: bool = true;

    /// Whether a value can hold an [`ObjectId`](crate::ObjectId). A prefab maps those to its copies,
    /// and to find them it needs the type to be registered for saving. Set this to `false` to copy
    /// a type that is not. One that is smaller than an id needs neither.
    const MAY_HOLD_IDS: bool = true;

    /// The rule, for an object that has its own value, `self`, and inherits another.
    /// It must depend on nothing else: it may be called any number of times.
    fn resolve(&self, inherited: &Self) -> Resolved<Self>;

    /// Whether the value may be set. Refuse NaN here.
    fn is_valid(&self) -> bool {
        true
    }
}

/// The verdict of an attribute's rule. It also decides who counts as the value's supplier.
#[derive(Clone, Debug, PartialEq)]
pub enum Resolved<T> {
    /// The object's own value wins, and the object is the supplier.
    Own,
    /// The inherited value wins, and keeps its supplier.
    Inherited,
    /// This mix of the two wins, and the object is the supplier.
    Combined(T),
}

/// An attribute's type, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AttributeKey {
    pub type_id: TypeId,
    pub type_name: &'static str,
    pub carried: bool,
}

impl AttributeKey {
    #[inline]
    pub fn of<T: Attribute>() -> Self {
        Self {
            type_id: TypeId::of::<T>(),
            type_name: type_name::<T>(),
            carried: T::CARRIED,
        }
    }
}

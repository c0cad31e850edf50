//! What makes an object drawn.

use super::id::ObjectId;
use super::material::Handle;
use super::rect::Rect;

/// What to draw for an object, and when. It is never inherited, and binding never changes it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Drawable {
    /// The engine's mesh or sprite.
    pub mesh: Handle,
    /// Lower layers are drawn first.
    pub layer: i16,
    /// Lower orders are drawn first. In a layer that sorts by depth or by y, they break its ties.
    pub order: i32,
    /// The object whose order, y or depth places this one among the rest; `order` then counts from
    /// that object, which is at 0 and may be in a group itself. Once that object is despawned, this
    /// one stands alone.
    pub group: Option<ObjectId>,
    /// Its extent in its own X and Y. Without one, it is taken to overlap everything.
    pub rect: Option<Rect>,
}

impl Drawable {
    /// In layer 0 at order 0, without a group or a rectangle.
    pub const fn new(mesh: Handle) -> Self {
        Self {
            mesh,
            layer: 0,
            order: 0,
            group: None,
            rect: None,
        }
    }

    /// The same, in another layer.
    pub const fn layer(self, layer: i16) -> Self {
        Self { layer, ..self }
    }

    /// The same, at another order.
    pub const fn order(self, order: i32) -> Self {
        Self { order, ..self }
    }

    /// The same, in the sort group of `leader`.
    pub const fn group(self, leader: ObjectId) -> Self {
        Self {
            group: Some(leader),
            ..self
        }
    }

    /// The same, with a 2D extent.
    pub const fn rect(self, rect: Rect) -> Self {
        Self {
            rect: Some(rect),
            ..self
        }
    }
}

//! The clip of each item, worked out once for each object that sets one.

use rustc_hash::FxHashMap;

use crate::scene::Places;
use crate::store::Row;
use crate::values::rect::Rect;

#[derive(Clone, Default)]
pub(super) struct Clips {
    /// For each setter met in this build: its clip in the world, within all those around it.
    known: FxHashMap<Row, Rect>,
    /// Items of one window mostly come together.
    last: Option<(Row, Rect)>,
    unknown: Vec<Row>,
}

impl Clips {
    pub fn begin(&mut self) {
        self.known.clear();
        self.last = None;
    }

    #[inline]
    pub fn of_setter(&mut self, places: Places, setter: Row) -> Rect {
        match self.last {
            Some((last, clip)) if last == setter => clip,
            _ => {
                let clip = self.look_up(places, setter);
                self.last = Some((setter, clip));
                clip
            }
        }
    }

    fn look_up(&mut self, places: Places, setter: Row) -> Rect {
        let mut clip = Rect::EVERYWHERE;
        for outer in
            std::iter::successors(Some(setter), |&inner| places.scene.outer_clip_setter(inner))
        {
            if let Some(&known) = self.known.get(&outer) {
                clip = known;
                break;
            }
            self.unknown.push(outer);
        }
        while let Some(inner) = self.unknown.pop() {
            clip = clip.intersection(places.own_clip(inner));
            self.known.insert(inner, clip);
        }
        clip
    }
}

//! Whether a draw list has an object.

use super::{inherited, words};
use crate::draw::{Camera, Dropped, Pass, why_dropped};
use crate::scene::Scene;
use crate::store::Row;
use crate::values::error::Result;
use crate::values::view_distance::ViewDistance;

/// `drawn`, or `not drawn` and the reason.
pub(super) fn verdict(scene: &Scene, row: Row, camera: Camera, pass: Pass) -> Result<String> {
    camera.check()?;
    let Some(drawable) = scene.drawables.get(row) else {
        return Ok("not drawn: it has no drawable".into());
    };
    let dropped = why_dropped(scene.present(), (row, drawable), (camera, pass));
    Ok(match dropped {
        Some(dropped) => format!("not drawn: {}", reason(scene, row, dropped)),
        None => format!("drawn in layer {}", drawable.layer),
    })
}

fn reason(scene: &Scene, row: Row, dropped: Dropped) -> String {
    match dropped {
        Dropped::Flags(refused) => {
            let causes = words::single_flags(refused).map(|flag| inherited::flag(scene, row, flag));
            words::list(causes, "; ")
        }
        Dropped::Overflow => "its transform or one of its joints has overflowed".into(),
        Dropped::TooFar {
            setter,
            limit,
            distance,
        } => {
            let setter = scene.label(setter);
            let measured = match limit {
                ViewDistance::FromEach(_) => "it".into(),
                ViewDistance::FromSetter(_) => setter.to_string(),
            };
            let limit = limit.limit();
            format!(
                "{measured} is {distance} from the camera, \
                 past the view distance of {limit} from {setter}"
            )
        }
        Dropped::Clipped(clip) if clip.is_empty() => "its clip is empty".into(),
        Dropped::Clipped(clip) => format!("it is outside its clip, {} to {}", clip.min, clip.max),
    }
}

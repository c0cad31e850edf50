//! Records skeletons and a sword frame by frame, and writes them as an animated SVG.

use std::fmt::Write;

use bindery::glam::{Affine3A, Quat, Vec2, Vec3};
use bindery::{ObjectId, Result, Scene};

pub const FRAMES_PER_SECOND: f32 = 20.0;
const SIZE: Vec2 = Vec2::new(800.0, 420.0);

type Line = [Vec2; 2];

struct Frame {
    caption: String,
    /// For each character, and then the sword.
    figures: Vec<Vec<Line>>,
}

pub struct Film {
    view: Quat,
    frames: Vec<Frame>,
}

impl Film {
    /// Seen from a little above, and turned this many radians about the up axis.
    pub fn new(turn: f32) -> Self {
        Self {
            view: Quat::from_rotation_x(0.15) * Quat::from_rotation_y(turn),
            frames: Vec::new(),
        }
    }

    /// Draws the listed bones of each character, and a sword of this length.
    pub fn shoot(
        &mut self,
        scene: &Scene,
        characters: &[(ObjectId, &[usize])],
        sword: (ObjectId, f32),
        caption: &str,
    ) -> Result<()> {
        let flat = |point: Vec3| (self.view * point).truncate() * Vec2::new(1.0, -1.0);
        let mut figures = Vec::new();
        for &(character, shown) in characters {
            let bones: Vec<Affine3A> = scene.bone_worlds(character)?.collect();
            let skeleton = scene.skeleton(character)?;
            let parent = |bone| {
                skeleton?
                    .parent(bone)
                    .filter(|parent| shown.binary_search(parent).is_ok())
            };
            let limb = |&bone: &usize| {
                [parent(bone).unwrap_or(bone), bone].map(|end| flat(bones[end].translation.into()))
            };
            figures.push(shown.iter().map(limb).collect());
        }
        let (world, length) = (scene.world(sword.0)?, sword.1);
        let strokes = [
            [Vec3::Y * -0.12, Vec3::Y * 0.88],
            [Vec3::new(0.0, 0.12, -0.12), Vec3::new(0.0, 0.12, 0.12)],
        ];
        figures.push(
            strokes
                .map(|stroke| stroke.map(|point| flat(world.transform_point3(point * length))))
                .into(),
        );
        self.frames.push(Frame {
            caption: caption.into(),
            figures,
        });
        Ok(())
    }

    /// A viewer that does not animate shows the first frame.
    pub fn to_svg(&self) -> String {
        let points = || {
            self.frames
                .iter()
                .flat_map(|frame| &frame.figures)
                .flatten()
                .flatten()
                .copied()
        };
        let (min, max) = (
            points().fold(Vec2::MAX, Vec2::min),
            points().fold(Vec2::MIN, Vec2::max),
        );
        let scale =
            ((SIZE - Vec2::new(60.0, 100.0)) / (max - min).max(Vec2::splat(1e-9))).min_element();
        let pixel = |point: Vec2| (point - (min + max) / 2.0) * scale + SIZE / 2.0 + Vec2::Y * 20.0;
        let (
            count,
            Vec2 {
                x: width,
                y: height,
            },
        ) = (self.frames.len(), SIZE);
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#f7f4ec\"/>\n"
        );
        for (index, frame) in self.frames.iter().enumerate() {
            let (from, to) = (
                index as f32 / count as f32,
                (index + 1) as f32 / count as f32,
            );
            let _ = write!(
                svg,
                "<g visibility=\"{}\" stroke-linecap=\"round\"><animate attributeName=\"visibility\" calcMode=\"discrete\" \
                 values=\"hidden;visible;hidden\" keyTimes=\"0;{from};{to}\" dur=\"{}s\" repeatCount=\"indefinite\"/>\
                 <text x=\"20\" y=\"32\" font-size=\"18\">{}</text>",
                if index == 0 { "visible" } else { "hidden" },
                count as f32 / FRAMES_PER_SECOND,
                escape(&frame.caption),
            );
            for (figure, lines) in frame.figures.iter().enumerate() {
                let color = if figure + 1 == frame.figures.len() {
                    "#d1342f"
                } else {
                    ["#27548a", "#3b7d4f"][figure % 2]
                };
                let ends = || lines.iter().map(|line| line.map(pixel));
                let limbs: String = ends()
                    .map(|[a, b]| format!("M{:.1} {:.1}L{:.1} {:.1}", a.x, a.y, b.x, b.y))
                    .collect();
                let _ = write!(
                    svg,
                    "<path stroke=\"{color}\" stroke-width=\"4\" d=\"{limbs}\"/>"
                );
                if figure + 1 < frame.figures.len() {
                    let joints: String = ends()
                        .map(|[_, b]| format!("M{:.1} {:.1}h0", b.x, b.y))
                        .collect();
                    let _ = write!(
                        svg,
                        "<path stroke=\"{color}\" stroke-width=\"9\" d=\"{joints}\"/>"
                    );
                }
            }
            svg.push_str("</g>\n");
        }
        svg + "</svg>\n"
    }
}

/// Names come from the user's file, and must stay text. XML has no way to write some characters.
fn escape(text: &str) -> String {
    let forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace(forbidden, "\u{fffd}")
}

//! Animation clips.

use std::sync::Arc;

use glam::{Quat, Vec3, Vec4};

use super::accessor::{Reader, Unread, Usage};
use super::nodes::Nodes;
use super::schema::{Animation, Interpolation, Path, fault, item};
use crate::math::transform::Transform;
use crate::skeleton::Skeleton;
use crate::values::error::{Error, Result, check_length};

/// Keyframes for the bones of one [`Model`](super::Model).
#[derive(Clone, Debug)]
pub struct Clip {
    skeleton: Skeleton,
    tracks: Vec<Track>,
    duration: f32,
}

#[derive(Clone, Debug)]
struct Track {
    bone: usize,
    path: Path,
    interpolation: Interpolation,
    /// Sorted, and not empty.
    times: Arc<[f32]>,
    /// One value for each key; for a spline, three: in-tangent, value and out-tangent.
    values: Arc<[f32]>,
}

impl Clip {
    pub(super) fn read(
        index: usize,
        animation: &Animation,
        nodes: &Nodes,
        reader: &mut Reader,
    ) -> Result<Self, Unread> {
        let mut tracks = Vec::new();
        for (number, channel) in animation.channels.iter().enumerate() {
            let (Some(node), path) = (channel.target.node, channel.target.path) else {
                continue;
            };
            let place = format!("animations[{index}].channels[{number}]");
            let Some(bone) =
                item(&nodes.bones, "node", node, &place)?.filter(|_| path != Path::Other)
            else {
                continue;
            };
            let sampler = item(&animation.samplers, "sampler", channel.sampler, &place)?;
            let (usage, per_key) = match (path, sampler.interpolation) {
                (Path::Rotation, Interpolation::CubicSpline) => (Usage::RotationSplines, 12),
                (Path::Rotation, _) => (Usage::Rotations, 4),
                (_, Interpolation::CubicSpline) => (Usage::Vectors, 9),
                _ => (Usage::Vectors, 3),
            };
            let times = reader.read(sampler.input, Usage::Times, &place)?;
            let values = reader.read(sampler.output, usage, &place)?;
            if values.len() != times.len() * per_key {
                fault(
                    &place,
                    format!(
                        "{} keys need {} numbers, not {}",
                        times.len(),
                        times.len() * per_key,
                        values.len()
                    ),
                )?;
            }
            tracks.push(Track {
                bone,
                path,
                interpolation: sampler.interpolation,
                times,
                values,
            });
        }
        let duration = tracks
            .iter()
            .map(|track| track.times[track.times.len() - 1])
            .fold(0.0, f32::max);
        Ok(Self {
            skeleton: nodes.skeleton.clone(),
            tracks,
            duration,
        })
    }

    /// The time of the last key that moves a bone, in seconds.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// Fills `pose`, which has a row for each bone, with the clip at `time`. What the clip does not
    /// animate is at rest. Outside its keys a track holds its first or last value; to loop, wrap
    /// the time. Fails if the length is wrong or the time is NaN.
    pub fn sample(&self, time: f32, pose: &mut [Transform]) -> Result<()> {
        self.check(time, pose)?;
        pose.copy_from_slice(self.skeleton.rest_pose());
        self.sample_over(time, pose)
    }

    /// As [`sample`](Self::sample), but what the clip does not animate stays as it is.
    pub fn sample_over(&self, time: f32, pose: &mut [Transform]) -> Result<()> {
        self.check(time, pose)?;
        // Neighbouring tracks mostly share their times, and so one search.
        let mut known: Option<(&Arc<[f32]>, Moment)> = None;
        for track in &self.tracks {
            let moment = match known {
                Some((times, moment)) if Arc::ptr_eq(times, &track.times) => moment,
                _ => {
                    known
                        .insert((&track.times, Moment::find(&track.times, time)))
                        .1
                }
            };
            let bone = &mut pose[track.bone];
            match track.path {
                Path::Rotation => bone.rotation = track.rotation(moment),
                Path::Translation => bone.translation = track.vector(moment),
                _ => bone.scale = track.vector(moment),
            }
        }
        Ok(())
    }

    fn check(&self, time: f32, pose: &[Transform]) -> Result<()> {
        check_length("bones in the pose", self.skeleton.bone_count(), pose.len())?;
        if time.is_nan() {
            Err(Error::not_finite(None, "the time"))
        } else {
            Ok(())
        }
    }
}

/// A time, as the key before it and the way from there to the next.
#[derive(Clone, Copy)]
struct Moment {
    key: usize,
    /// 0 on a key, and outside the keys.
    fraction: f32,
    span: f32,
}

impl Moment {
    fn find(times: &[f32], time: f32) -> Self {
        let next = times.partition_point(|&key| key <= time);
        if next == 0 || next == times.len() {
            return Self {
                key: next.saturating_sub(1),
                fraction: 0.0,
                span: 0.0,
            };
        }
        let span = times[next] - times[next - 1];
        Self {
            key: next - 1,
            fraction: if span.is_finite() {
                (time - times[next - 1]) / span
            } else {
                0.0
            },
            span,
        }
    }
}

impl Track {
    #[inline]
    fn value(
        &self,
        moment: Moment,
        read: impl Fn(usize) -> Vec4,
        linear: impl Fn(Vec4, Vec4) -> Vec4,
    ) -> Vec4 {
        let Moment {
            key,
            fraction: t,
            span,
        } = moment;
        match self.interpolation {
            Interpolation::Linear if t > 0.0 => linear(read(key), read(key + 1)),
            Interpolation::Linear | Interpolation::Step => read(key),
            Interpolation::CubicSpline if t > 0.0 => {
                let (from, leaving, arriving, to) = (
                    read(3 * key + 1),
                    read(3 * key + 2),
                    read(3 * key + 3),
                    read(3 * key + 4),
                );
                let (s, ease) = (1.0 - t, t * t * (3.0 - 2.0 * t));
                from * (1.0 - ease) + to * ease + (leaving * s - arriving * t) * (span * s * t)
            }
            Interpolation::CubicSpline => read(3 * key + 1),
        }
    }

    fn vector(&self, moment: Moment) -> Vec3 {
        let read = |index: usize| Vec3::from_slice(&self.values[3 * index..]).extend(0.0);
        self.value(moment, read, |from, to| from.lerp(to, moment.fraction))
            .truncate()
    }

    fn rotation(&self, moment: Moment) -> Quat {
        let read = |index: usize| Vec4::from_slice(&self.values[4 * index..]);
        let slerp = |from, to| {
            Quat::from_vec4(from)
                .slerp(Quat::from_vec4(to), moment.fraction)
                .into()
        };
        let rotation = self.value(moment, read, slerp);
        if self.interpolation != Interpolation::CubicSpline {
            return Quat::from_vec4(rotation);
        }
        // A spline between opposite signs passes through zero, where its key has to stand in.
        let unit = |quat: Vec4| quat.as_dvec4().try_normalize();
        unit(rotation)
            .or_else(|| unit(read(3 * moment.key + 1)))
            .map_or(Quat::IDENTITY, |q| Quat::from_vec4(q.as_vec4()))
    }
}

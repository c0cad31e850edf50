//! The binders that put an object where it is.

use super::{waiting, words};
use crate::scene::Scene;
use crate::store::Row;
use crate::values::aim::{Aim, AimLimit};
use crate::values::binder::{Base, Binder, Follow};
use crate::values::blend::BlendSource;
use crate::values::bone_binder::BoneRule;

/// The objects of a chain whose binders are shown: more than a prop on a rider on a mount on a ship
/// needs, and few enough to read for the end of a rope.
const SHOWN: usize = 6;

/// The binders of the object, of its source, and so on. A blend leads on to its heaviest source.
pub(super) fn chain(scene: &Scene, row: Row) -> Vec<String> {
    let mut lineage = scene.graph.tree.lineage(row);
    let mut lines = Vec::new();
    for link in lineage.by_ref().take(SHOWN) {
        lines.extend(of_object(scene, link));
    }
    if let Some((index, root)) = lineage.enumerate().last() {
        let root = scene.label(root);
        lines.push(format!("and {} more, up to {root}", index + 1));
    }
    lines
}

/// What one object's binders do, a line for each fact. Each line starts with the object.
fn of_object(scene: &Scene, row: Row) -> Vec<String> {
    let mut facts = vec![placing(scene, row)];
    facts.extend(waiting::stand_ins(scene, row));
    facts.extend(waiting::waits(scene, row));
    facts.extend(bone_binders(scene, row));
    let label = scene.label(row);
    facts.iter().map(|fact| format!("{label} {fact}")).collect()
}

/// The game's own come first, since a model may bring dozens.
fn bone_binders(scene: &Scene, row: Row) -> Vec<String> {
    let mut nodes: Vec<_> = scene.graph.nodes_of(row).collect();
    nodes.sort_by_key(|&node| scene.graph.node(node).map(|node| node.binder.is_of_model));
    let shown = nodes.iter().take(SHOWN);
    let mut facts: Vec<_> = shown.filter_map(|&node| bone_binder(scene, node)).collect();
    if nodes.len() > SHOWN {
        facts.push(format!("has binders on {} more bones", nodes.len() - SHOWN));
    }
    facts
}

fn bone_binder(scene: &Scene, row: Row) -> Option<String> {
    let (node, fade) = scene.graph.node_and_fade(row)?;
    let anchor = |anchor| words::anchor(scene, anchor);
    let rule = match &node.binder.rule {
        BoneRule::Reach(reach) => format!("reaching for {}", anchor(&reach.target)),
        BoneRule::Aim(aim) => aiming(scene, aim),
        BoneRule::Follow(target) => format!("following {}", anchor(target)),
        BoneRule::Roll { source, .. } => format!("rolling with {}", anchor(source)),
        BoneRule::Rotation { source } => format!("turning with {}", anchor(source)),
    };
    let bone = words::bone(scene, scene.row(node.owner), &node.bone);
    let mut fact = format!("has its {bone} {rule}");
    if fade.weight() < 1.0 {
        fact += &format!(", with a weight of {}", fade.weight());
    }
    if node.solver.is_none() {
        fact += ", which is idle";
        if let Err(cause) = scene.activate(&mut node.clone(), Some(row)) {
            fact += &format!(": {cause}");
        }
    }
    Some(fact)
}

fn placing(scene: &Scene, row: Row) -> String {
    let Some(binder) = scene.graph.binder(row) else {
        return "is bound to nothing".into();
    };
    let mut parts = vec![base(scene, &binder.base)];
    if binder.follow != Follow::default() {
        parts.push(format!("with Follow::{:?}", binder.follow));
    }
    parts.extend(bones(scene, row, &binder));
    parts.extend(binder.aim.as_ref().map(|aim| aiming(scene, aim)));
    let easing = scene.transforms.easing(row);
    if let Some(seconds) = easing.and_then(|easing| easing.remaining()) {
        parts.push(format!("easing in for another {seconds} s"));
    }
    if binder.lags() {
        let seconds = binder.half_life;
        parts.push(format!("lagging with a half-life of {seconds} s"));
    }
    parts.join(", ")
}

fn base(scene: &Scene, base: &Base) -> String {
    match base {
        Base::World => "stands in the world".into(),
        Base::Anchor(anchor) => format!("is on {}", words::anchor(scene, anchor)),
        Base::Blend(sources) => {
            let sources = sources.iter().map(|source| blend_source(scene, source));
            format!("is on a blend of {}", words::list(sources, " and "))
        }
        Base::Custom(rule, anchors) => {
            let rule = words::type_name(rule.type_name());
            if anchors.is_empty() {
                return format!("follows the rule {rule}");
            }
            let anchors = anchors.iter().map(|anchor| words::anchor(scene, anchor));
            let anchors = words::list(anchors, " and ");
            format!("follows the rule {rule} from {anchors}")
        }
    }
}

fn blend_source(scene: &Scene, source: &BlendSource) -> String {
    let anchor = match source.is_gone() {
        true => "a despawned source".into(),
        false => words::anchor(scene, &source.anchor),
    };
    format!("{anchor} (weight {})", source.weight)
}

/// The bones that a binder reads beside those of its anchors.
fn bones(scene: &Scene, row: Row, binder: &Binder) -> Vec<String> {
    let mut parts = Vec::new();
    if let (Some(bone), Some(source)) = (&binder.moved_by, scene.graph.tree.source(row)) {
        parts.push(format!("moved by {}", words::bone(scene, source, bone)));
    }
    if let Some(grip) = &binder.grip {
        parts.push(format!("held by its own {}", words::bone(scene, row, grip)));
    }
    if binder.shares_pose {
        parts.push("sharing that pose".into());
    }
    parts
}

fn aiming(scene: &Scene, aim: &Aim) -> String {
    let limit = match aim.limit {
        Some(AimLimit::Hinge { .. }) => " on a hinge",
        Some(AimLimit::Cone { .. }) => " within a cone",
        None => "",
    };
    format!("aiming at {}{limit}", words::anchor(scene, &aim.target))
}

/// The custom rules that fail, the nearest first: the object's own, and those of all that its place
/// depends on, in the chain or not.
pub(super) fn failures(scene: &Scene, row: Row) -> Vec<String> {
    let failing = scene.transforms.failing_rules(&scene.graph, row);
    let line = |&row: &Row| {
        let label = scene.label(row);
        format!(
            "the rule of {label} has failed: its frame is not finite, so it stands at its local"
        )
    };
    failing.iter().rev().take(SHOWN).map(line).collect()
}

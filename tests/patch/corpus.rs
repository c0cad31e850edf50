//! Random patches of the [`stage`]. If `PATCH_CORPUS` names a folder, they seed the fuzzer there.

use std::path::PathBuf;

use bindery::*;
use fastrand::Rng;

use crate::common::Test;
use crate::portrait::Picture;
use crate::stage::stage;
use crate::transport::{Transport, bytes};
use crate::writes::Write;

#[test]
fn random_patches_of_the_stage_apply() -> Test {
    let folder = std::env::var_os("PATCH_CORPUS").map(PathBuf::from);
    let stage = stage()?;
    let ids: Vec<_> = stage.objects().collect();
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (mut sender, mut follower) = (stage.clone(), stage.clone());
        let mut journal = Journal::new(&mut sender);
        for _ in 0..rng.u32(1..6) {
            Write::random(rng, &sender, &ids).apply(&mut sender);
        }
        let patch = journal.commit(&mut sender);
        follower.apply(&Transport::Postcard.carry(&patch))?;
        Picture::of(&follower).assert_is(&Picture::of(&sender), &format!("seed {seed}"));

        let Some(folder) = &folder else {
            continue;
        };
        let patch = match seed % 50 {
            0 => Patch::of_scene(&sender),
            1 => Interest::new().narrow(&journal, &patch, ids[1..].to_vec()),
            2..25 => patch.without(Omit::UNDO),
            _ => patch,
        };
        std::fs::create_dir_all(folder)?;
        std::fs::write(folder.join(format!("{seed}.postcard")), bytes(&patch))?;
        if seed % 3 == 0 {
            std::fs::write(
                folder.join(format!("{seed}.json")),
                serde_json::to_vec(&patch)?,
            )?;
        }
    }
    Ok(())
}

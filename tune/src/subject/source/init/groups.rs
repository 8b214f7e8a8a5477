//! Candidates share a build, and a group is split only if its result may not hold for every member.

use anyhow::Result;

use super::candidates::Candidate;
use crate::io::progress::Progress;
use crate::subject::source::{Builder, Scratch};

pub struct Group<'a, K> {
    pub members: Vec<&'a Candidate<'a>>,
    /// How it is tried. Its halves are of the same kind.
    pub kind: K,
}

/// Tries the groups in parallel, and halves each until its result `is_shared` or it has one member.
pub fn settle<'a, K: Copy + Sync, R: Send>(
    builder: &Builder,
    mut groups: Vec<Group<'a, K>>,
    progress: &Progress,
    trial: impl Fn(&mut Scratch, &Group<'a, K>) -> Result<R> + Sync,
    is_shared: impl Fn(&R) -> bool + Sync,
) -> Result<Vec<(Group<'a, K>, R)>> {
    let mut settled = Vec::new();
    while !groups.is_empty() {
        let results = builder.map(&groups, |scratch, group| {
            let result = Some(trial(scratch, group)?).filter(|it| group.members.len() == 1 || is_shared(it));
            progress.add(if result.is_some() { group.members.len() as u64 } else { 0 });
            Ok(result)
        })?;
        for (mut group, result) in std::mem::take(&mut groups).into_iter().zip(results) {
            if let Some(result) = result {
                settled.push((group, result));
            } else {
                let members = group.members.split_off(group.members.len() / 2);
                groups.extend([Group { members, kind: group.kind }, group]);
            }
        }
    }
    Ok(settled)
}

//! Refuses data that will not fit in memory, as soon as a part of it shows that.

use anyhow::{Result, bail};
use indicatif::HumanBytes;

use super::dataset::Chunk;
use crate::io::progress::count;

/// The fit needs this much for each position besides its row: its evals, its group and its place in a sample.
const FIT_BYTES_PER_POSITION: u64 = 64;
/// Before this much is held, the share of the files that has been read says little, since reading runs ahead.
const BYTES_TO_JUDGE_BY: u64 = 16 << 20;

pub struct MemoryGuard {
    available: u64,
    held: u64,
    positions: u64,
    /// The allocator is asked again once this much is held.
    next_probe: u64,
}

impl MemoryGuard {
    pub fn new() -> Self {
        Self::within(available_memory().unwrap_or(u64::MAX))
    }

    fn within(available: u64) -> Self {
        Self { available, held: 0, positions: 0, next_probe: BYTES_TO_JUDGE_BY }
    }

    /// `share_read` is how much of the input these chunks and those before them came from, where that is known.
    pub fn admit(&mut self, chunks: &[Chunk], share_read: Option<f64>) -> Result<()> {
        self.held += chunks.iter().map(Chunk::bytes).sum::<usize>() as u64;
        self.positions += chunks.iter().map(|chunk| chunk.notes.len()).sum::<usize>() as u64;
        if self.held < self.next_probe {
            return Ok(());
        }
        self.next_probe = self.held + BYTES_TO_JUDGE_BY;
        let share = share_read.filter(|&share| share > 0.0).unwrap_or(1.0).min(1.0);
        let each = self.held / self.positions + FIT_BYTES_PER_POSITION;
        let positions = (self.positions as f64 / share) as u64;
        let to_come = (positions * each).saturating_sub(self.held);
        // Only the allocator knows of a limit on the address space.
        let can_have = |bytes: u64| {
            let mut probe = Vec::<u8>::new();
            self.held + bytes <= self.available
                && std::hint::black_box(&mut probe)
                    .try_reserve_exact((bytes + 2 * BYTES_TO_JUDGE_BY) as usize)
                    .is_ok()
        };
        if can_have(to_come) {
            return Ok(());
        }
        let mut spare = to_come;
        while spare > 0 && !can_have(spare) {
            spare = spare / 4 * 3;
        }
        let fitting = (self.held + spare) / each / 2;
        bail!(
            "the data is too large for memory: {} {} positions need {}, and only about {} can be had\n  \
             fit a sample: `tune data convert FILE --sample {fitting} --out sample.epd.zst`, or trace that many positions",
            if share < 1.0 { "about" } else { "at least" },
            count(positions),
            HumanBytes(positions * each),
            HumanBytes(self.held + spare),
        )
    }
}

fn available_memory() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let of_group = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // Zero means that the system does not say.
    [Some(system.available_memory()), of_group].into_iter().flatten().filter(|&bytes| bytes > 0).min()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::texel::data::dataset::{ChunkWriter, Note, Row};
    use crate::texel::model::Taper;

    #[test]
    fn a_part_of_the_data_is_enough_to_refuse_the_whole() {
        let mut writer = ChunkWriter::new("large");
        for _ in 0..400_000 {
            let taper = Taper { mg: 1.0, eg: 0.0, offset: 0.0 };
            writer.push(Row { parts: [&[]; 3], taper, note: Note::default(), diagram: None });
        }
        let chunks = writer.finish();
        let admit = |share| MemoryGuard::within(200 << 20).admit(&chunks, share);
        assert!(admit(Some(0.5)).is_ok() && admit(None).is_ok());
        let refusal = admit(Some(0.125)).unwrap_err().to_string();
        assert!(refusal.contains("about 3,200,000 positions") && refusal.contains("--sample"), "{refusal}");
    }
}

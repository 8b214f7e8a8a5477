//! Keeping each game, with its engines, on cores of its own.

use std::str::FromStr;

use anyhow::{Result, ensure};

/// More than any kernel's set of cores can hold.
const MAX_CORE: usize = 8191;

/// Numbers of cores, as the operating system counts them. An empty list stands for all that we may use.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cores(Vec<usize>);

impl Cores {
    /// The cores themselves, if each of `threads` games can have one.
    pub fn checked(&self, threads: usize) -> Result<Self> {
        let allowed = system::allowed()?;
        let cores = if self.0.is_empty() { &allowed } else { &self.0 };
        for core in cores {
            ensure!(
                allowed.contains(core),
                "cannot pin games to core {core}: this process may use {allowed:?}"
            );
        }
        let count = cores.len();
        ensure!(threads <= count, "cannot pin {threads} games at once to {count} cores; lower --threads");
        Ok(Self(cores.clone()))
    }

    /// Pins the calling thread, and so the engines that it starts.
    pub(super) fn pin(&self, thread: usize, threads: usize) {
        if let Err(error) = system::pin(&self.share(thread, threads)) {
            log::warn!("cannot pin a game to its cores: {error}");
        }
    }

    /// Equal shares, dealt out in turn. That keeps the two halves of a core together, as Linux numbers them.
    fn share(&self, thread: usize, threads: usize) -> Vec<usize> {
        self.0.iter().copied().skip(thread).step_by(threads).take(self.0.len() / threads).collect()
    }
}

impl FromStr for Cores {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "all" {
            return Ok(Self::default());
        }
        let range = |field: &str| {
            let (first, last) = field.split_once('-').unwrap_or((field, field));
            let range = first.trim().parse().ok()?..=last.trim().parse().ok()?;
            (!range.is_empty() && *range.end() <= MAX_CORE).then_some(range)
        };
        let ranges: Option<Vec<_>> = text.split(',').map(range).collect();
        let cores: std::collections::BTreeSet<usize> =
            ranges.ok_or("expected cores, such as 0,2,4-7")?.into_iter().flatten().collect();
        Ok(Self(cores.into_iter().collect()))
    }
}

#[cfg(target_os = "linux")]
mod system {
    use anyhow::Result;
    use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
    use nix::unistd::Pid;

    const THIS_THREAD: Pid = Pid::from_raw(0);

    pub fn allowed() -> Result<Vec<usize>> {
        let set = sched_getaffinity(THIS_THREAD)?;
        Ok((0..CpuSet::count()).filter(|&core| set.is_set(core) == Ok(true)).collect())
    }

    pub fn pin(cores: &[usize]) -> Result<()> {
        let mut set = CpuSet::new();
        cores.iter().try_for_each(|&core| set.set(core))?;
        Ok(sched_setaffinity(THIS_THREAD, &set)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use anyhow::{Result, bail};

    pub fn allowed() -> Result<Vec<usize>> {
        bail!("games can be pinned to cores only on Linux")
    }

    pub fn pin(_cores: &[usize]) -> Result<()> {
        allowed().map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_are_equal_and_apart() {
        let cores: Cores = "9,0-3,2,6-7".parse().unwrap();
        assert_eq!([0, 1, 2].map(|thread| cores.share(thread, 3)), [[0, 3], [1, 6], [2, 7]]);
        assert!(["", "3-1", "a", "0-99999999999"].iter().all(|bad| bad.parse::<Cores>().is_err()));
    }
}

//! Makes sure that a child, and whatever it starts, ends when we do.

use std::process::{Child, Command};

/// A process group that is killed when this is dropped, or when we die, even by `kill -9`.
///
/// Its leader is a shell that waits for the end of a pipe which only we hold. The group also
/// keeps Ctrl-C from the engines, which would otherwise seem to crash and forfeit their games.
pub struct ProcessGroup {
    leader: Option<Child>,
}

impl ProcessGroup {
    /// Makes a group, and arranges for `command` to start in it.
    #[cfg(unix)]
    pub fn around(command: &mut Command) -> Self {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let leader = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read line; kill -s KILL -- -$$"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .ok();
        // On a system with no shell the child leads its own group, and is only ended directly.
        command.process_group(leader.as_ref().map_or(0, |leader| leader.id().cast_signed()));
        Self { leader }
    }

    /// On Windows a group only shields from Ctrl-C; the child is ended directly.
    #[cfg(windows)]
    pub fn around(command: &mut Command) -> Self {
        use std::os::windows::process::CommandExt;

        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
        Self { leader: None }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(leader) = &mut self.leader {
            // Waiting closes the pipe first.
            let _ = leader.wait();
        }
    }
}

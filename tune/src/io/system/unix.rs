//! Linux and macOS.

use std::fs::{self, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Where the system looks for shared libraries before the places that a program names.
pub const LIBRARY_PATH: &str =
    if cfg!(target_os = "macos") { "DYLD_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };
/// The likeliest first.
pub const PYTHONS: [&str; 2] = ["python3", "python"];
/// Whether a script with `#!` can stand in for a program.
pub const RUNS_SCRIPTS: bool = true;

/// A child and whatever it starts. They end when this is dropped, or when we die, even by `kill -9`.
///
/// The group's leader is a shell that waits for the end of a pipe which only we hold. The group also keeps Ctrl-C from
/// the engines, which would otherwise seem to crash and forfeit their games.
pub struct ProcessGroup {
    leader: Option<Child>,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let leader = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; echo; read line; kill -s KILL -- -$$"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn();
        let mut group = Self { leader: leader.ok() };
        // Under an emulator `spawn` may return before the group exists, so the leader says when it is ready.
        if let Some(mut output) = group.leader.as_mut().and_then(|leader| leader.stdout.take()) {
            output.read_exact(&mut [0]).ok();
        }
        // On a system with no shell the child leads its own group, and is only ended directly.
        command.process_group(group.leader.as_ref().map_or(0, |leader| leader.id().cast_signed()));
        Ok((command.spawn()?, group))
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

pub fn shell_command(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

/// Engines look for their networks and books beside the path that they were started by, so a copy is told that it is the
/// `original`.
pub fn start_as(command: &mut Command, original: &Path) {
    command.arg0(original);
}

/// [`start_as`] leads a copy to its files.
pub fn bring_neighbours(_original: &Path, _folder_of_copy: &Path) -> io::Result<()> {
    Ok(())
}

/// Makes `link` lead to `target`. `_file` is that target, as it can be opened from here.
pub fn link(target: &Path, _file: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn make_writable(path: &Path) -> io::Result<()> {
    const OWNER_MAY_WRITE: u32 = 0o200;
    fs::set_permissions(
        path,
        Permissions::from_mode(fs::metadata(path)?.permissions().mode() | OWNER_MAY_WRITE),
    )
}

pub fn make_runnable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

/// Apple Silicon kills a program whose bytes do not match its signature. An ad hoc one needs no certificate.
pub fn sign_again(program: &Path) -> io::Result<()> {
    if !cfg!(target_os = "macos") {
        return Ok(());
    }
    let output = Command::new("codesign").args(["--force", "--sign", "-"]).arg(program).output()?;
    let failure =
        || io::Error::other(format!("codesign: {}", String::from_utf8_lossy(&output.stderr).trim()));
    output.status.success().then_some(()).ok_or_else(failure)
}

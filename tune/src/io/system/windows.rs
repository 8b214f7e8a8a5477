//! Windows.

use std::fs;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use win32job::{ExtendedLimitInfo, Job};

/// Where the system looks for libraries that are not beside a program.
pub const LIBRARY_PATH: &str = "PATH";
/// The likeliest first. `python3` is often a stub that opens the Microsoft Store.
pub const PYTHONS: [&str; 2] = ["python", "python3"];
/// Whether a script with `#!` can stand in for a program.
pub const RUNS_SCRIPTS: bool = false;

/// A child and whatever it starts, in a job object. Windows ends them when its handle is closed, even if we are killed.
pub struct ProcessGroup {
    _job: Job,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        /// It keeps Ctrl-C from the engines, which would otherwise seem to crash and forfeit their games.
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let child = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        // It joins while it is still loading. That fails if it has ended already, and then there is nothing to end.
        job.assign_process(child.as_raw_handle() as isize).ok();
        Ok((child, Self { _job: job }))
    }
}

/// `cmd` does not undo the escapes that other programs expect, so the line is passed as it is. With `/S` it drops the
/// outer quotes and keeps all others, and `/D` skips the user's AutoRun commands.
pub fn shell_command(line: &str) -> Command {
    let mut command = Command::new("cmd");
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

/// A program cannot be told another path than its own, so its copy has [`bring_neighbours`].
pub fn start_as(_command: &mut Command, _original: &Path) {}

/// Puts beside a copy the files that lie beside its `original` and that it names, such as a network or a DLL. The same
/// goes for the files that those DLLs name.
pub fn bring_neighbours(original: &Path, folder_of_copy: &Path) -> io::Result<()> {
    let entries = fs::read_dir(original.with_file_name(""))?.flatten();
    let neighbours: Vec<_> = entries.filter(|entry| entry.path().is_file()).collect();
    let mut programs = vec![original.to_owned()];
    while let Some(program) = programs.pop() {
        let bytes = fs::read(program)?.to_ascii_lowercase();
        for entry in &neighbours {
            let (name, copy) =
                (entry.file_name().to_ascii_lowercase(), folder_of_copy.join(entry.file_name()));
            if !copy.exists() && memchr::memmem::find(&bytes, name.as_encoded_bytes()).is_some() {
                fs::copy(entry.path(), copy)?;
                programs.extend(name.as_encoded_bytes().ends_with(b".dll").then(|| entry.path()));
            }
        }
    }
    Ok(())
}

/// A symbolic link needs rights that few users have. So a `file` gets a hard link, or on another disk a copy, and a
/// folder is left out.
pub fn link(_target: &Path, file: &Path, link: &Path) -> io::Result<()> {
    if file.is_dir() {
        return Ok(());
    }
    fs::hard_link(file, link).or_else(|_| fs::copy(file, link).map(drop))
}

#[allow(clippy::permissions_set_readonly_false, reason = "on Windows it clears one attribute")]
pub fn make_writable(path: &Path) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(false);
    fs::set_permissions(path, permissions)
}

pub fn make_runnable(_path: &Path) -> io::Result<()> {
    Ok(())
}

pub fn sign_again(_program: &Path) -> io::Result<()> {
    Ok(())
}

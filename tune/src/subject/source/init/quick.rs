//! Builds without optimisation. A trial evaluates a few thousand positions, so nearly all of its time is the compiler's.

use std::path::Path;

use anyhow::Result;

use crate::io::{atomic, system};
use crate::subject::source::Project;

const SETTINGS: [(&str, &str); 6] = [
    ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
    ("CARGO_PROFILE_RELEASE_LTO", "off"),
    ("CARGO_PROFILE_RELEASE_DEBUG", "false"),
    ("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "256"),
    ("CARGO_PROFILE_RELEASE_INCREMENTAL", "true"),
    ("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"),
];

/// The same project, with variables that make its builds quick.
pub fn project(project: &Project) -> Result<Project> {
    let mut quick = project.clone();
    quick.variables.extend(SETTINGS.map(|(name, value)| (name.to_owned(), value.to_owned())));
    quick
        .variables
        .extend(path_with_wrappers(&project.work_dir("compilers")?)?.map(|path| ("PATH".to_owned(), path)));
    Ok(quick)
}

/// A Makefile sets its own flags, so each C compiler gets a script in `dir` that adds ours after them.
fn path_with_wrappers(dir: &Path) -> Result<Option<String>> {
    if !system::RUNS_SCRIPTS {
        return Ok(None);
    }
    let path = std::env::var("PATH").unwrap_or_default();
    for name in ["cc", "gcc", "clang", "c++", "g++", "clang++"]
        .into_iter()
        .filter(|it| which::which_global(it).is_ok())
    {
        atomic::write(&dir.join(name), include_str!("../../../../assets/quick-compiler.sh"))?;
        system::make_runnable(&dir.join(name))?;
    }
    Ok(Some(format!("{}:{path}", dir.display())))
}

//! Guards against tuning old code: `tune` plays the engine that was compiled into it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use temper_engine::internal::{SOURCE_FINGERPRINT, source_fingerprint};

use crate::io::system::RealPath;

/// Refuses a parameter folder that stands beside engine source other than ours.
pub fn ensure_same_source(params_dir: &Path) -> Result<()> {
    let Some(engine) = params_dir.real_path().ok().map(|dir| dir.with_file_name("engine")) else {
        return Ok(());
    };
    let manifest = fs::read_to_string(engine.join("Cargo.toml")).unwrap_or_default();
    if !manifest.contains("\"temper-engine\"") {
        return Ok(());
    }
    let source = engine.join("src");
    let fingerprint =
        source_fingerprint(&source).with_context(|| format!("cannot read {}", source.display()))?;
    ensure!(
        fingerprint == SOURCE_FINGERPRINT,
        "{} is not the source that this `tune` was built from, so it would play and tune old code\n  \
         rebuild with `cargo build --release`, or reinstall with `cargo install --locked --path tune`",
        source.display()
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_checkout_with_other_source_is_refused() {
        ensure_same_source(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../params")).unwrap();

        let root = tempfile::tempdir().unwrap();
        let params = root.path().join("params");
        fs::create_dir(&params).unwrap();
        ensure_same_source(&params).unwrap();

        fs::create_dir_all(root.path().join("engine/src")).unwrap();
        fs::write(root.path().join("engine/Cargo.toml"), "name = \"temper-engine\"").unwrap();
        fs::write(root.path().join("engine/src/lib.rs"), "// edited").unwrap();
        assert!(ensure_same_source(&params).unwrap_err().to_string().contains("cargo build --release"));
    }
}

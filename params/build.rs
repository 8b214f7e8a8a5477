//! Tells the engine's build script where the parameter files are, and picks the network to embed.

use std::env;
use std::path::Path;

fn main() {
    let dir = env::var("CARGO_MANIFEST_DIR").expect("Cargo sets CARGO_MANIFEST_DIR");
    println!("cargo::metadata=dir={dir}");
    for file in ["build.rs", "eval.json", "search.json", "set.json", "network.nnue"] {
        println!("cargo::rerun-if-changed={file}");
    }
    if Path::new(&dir).join(".committed").exists() {
        println!("cargo::error=a write to {dir} was cut off; `tune params show` finishes it");
    }
    println!("cargo::rerun-if-env-changed=TEMPER_EVALFILE");
    let (path, name) = match env::var("TEMPER_EVALFILE").ok().filter(|path| !path.is_empty()) {
        Some(path) => {
            println!("cargo::rustc-env=TEMPER_EMBEDDED_PLAYS=1");
            (path, "EVALFILE")
        }
        None => ("../network.nnue".to_owned(), "params/network.nnue"),
    };
    println!("cargo::rustc-env=TEMPER_EMBEDDED_NETWORK={path}");
    println!("cargo::rustc-env=TEMPER_EMBEDDED_NAME={name}");
}
